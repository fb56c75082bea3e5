/* Builds an SFrame table from DWARF call frame information, and adds it to a copy of a file. */
#pragma once

#include "cfi/table.h"
#include "elf/append/append.h"

/* A function is left out whole if the format cannot express one of its rows. */
struct sframe_omission {
	uint64_t start;
	uint64_t end;
	uint64_t address;   /* of the first such row */
	const char *reason; /* constant text */
};

struct sframe_new_table {
	unsigned version;
	uint64_t address; /* of the new section */
	size_t size;
	size_t function_count; /* FDEs that it describes */
	size_t row_count;
};

struct sframe_addition {
	struct sframe_new_table table;
	VECTOR(struct sframe_omission) omissions; /* by address */
};

/*
 * Appends a loaded .sframe section of version 2 or 3 that says what `cfi` says, and points
 * PT_GNU_SFRAME at it. A table that the file had is renamed, and no longer used. Release `added` with
 * sframe_addition_deinit() whatever the result.
 */
bool sframe_append(struct appender *copy, const struct cfi_table *cfi, unsigned version,
		   struct sframe_addition *added, struct error *error);
void sframe_addition_deinit(struct sframe_addition *added);

/* The version in which to rebuild the image's table: 2 if that is older than 3, and 0 if it has none. */
unsigned sframe_version_to_keep(const struct image *image);

/* The whole of `sframe add`. Leaves the new file in `copy`; call append_deinit() whatever the result. */
bool sframe_add(struct appender *copy, const struct image *image, unsigned version,
		struct sframe_addition *added, struct error *error);

/* Finds and opens the SFrame table of an image, linked or relocatable. */
#pragma once

#include "cfi/table.h"
#include "elf/symbols.h"
#include "sframe/table.h"

struct sframe_file {
	const struct image *image;
	const struct section *section; /* NULL if the table was found through its segment */
	uint64_t address;
	struct elfvet_sframe *table;
	struct hold *table_hold;
	struct symbols symbols;
};

/* Whether the image has a section or a segment for one. */
bool sframe_is_present(const struct image *image);

/*
 * `section_name` is NULL for the usual places. The image must outlive the file. Call
 * sframe_file_close() whatever the result.
 */
bool sframe_file_open(struct sframe_file *file, const struct image *image, const char *section_name,
		      struct error *error);
void sframe_file_close(struct sframe_file *file);

/* The image's ABI; NULL if SFrame has none for it. */
const struct sframe_abi *sframe_abi_of(const struct image *image);

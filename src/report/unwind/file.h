/* An image's unwind tables together with the names of its functions. */
#pragma once

#include "cfi/rows.h"
#include "elf/symbols.h"

struct unwind_file {
	const char *path;
	const struct image *image;
	struct cfi_table table;
	struct symbols symbols;
};

/* The path and the image must outlive the file. */
void unwind_file_load(struct unwind_file *file, const char *path, const struct image *image);
/* Safe on a zeroed file. */
void unwind_file_deinit(struct unwind_file *file);

/* The symbol, as stored, at which the FDE starts; or NULL. */
const char *unwind_file_name(const struct unwind_file *file, const struct cfi_fde *fde);

/* Adds the iterator's damage, if any, to the table's. */
void unwind_file_note_damage(struct unwind_file *file, const struct cfi_rows *rows);
/* Puts the table's damage in the order of the file, and lists each record once. */
void unwind_file_sort_damage(struct unwind_file *file);

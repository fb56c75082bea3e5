/*
 * Makes a copy of a 64-bit little-endian file in which unloaded sections have other contents, or are new.
 * All that is loaded keeps its place in the file, and sections keep their indices. The unloaded ones are laid
 * out anew, in the room that they had and then at the end, so their former contents do not stay behind.
 */
#pragma once

#include "base/buffer.h"
#include "elf/image.h"

struct table_section {
	const char *name;
	GElf_Shdr header; /* an unloaded section's offset and size follow from `bytes` */
	struct span bytes;
};

struct section_table {
	const struct image *image;
	VECTOR(struct table_section) sections;
	VECTOR(struct buffer) adopted;
	struct arena arena;
};

/* The image must outlive the table. Call section_table_deinit() whatever the result. */
bool section_table_init(struct section_table *table, const struct image *image, struct error *error);
void section_table_deinit(struct section_table *table);

/* The first of this name, or NULL. Such pointers hold until a section is added. */
struct table_section *section_table_find(const struct section_table *table, const char *name);
/* The same, but a missing section is added, empty. */
struct table_section *section_table_claim(struct section_table *table, const char *name);
/* Makes `bytes` the section's contents, and leaves that buffer empty. */
void section_table_adopt(struct section_table *table, struct table_section *section, struct buffer *bytes);

/* Fills `file`, which starts empty. Call it once. */
bool section_table_write(struct section_table *table, struct buffer *file, struct error *error);

/* Reads the static relocations of a relocatable file, in any of their three forms: RELA, REL and CREL. */
#pragma once

#include "elf/image.h"

struct relocation_entry {
	uint64_t offset; /* in the section that the table is for */
	uint32_t type;
	uint32_t symbol;
	uint64_t addend; /* 0 unless the table `has_addends` */
};

struct relocation_table {
	bool has_addends; /* else each one is stored in the place that is relocated */
	bool damaged;     /* it ended before its last entry */

	const struct image *image;
	struct cursor cursor;
	uint64_t remaining;
	/* CREL stores each entry as its difference from the one before. */
	bool is_compact;
	unsigned offset_shift;
	struct relocation_entry previous;
};

/* The section that `section` holds the relocations of; NULL if it is no such table. */
const struct section *relocation_table_target(const struct image *image, const struct section *section);
/* `section` must have a target. */
struct relocation_table relocation_table_open(const struct image *image, const struct section *section);
bool relocation_table_next(struct relocation_table *table, struct relocation_entry *entry);

/* The DWARF sections of one file, and what is being added to their ends. For use inside this folder. */
#pragma once

#include "base/buffer.h"
#include "elf/append/section_table.h"
#include "object/code.h"

enum dw_section {
	DW_INFO,
	DW_ABBREV,
	DW_LINE,
	DW_ARANGES,
	DW_RANGES,
	DW_RNGLISTS,
	DW_LOC,
	DW_LOCLISTS,
	DW_ADDR,
	DW_SECTION_COUNT
};

/* Only 32-bit DWARF for 64-bit little-endian programs is read. */
enum {
	DW_OFFSET_SIZE = 4,
	DW_ADDRESS_SIZE = 8,
};

struct dw_ranges {
	VECTOR(struct address_range) list;
};

struct dw_data {
	struct span old[DW_SECTION_COUNT]; /* decompressed */
	struct buffer added[DW_SECTION_COUNT];
	bool damaged;    /* the current unit is: read straight through it, and check this once */
	uint64_t budget; /* steps that are left */
	struct arena arena;
};

bool dw_data_present(const struct image *image);
/* `data` starts zeroed. Call dw_data_deinit() whatever the result. */
bool dw_data_load(struct dw_data *data, const struct image *image, struct error *error);
void dw_data_deinit(struct dw_data *data);
/* Puts the sections that have grown into the table, compressed as they were in `image`. */
bool dw_data_store(struct dw_data *data, const struct image *image, struct section_table *table,
		   struct error *error);

static inline struct cursor dw_cursor(const struct dw_data *data, enum dw_section section, uint64_t offset)
{
	struct cursor cursor = cursor_over(data->old[section], false);

	cursor_seek(&cursor, offset);
	return cursor;
}

/* The offset that the next added byte will have. */
static inline uint64_t dw_next_offset(const struct dw_data *data, enum dw_section section)
{
	return data->old[section].size + data->added[section].bytes.count;
}

/* Damaged entries could all share one long list, so all work is counted. False once the unit is damaged. */
static inline bool dw_spend(struct dw_data *data, uint64_t steps)
{
	data->damaged |= steps > data->budget;
	data->budget -= MIN(steps, data->budget);
	return !data->damaged;
}

/* Linkers leave the code that they discard at 0 or 1, where it would cover real code, or at the very top. */
static inline bool dw_is_real_code(struct address_range range)
{
	return range.start > 1 && range.end > range.start;
}

/* A length counts the bytes after it. dw_begin_length() gives what dw_end_length() needs to fill it in. */
size_t dw_begin_length(struct buffer *buffer);
void dw_end_length(struct buffer *buffer, size_t place);

/* Encodes one new unit, with its abbreviations and lists. For use inside this folder. */
#pragma once

#include "rewrite/debug/unit.h"

struct dw_writer {
	struct dw_data *data;
	uint16_t version;

	/* The rest is private to writer.c. */
	size_t lengths[DW_SECTION_COUNT]; /* from dw_begin_length(); 0 where the unit has nothing yet */
	uint64_t offset;
	struct buffer abbreviation; /* of the current entry */
	struct buffer values;
	struct map codes;                   /* by the hash of an abbreviation */
	VECTOR(size_t) abbreviation_starts; /* in the added bytes, by code less one */
};

void dw_writer_begin(struct dw_writer *writer, struct dw_data *data, uint16_t version);
/* Ends the unit, whose code is `ranges`, and releases the writer. */
void dw_writer_end(struct dw_writer *writer, const struct dw_ranges *ranges);

/* Attributes go between the first two. The second gives the entry's offset in the unit. */
void dw_begin_entry(struct dw_writer *writer, uint32_t tag, bool has_children);
uint64_t dw_end_entry(struct dw_writer *writer);
void dw_end_children(struct dw_writer *writer);

/* Declares an attribute, and gives the buffer to which its value must be appended. */
struct buffer *dw_put(struct dw_writer *writer, uint32_t name, uint32_t form);
void dw_put_address(struct dw_writer *writer, uint32_t name, uint64_t address);
void dw_put_expression(struct dw_writer *writer, uint32_t name, struct span expression);
/* Points at what is added to the section next. */
void dw_put_next_offset(struct dw_writer *writer, uint32_t name, enum dw_section section);
void dw_put_range_list(struct dw_writer *writer, const struct dw_ranges *ranges);

/* The unit's base address must be 0. */
void dw_begin_locations(struct dw_writer *writer, uint32_t name);
void dw_add_location(struct dw_writer *writer, struct address_range range, struct span expression);
void dw_end_locations(struct dw_writer *writer);

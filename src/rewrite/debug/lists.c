#include "rewrite/debug/lists.h"

struct list_reader {
	const struct dw_unit *unit;
	struct cursor cursor;
	bool has_expressions;
	uint64_t base;
};

enum item {
	ITEM_END,
	ITEM_BASE,
	ITEM_RANGE,
};

static enum item read_old_item(struct list_reader *reader, struct address_range *range)
{
	uint64_t start = cursor_u64(&reader->cursor);
	uint64_t end = cursor_u64(&reader->cursor);

	if (start == UINT64_MAX) {
		reader->base = end;
		return ITEM_BASE;
	}
	*range = (struct address_range){reader->base + start, reader->base + end};
	return start || end ? ITEM_RANGE : ITEM_END;
}

static uint64_t read_indexed_address(struct list_reader *reader)
{
	return dw_indexed_address(reader->unit, cursor_uleb128(&reader->cursor));
}

/* As a DW_LLE_ value. Range lists have the same kinds, but for the default location. */
static unsigned read_kind(struct list_reader *reader)
{
	unsigned kind = cursor_u8(&reader->cursor);

	return !reader->has_expressions && kind >= DW_RLE_base_address ? kind + 1 : kind;
}

static enum item read_item(struct list_reader *reader, struct address_range *range)
{
	struct cursor *cursor = &reader->cursor;

	switch (read_kind(reader)) {
	case DW_LLE_end_of_list:
		return ITEM_END;
	case DW_LLE_base_addressx:
		reader->base = read_indexed_address(reader);
		return ITEM_BASE;
	case DW_LLE_base_address:
		reader->base = cursor_u64(cursor);
		return ITEM_BASE;
	case DW_LLE_startx_endx:
		range->start = read_indexed_address(reader);
		range->end = read_indexed_address(reader);
		return ITEM_RANGE;
	case DW_LLE_startx_length:
		range->start = read_indexed_address(reader);
		range->end = range->start + cursor_uleb128(cursor);
		return ITEM_RANGE;
	case DW_LLE_offset_pair:
		range->start = reader->base + cursor_uleb128(cursor);
		range->end = reader->base + cursor_uleb128(cursor);
		return ITEM_RANGE;
	case DW_LLE_start_end:
		range->start = cursor_u64(cursor);
		range->end = cursor_u64(cursor);
		return ITEM_RANGE;
	case DW_LLE_start_length:
		range->start = cursor_u64(cursor);
		range->end = range->start + cursor_uleb128(cursor);
		return ITEM_RANGE;
	case DW_LLE_default_location: /* no compiler writes it, and gdb does not read it */
		*range = (struct address_range){0};
		return ITEM_RANGE;
	default:
		cursor_fail(cursor);
		return ITEM_END;
	}
}

static bool next_location(struct list_reader *reader, struct dw_location *location)
{
	struct cursor *cursor = &reader->cursor;
	bool is_old = reader->unit->version < 5;

	for (;;) {
		size_t start = cursor->offset;

		*location = (struct dw_location){0};

		enum item item = is_old ? read_old_item(reader, &location->range)
					: read_item(reader, &location->range);

		if (item == ITEM_RANGE && reader->has_expressions)
			location->expression =
				cursor_bytes(cursor, is_old ? cursor_u16(cursor) : cursor_uleb128(cursor));
		reader->unit->data->damaged |= cursor->failed;
		if (!dw_spend(reader->unit->data, cursor->offset - start) || item == ITEM_END)
			return false;
		if (item == ITEM_RANGE && dw_is_real_code(location->range))
			return true;
	}
}

/* `table` is the offset of the unit's table of lists, which an index leads through. */
static struct list_reader open_list(const struct dw_unit *unit, const struct dw_attribute *attribute,
				    enum dw_section section, uint64_t table)
{
	struct list_reader reader = {
		.unit = unit,
		.cursor = dw_cursor(unit->data, section, 0),
		.has_expressions = section == DW_LOC || section == DW_LOCLISTS,
		.base = unit->base_address,
	};
	uint64_t offset = attribute->value;

	if (attribute->form == DW_FORM_rnglistx || attribute->form == DW_FORM_loclistx) {
		cursor_seek(&reader.cursor, table + attribute->value * DW_OFFSET_SIZE);
		offset = table + cursor_u32(&reader.cursor);
	}
	cursor_seek(&reader.cursor, offset);
	return reader;
}

static void read_range_list(const struct dw_unit *unit, const struct dw_attribute *list,
			    struct dw_ranges *ranges)
{
	struct list_reader reader =
		open_list(unit, list, unit->version < 5 ? DW_RANGES : DW_RNGLISTS, unit->rnglists_base);
	struct dw_location location;

	while (next_location(&reader, &location))
		vector_push(&ranges->list, location.range);
}

bool dw_read_ranges(const struct dw_unit *unit, const struct dw_entry *entry, struct dw_ranges *ranges)
{
	struct dw_attribute list = dw_attribute_find(unit, entry, DW_AT_ranges);

	if (list.form) {
		read_range_list(unit, &list, ranges);
		return true;
	}

	struct dw_attribute low = dw_attribute_find(unit, entry, DW_AT_low_pc);
	struct dw_attribute high = dw_attribute_find(unit, entry, DW_AT_high_pc);
	struct address_range range = {.start = dw_address(unit, &low)};

	range.end = dw_form_is_address(high.form) ? dw_address(unit, &high) : range.start + high.value;
	if (dw_is_real_code(range))
		vector_push(&ranges->list, range);
	return low.form != 0;
}

bool dw_is_location_list(const struct dw_unit *unit, const struct dw_attribute *attribute)
{
	return attribute->form == DW_FORM_sec_offset || attribute->form == DW_FORM_loclistx ||
	       (attribute->form == DW_FORM_data4 && unit->version < 4);
}

void dw_read_locations(const struct dw_unit *unit, const struct dw_attribute *attribute,
		       struct dw_locations *locations)
{
	struct list_reader reader =
		open_list(unit, attribute, unit->version < 5 ? DW_LOC : DW_LOCLISTS, unit->loclists_base);
	struct dw_location location;

	while (next_location(&reader, &location))
		vector_push(&locations->list, location);
}

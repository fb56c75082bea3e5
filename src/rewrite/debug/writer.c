#include "rewrite/debug/writer.h"

enum {
	ARANGES_VERSION = 2,
	ARANGES_PADDING = 4, /* aligns the ranges after the header */
};

static struct buffer *begin_contribution(struct dw_writer *writer, enum dw_section section, uint16_t version)
{
	struct buffer *out = &writer->data->added[section];

	writer->lengths[section] = dw_begin_length(out);
	buffer_integer(out, 2, version);
	return out;
}

void dw_writer_begin(struct dw_writer *writer, struct dw_data *data, uint16_t version)
{
	*writer =
		(struct dw_writer){.data = data, .version = version, .offset = dw_next_offset(data, DW_INFO)};

	struct buffer *out = begin_contribution(writer, DW_INFO, version);

	if (version >= 5) {
		buffer_integer(out, 1, DW_UT_compile);
		buffer_integer(out, 1, DW_ADDRESS_SIZE);
	}
	buffer_integer(out, DW_OFFSET_SIZE, dw_next_offset(data, DW_ABBREV));
	if (version < 5)
		buffer_integer(out, 1, DW_ADDRESS_SIZE);
}

static void write_pair(struct buffer *out, uint64_t first, uint64_t second)
{
	buffer_integer(out, DW_ADDRESS_SIZE, first);
	buffer_integer(out, DW_ADDRESS_SIZE, second);
}

static void write_aranges(struct dw_writer *writer, const struct dw_ranges *ranges)
{
	struct buffer *out = begin_contribution(writer, DW_ARANGES, ARANGES_VERSION);

	buffer_integer(out, DW_OFFSET_SIZE, writer->offset);
	buffer_integer(out, 1, DW_ADDRESS_SIZE);
	buffer_integer(out, 1, 0); /* no segments */
	buffer_extend(out, ARANGES_PADDING);
	vector_for_each (range, &ranges->list)
		write_pair(out, range->start, range->end - range->start);
	write_pair(out, 0, 0);
}

void dw_writer_end(struct dw_writer *writer, const struct dw_ranges *ranges)
{
	struct dw_data *data = writer->data;

	/* A reader may take this table to be complete, so a file that has none gets none. */
	if (data->old[DW_ARANGES].size)
		write_aranges(writer, ranges);
	buffer_uleb128(&data->added[DW_ABBREV], 0);
	for (enum dw_section section = 0; section < DW_SECTION_COUNT; section++)
		if (writer->lengths[section])
			dw_end_length(&data->added[section], writer->lengths[section]);
	buffer_deinit(&writer->abbreviation);
	buffer_deinit(&writer->values);
	map_deinit(&writer->codes);
	vector_deinit(&writer->abbreviation_starts);
}

void dw_begin_entry(struct dw_writer *writer, uint32_t tag, bool has_children)
{
	writer->abbreviation.bytes.count = 0;
	writer->values.bytes.count = 0;
	buffer_uleb128(&writer->abbreviation, tag);
	buffer_integer(&writer->abbreviation, 1, has_children);
}

static uint64_t abbreviation_code(struct dw_writer *writer)
{
	struct buffer *table = &writer->data->added[DW_ABBREV];
	struct span wanted = buffer_span(&writer->abbreviation);
	uint64_t *code = map_insert(&writer->codes, hash_bytes(HASH_SEED, wanted.data, wanted.size));

	if (*code &&
	    spans_equal(wanted, span_slice(buffer_span(table), writer->abbreviation_starts.items[*code - 1],
					   wanted.size)))
		return *code;
	*code = writer->abbreviation_starts.count + 1;
	buffer_uleb128(table, *code);
	vector_push(&writer->abbreviation_starts, table->bytes.count);
	buffer_append(table, wanted.data, wanted.size);
	return *code;
}

uint64_t dw_end_entry(struct dw_writer *writer)
{
	struct buffer *out = &writer->data->added[DW_INFO];
	uint64_t offset = dw_next_offset(writer->data, DW_INFO) - writer->offset;

	dw_put(writer, 0, 0);
	buffer_uleb128(out, abbreviation_code(writer));
	buffer_append(out, writer->values.bytes.items, writer->values.bytes.count);
	return offset;
}

void dw_end_children(struct dw_writer *writer)
{
	buffer_uleb128(&writer->data->added[DW_INFO], 0);
}

struct buffer *dw_put(struct dw_writer *writer, uint32_t name, uint32_t form)
{
	buffer_uleb128(&writer->abbreviation, name);
	buffer_uleb128(&writer->abbreviation, form);
	return &writer->values;
}

void dw_put_address(struct dw_writer *writer, uint32_t name, uint64_t address)
{
	buffer_integer(dw_put(writer, name, DW_FORM_addr), DW_ADDRESS_SIZE, address);
}

void dw_put_expression(struct dw_writer *writer, uint32_t name, struct span expression)
{
	struct buffer *value = dw_put(writer, name, writer->version >= 4 ? DW_FORM_exprloc : DW_FORM_block);

	buffer_uleb128(value, expression.size);
	buffer_append(value, expression.data, expression.size);
}

void dw_put_next_offset(struct dw_writer *writer, uint32_t name, enum dw_section section)
{
	struct buffer *value =
		dw_put(writer, name, writer->version >= 4 ? DW_FORM_sec_offset : DW_FORM_data4);

	buffer_integer(value, DW_OFFSET_SIZE, dw_next_offset(writer->data, section));
}

/* Since DWARF 5, the lists of a unit follow a header. */
static struct buffer *begin_list(struct dw_writer *writer, uint32_t name, enum dw_section section)
{
	struct buffer *out = &writer->data->added[section];

	if (writer->version >= 5 && !writer->lengths[section]) {
		begin_contribution(writer, section, writer->version);
		buffer_integer(out, 1, DW_ADDRESS_SIZE);
		buffer_integer(out, 1, 0); /* no segments */
		buffer_integer(out, 4, 0); /* no table of offsets */
	}
	dw_put_next_offset(writer, name, section);
	return out;
}

static void write_range(const struct dw_writer *writer, struct buffer *out, uint8_t kind,
			struct address_range range)
{
	if (writer->version < 5) {
		write_pair(out, range.start, range.end);
		return;
	}
	buffer_integer(out, 1, kind);
	buffer_integer(out, DW_ADDRESS_SIZE, range.start);
	buffer_uleb128(out, range.end - range.start);
}

static void end_list(const struct dw_writer *writer, struct buffer *out)
{
	if (writer->version < 5)
		write_pair(out, 0, 0);
	else
		buffer_integer(out, 1, DW_RLE_end_of_list);
}

void dw_put_range_list(struct dw_writer *writer, const struct dw_ranges *ranges)
{
	struct buffer *out = begin_list(writer, DW_AT_ranges, writer->version < 5 ? DW_RANGES : DW_RNGLISTS);

	vector_for_each (range, &ranges->list)
		write_range(writer, out, DW_RLE_start_length, *range);
	end_list(writer, out);
}

static enum dw_section location_section(const struct dw_writer *writer)
{
	return writer->version < 5 ? DW_LOC : DW_LOCLISTS;
}

void dw_begin_locations(struct dw_writer *writer, uint32_t name)
{
	begin_list(writer, name, location_section(writer));
}

void dw_add_location(struct dw_writer *writer, struct address_range range, struct span expression)
{
	struct buffer *out = &writer->data->added[location_section(writer)];

	if (!dw_spend(writer->data, expression.size) || (writer->version < 5 && expression.size > UINT16_MAX))
		return;
	write_range(writer, out, DW_LLE_start_length, range);
	if (writer->version < 5)
		buffer_integer(out, 2, expression.size);
	else
		buffer_uleb128(out, expression.size);
	buffer_append(out, expression.data, expression.size);
}

void dw_end_locations(struct dw_writer *writer)
{
	end_list(writer, &writer->data->added[location_section(writer)]);
}

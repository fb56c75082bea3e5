#include "rewrite/debug/line_table.h"

#include "base/sorted.h"

#include <dwarf.h>

struct line_reader {
	struct dw_line_table *table;
	struct cursor cursor;

	uint8_t address_unit;
	bool starts_as_statement;
	int8_t line_base;
	uint8_t line_range;
	uint8_t opcode_base;
	struct span operand_counts;

	struct dw_row row;
	size_t sequence_start; /* an index of `rows` */
};

static void read_header(struct line_reader *reader)
{
	struct cursor *cursor = &reader->cursor;
	uint16_t version = cursor_u16(cursor);

	if (version >= 5)
		cursor_u16(cursor); /* the sizes of an address and a segment */

	struct cursor header = cursor_over(cursor_bytes(cursor, cursor_u32(cursor)), false);

	reader->address_unit = cursor_u8(&header);
	if (version >= 4)
		cursor_u8(&header); /* operations in an instruction */
	reader->starts_as_statement = cursor_u8(&header);
	reader->line_base = (int8_t)cursor_u8(&header);
	reader->line_range = cursor_u8(&header);
	reader->opcode_base = cursor_u8(&header);
	reader->operand_counts = cursor_bytes(&header, reader->opcode_base - UINT64_C(1));
	reader->table->version = version;
	reader->table->files = cursor_bytes(&header, cursor_remaining(&header));
	if (header.failed || version < 2 || version > 5 || !reader->line_range)
		cursor_fail(cursor);
}

static void start_sequence(struct line_reader *reader)
{
	reader->row = (struct dw_row){.file = 1, .line = 1, .is_statement = reader->starts_as_statement};
	reader->sequence_start = reader->table->rows.count;
}

static void end_previous_row(struct line_reader *reader)
{
	if (reader->table->rows.count > reader->sequence_start)
		vector_last(&reader->table->rows)->end = reader->row.address;
}

static void add_row(struct line_reader *reader)
{
	struct dw_row *row = &reader->row;

	end_previous_row(reader);
	vector_push(&reader->table->rows, *row);
	row->discriminator = 0;
	row->ends_prologue = row->begins_epilogue = false;
}

static void end_sequence(struct line_reader *reader)
{
	struct dw_line_table *table = reader->table;
	uint64_t end = reader->row.address;

	end_previous_row(reader);
	/* A row at the very end describes nothing, and would pass for the first of the next function. */
	while (table->rows.count > reader->sequence_start && vector_last(&table->rows)->address == end)
		table->rows.count--;
	if (table->rows.count > reader->sequence_start &&
	    !dw_is_real_code((struct address_range){table->rows.items[reader->sequence_start].address, end}))
		table->rows.count = reader->sequence_start;
	start_sequence(reader);
}

static void run_extended(struct line_reader *reader)
{
	struct cursor operation =
		cursor_over(cursor_bytes(&reader->cursor, cursor_uleb128(&reader->cursor)), false);
	uint8_t opcode = cursor_u8(&operation);

	if (opcode == DW_LNE_end_sequence)
		end_sequence(reader);
	else if (opcode == DW_LNE_set_address)
		reader->row.address = cursor_u64(&operation);
	else if (opcode == DW_LNE_set_discriminator)
		reader->row.discriminator = cursor_uleb128(&operation);
}

static uint64_t special_advance(const struct line_reader *reader, uint8_t opcode)
{
	return (uint64_t)((opcode - reader->opcode_base) / reader->line_range) * reader->address_unit;
}

static void run_standard(struct line_reader *reader, uint8_t opcode)
{
	struct cursor *cursor = &reader->cursor;
	struct dw_row *row = &reader->row;

	switch (opcode) {
	case DW_LNS_copy:
		add_row(reader);
		break;
	case DW_LNS_advance_pc:
		row->address += cursor_uleb128(cursor) * reader->address_unit;
		break;
	case DW_LNS_advance_line:
		row->line += (uint32_t)cursor_sleb128(cursor);
		break;
	case DW_LNS_set_file:
		row->file = cursor_uleb128(cursor);
		break;
	case DW_LNS_set_column:
		row->column = cursor_uleb128(cursor);
		break;
	case DW_LNS_negate_stmt:
		row->is_statement = !row->is_statement;
		break;
	case DW_LNS_const_add_pc:
		row->address += special_advance(reader, UINT8_MAX);
		break;
	case DW_LNS_fixed_advance_pc:
		row->address += cursor_u16(cursor);
		break;
	case DW_LNS_set_prologue_end:
		row->ends_prologue = true;
		break;
	case DW_LNS_set_epilogue_begin:
		row->begins_epilogue = true;
		break;
	default:
		for (unsigned i = 0; i < reader->operand_counts.data[opcode - 1]; i++)
			cursor_uleb128(cursor);
	}
}

static void run_special(struct line_reader *reader, uint8_t opcode)
{
	reader->row.address += special_advance(reader, opcode);
	reader->row.line += reader->line_base + (opcode - reader->opcode_base) % reader->line_range;
	add_row(reader);
}

void dw_line_table_read(struct dw_line_table *table, struct dw_data *data, uint64_t offset)
{
	struct cursor section = dw_cursor(data, DW_LINE, offset);
	struct span bytes = cursor_bytes(&section, cursor_u32(&section));
	struct line_reader reader = {.table = table, .cursor = cursor_over(bytes, false)};

	if (!dw_spend(data, bytes.size))
		return;
	read_header(&reader);
	start_sequence(&reader);
	while (cursor_remaining(&reader.cursor)) {
		uint8_t opcode = cursor_u8(&reader.cursor);

		if (opcode == 0)
			run_extended(&reader);
		else if (opcode < reader.opcode_base)
			run_standard(&reader, opcode);
		else
			run_special(&reader, opcode);
	}
	data->damaged |= reader.cursor.failed;
	table->rows.count = reader.sequence_start;
	sorted_sort(SORTED(&table->rows));
}

void dw_line_table_deinit(struct dw_line_table *table)
{
	vector_deinit(&table->rows);
}

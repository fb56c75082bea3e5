#include "rewrite/debug/line_program.h"

#include "base/sorted.h"

#include <dwarf.h>

enum {
	LINE_BASE = -5,
	LINE_RANGE = 14,
	OPCODE_BASE = DW_LNS_set_isa + 1,
	MAX_SPECIAL_ADVANCE = (UINT8_MAX - OPCODE_BASE + 1) / LINE_RANGE - 1,
};

struct line_writer {
	struct dw_data *data;
	struct buffer *out;
	const struct dw_translation *translation;
	const struct dw_line_table *old;
	bool in_sequence;
	struct dw_row last;
};

static void write_header(struct buffer *out, const struct dw_line_table *old)
{
	static const uint8_t operand_counts[OPCODE_BASE - 1] = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};

	buffer_integer(out, 2, old->version);
	if (old->version >= 5) {
		buffer_integer(out, 1, DW_ADDRESS_SIZE);
		buffer_integer(out, 1, 0); /* no segments */
	}

	size_t length = dw_begin_length(out);

	buffer_integer(out, 1, 1); /* addresses count bytes */
	if (old->version >= 4)
		buffer_integer(out, 1, 1); /* one operation in an instruction */
	buffer_integer(out, 1, true);      /* sequences start with a statement */
	buffer_integer(out, 1, (uint8_t)LINE_BASE);
	buffer_integer(out, 1, LINE_RANGE);
	buffer_integer(out, 1, OPCODE_BASE);
	buffer_append(out, operand_counts, sizeof operand_counts);
	buffer_append(out, old->files.data, old->files.size);
	dw_end_length(out, length);
}

static void write_operation(struct buffer *out, uint8_t opcode, uint64_t operand)
{
	buffer_integer(out, 1, opcode);
	buffer_uleb128(out, operand);
}

/* Gives what end_extended() needs to fill in the length. */
static size_t begin_extended(struct buffer *out, uint8_t opcode)
{
	write_operation(out, 0, 0);
	buffer_integer(out, 1, opcode);
	return out->bytes.count - 1;
}

static void end_extended(struct buffer *out, size_t start)
{
	buffer_patch(out, start - 1, 1, out->bytes.count - start);
}

static void begin_sequence(struct line_writer *writer, const struct dw_row *row)
{
	size_t start = begin_extended(writer->out, DW_LNE_set_address);

	buffer_integer(writer->out, DW_ADDRESS_SIZE, row->address);
	end_extended(writer->out, start);
	/* Some releases of binutils start DWARF 5 with another file than the standard says. */
	write_operation(writer->out, DW_LNS_set_file, row->file);
	writer->last =
		(struct dw_row){.address = row->address, .file = row->file, .line = 1, .is_statement = true};
	writer->in_sequence = true;
}

static void end_sequence(struct line_writer *writer)
{
	if (!writer->in_sequence)
		return;
	write_operation(writer->out, DW_LNS_advance_pc, writer->last.end - writer->last.address);
	end_extended(writer->out, begin_extended(writer->out, DW_LNE_end_sequence));
	writer->in_sequence = false;
}

static void write_settings(struct buffer *out, const struct dw_row *last, const struct dw_row *row)
{
	if (row->file != last->file)
		write_operation(out, DW_LNS_set_file, row->file);
	if (row->column != last->column)
		write_operation(out, DW_LNS_set_column, row->column);
	if (row->is_statement != last->is_statement)
		buffer_integer(out, 1, DW_LNS_negate_stmt);
	if (row->ends_prologue)
		buffer_integer(out, 1, DW_LNS_set_prologue_end);
	if (row->begins_epilogue)
		buffer_integer(out, 1, DW_LNS_set_epilogue_begin);
	if (row->discriminator) {
		size_t start = begin_extended(out, DW_LNE_set_discriminator);

		buffer_uleb128(out, row->discriminator);
		end_extended(out, start);
	}
}

static void write_row(struct line_writer *writer, const struct dw_row *row)
{
	if (row->address != writer->last.end)
		end_sequence(writer);
	if (!writer->in_sequence)
		begin_sequence(writer, row);
	write_settings(writer->out, &writer->last, row);

	int64_t lines = (int64_t)row->line - writer->last.line;
	uint64_t bytes = row->address - writer->last.address;

	if (lines < LINE_BASE || lines >= LINE_BASE + LINE_RANGE) {
		buffer_integer(writer->out, 1, DW_LNS_advance_line);
		buffer_sleb128(writer->out, lines);
		lines = 0;
	}
	if (bytes > MAX_SPECIAL_ADVANCE) {
		write_operation(writer->out, DW_LNS_advance_pc, bytes);
		bytes = 0;
	}
	buffer_integer(writer->out, 1, OPCODE_BASE + (lines - LINE_BASE) + bytes * LINE_RANGE);
	writer->last = *row;
}

/* An old address before the piece gives its start, and one after it gives its end. */
static uint64_t new_address(const struct dw_piece *piece, uint64_t old)
{
	if (old <= piece->origin)
		return piece->address;
	return piece->address + (old >= dw_origin_end(piece) ? piece->size : old - piece->origin);
}

/* A debugger sets its breakpoints where a statement starts, so a row that is only resumed starts none. */
static void copy_row(struct line_writer *writer, const struct dw_piece *piece, struct dw_row row,
		     bool is_resumed)
{
	row.end = new_address(piece, MAX(row.end, row.address));
	row.address = new_address(piece, row.address);
	if (is_resumed)
		row.is_statement = row.ends_prologue = row.begins_epilogue = false;
	write_row(writer, &row);
}

/* The index of the first row that starts with the piece, or in the padding that was dropped before it. */
static size_t first_row(const struct line_writer *writer, const struct dw_piece *piece, uint64_t floor)
{
	const struct dw_row *rows = writer->old->rows.items;
	size_t index = sorted_count_below(SORTED(&writer->old->rows), piece->origin);

	while (index && rows[index - 1].address >= floor && dw_spend(writer->data, 1) &&
	       dw_is_padding(writer->translation, rows[index - 1].address, piece->origin))
		index--;
	return index;
}

/* `floor` is the lowest old address at which a row may start a statement here. */
static void write_piece(struct line_writer *writer, const struct dw_piece *piece, uint64_t floor)
{
	const struct dw_row *rows = writer->old->rows.items;
	size_t count = writer->old->rows.count;
	size_t index = floor > piece->origin ? sorted_count_below(SORTED(&writer->old->rows), floor)
					     : first_row(writer, piece, floor);

	if (index && rows[index - 1].end > piece->origin)
		copy_row(writer, piece, rows[index - 1], true);
	for (; index < count && rows[index].address < dw_origin_end(piece) && dw_spend(writer->data, 1);
	     index++)
		copy_row(writer, piece, rows[index], false);
}

/* An instruction may become several pieces, such as a branch and a jump. Only the first starts its rows. */
static uint64_t floor_after(const struct dw_piece *previous, const struct dw_piece *piece, uint64_t old_start)
{
	if (!previous || previous->origin > piece->origin)
		return old_start;
	return MAX(old_start, MIN(dw_origin_end(previous), piece->origin + 1));
}

void dw_line_program_write(struct dw_data *data, const struct dw_translation *translation,
			   const struct dw_line_table *old, const struct dw_pieces *pieces)
{
	struct line_writer writer = {
		.data = data, .out = &data->added[DW_LINE], .translation = translation, .old = old};
	size_t length = dw_begin_length(writer.out);
	const struct dw_piece *previous = NULL;

	write_header(writer.out, old);
	vector_for_each (piece, &pieces->list) {
		const struct function_copy *function =
			sorted_floor(SORTED(&translation->copies->functions), piece->address);

		if (piece->address == function->start) {
			end_sequence(&writer);
			previous = NULL;
		}
		write_piece(&writer, piece, floor_after(previous, piece, function->old_start));
		previous = piece;
	}
	end_sequence(&writer);
	dw_end_length(writer.out, length);
}

#include "report/unwind/writer.h"

enum {
	RA_STATE_WIDTH = 10,
	CFA_WIDTH = 8,
};

void unwind_writer_init(struct unwind_writer *writer, FILE *stream, bool is_json, bool colored,
			const struct unwind_file *file)
{
	*writer = (struct unwind_writer){
		.stream = stream,
		.is_json = is_json,
		.palette = palette_get(colored),
		.text.target = &file->table.target,
	};
	if (is_json) {
		json_stream_begin(&writer->json, stream);
		json_stream_value(&writer->json, "machine", json_text(image_machine_name(file->image)));
	}
}

void unwind_writer_flush(struct unwind_writer *writer)
{
	if (writer->text.chars.count)
		fwrite(writer->text.chars.items, 1, writer->text.chars.count, writer->stream);
	writer->text.chars.count = 0;
}

void unwind_writer_finish(struct unwind_writer *writer)
{
	unwind_writer_flush(writer);
	if (writer->is_json)
		json_stream_end(&writer->json);
	cfi_text_deinit(&writer->text);
	cfi_rows_deinit(&writer->rows);
	vector_deinit(&writer->changes.offsets);
}

void unwind_writer_begin(struct unwind_writer *writer, const struct unwind_file *file,
			 const struct cfi_fde *fde)
{
	cfi_rows_begin(&writer->rows, &file->table, fde);
	writer->changes.offsets.count = 0;
	writer->changes.state = CFI_RA_UNSIGNED;
}

bool unwind_writer_next(struct unwind_writer *writer)
{
	const struct cfi_row *row = &writer->rows.row;

	if (!cfi_rows_next(&writer->rows))
		return false;
	if (row->ra_state != writer->changes.state)
		vector_push(&writer->changes.offsets, row->start - writer->rows.fde->start);
	writer->changes.state = row->ra_state;
	return true;
}

void unwind_put_ra_state(struct cfi_text *text, const struct cfi_rows *rows)
{
	cfi_text_put(text, cfi_ra_state_name(rows->row.ra_state));
	if (rows->row.ra_state == CFI_RA_SIGNED_WITH_PC) {
		cfi_text_put(text, "(");
		cfi_text_offset(text, (int64_t)(rows->row.signing_address - rows->fde->start));
		cfi_text_put(text, ")");
	}
}

void unwind_put_rules_text(struct unwind_writer *writer)
{
	struct cfi_text *text = &writer->text;
	const struct cfi_row *row = &writer->rows.row;
	size_t column = text->chars.count;

	if (abi_find(text->target->machine)->ra_state_column) {
		unwind_put_ra_state(text, &writer->rows);
		column = cfi_text_pad(text, column, RA_STATE_WIDTH);
	}
	cfi_text_put(text, "cfa=");
	cfi_text_cfa(text, &row->cfa);

	unsigned reg = cfi_row_next_register(row, 0);

	if (reg < CFI_REGISTER_COUNT)
		cfi_text_pad(text, column + strlen("cfa="), CFA_WIDTH);
	for (; reg < CFI_REGISTER_COUNT; reg = cfi_row_next_register(row, reg + 1)) {
		cfi_text_put(text, " ");
		cfi_text_register(text, reg);
		cfi_text_put(text, "=");
		cfi_text_rule(text, &row->rules[reg]);
	}
	if (row->args_size) {
		cfi_text_put(text, " args_size=");
		cfi_text_number(text, (int64_t)row->args_size);
	}
	cfi_text_put(text, "\n");
}

/* The members that hold the operands of a rule. */
static void put_operands_json(struct cfi_text *text, const struct cfi_rule *rule)
{
	if (cfi_rule_is_expression(rule)) {
		cfi_text_put(text, ", \"expression\": \"");
		cfi_text_expression(text, cfi_rule_expression(rule));
		cfi_text_put(text, "\"");
	} else if (rule->kind == CFI_RULE_REGISTER) {
		cfi_text_put(text, ", \"register\": \"");
		cfi_text_register(text, rule->reg);
		cfi_text_put(text, "\"");
	} else if (rule->kind == CFI_RULE_OFFSET || rule->kind == CFI_RULE_VAL_OFFSET) {
		cfi_text_put(text, ", \"offset\": ");
		cfi_text_number(text, rule->offset);
	}
}

static void put_cfa_json(struct cfi_text *text, const struct cfi_rule *rule)
{
	if (rule->kind == CFI_RULE_NONE) {
		cfi_text_put(text, "null");
	} else if (rule->kind == CFI_RULE_REGISTER) {
		cfi_text_put(text, "{\"register\": \"");
		cfi_text_register(text, rule->reg);
		cfi_text_put(text, "\", \"offset\": ");
		cfi_text_number(text, rule->offset);
		cfi_text_put(text, "}");
	} else {
		cfi_text_put(text, "{\"expression\": \"");
		cfi_text_expression(text, cfi_rule_expression(rule));
		cfi_text_put(text, "\"}");
	}
}

static void put_registers_json(struct cfi_text *text, const struct cfi_row *row)
{
	static const char *const kinds[] = {
		[CFI_RULE_UNDEFINED] = "undefined",
		[CFI_RULE_SAME_VALUE] = "same_value",
		[CFI_RULE_OFFSET] = "offset",
		[CFI_RULE_VAL_OFFSET] = "val_offset",
		[CFI_RULE_REGISTER] = "register",
		[CFI_RULE_EXPRESSION] = "expression",
		[CFI_RULE_VAL_EXPRESSION] = "val_expression",
	};
	const char *opening = "\"";

	for (unsigned reg = 0; (reg = cfi_row_next_register(row, reg)) < CFI_REGISTER_COUNT; reg++) {
		const struct cfi_rule *rule = &row->rules[reg];

		cfi_text_put(text, opening);
		cfi_text_register(text, reg);
		cfi_text_put(text, "\": {\"rule\": \"");
		cfi_text_put(text, kinds[rule->kind]);
		cfi_text_put(text, "\"");
		put_operands_json(text, rule);
		cfi_text_put(text, "}");
		opening = ", \"";
	}
}

/* Not through Jansson: a large library has a million rows, and no text in them needs escaping. */
void unwind_put_rules_json(struct unwind_writer *writer, const struct unwind_file *file)
{
	struct cfi_text *text = &writer->text;
	const struct cfi_row *row = &writer->rows.row;

	cfi_text_put(text, "\"cfa\": ");
	put_cfa_json(text, &row->cfa);
	cfi_text_put(text,
		     row->ra_state == CFI_RA_UNSIGNED ? ", \"ra_signed\": false" : ", \"ra_signed\": true");
	cfi_text_put(text, ", \"ra_state\": \"");
	cfi_text_put(text, cfi_ra_state_name(row->ra_state));
	if (row->ra_state == CFI_RA_SIGNED_WITH_PC) {
		cfi_text_put(text, "\", \"signing_address\": \"");
		cfi_text_hex(text, image_locate(file->image, row->signing_address).address);
	}
	cfi_text_put(text, "\", \"registers\": {");
	put_registers_json(text, row);
	cfi_text_put(text, "}");
	if (row->args_size) {
		cfi_text_put(text, ", \"args_size\": ");
		cfi_text_number(text, (int64_t)row->args_size);
	}
}

void unwind_put_changes(struct unwind_writer *writer)
{
	vector_for_each (offset, &writer->changes.offsets) {
		if (offset != writer->changes.offsets.items)
			cfi_text_put(&writer->text, ", ");
		cfi_text_offset(&writer->text, (int64_t)*offset);
	}
}

void unwind_write_name(struct unwind_writer *writer, const char *name)
{
	unwind_writer_flush(writer);
	fputs(writer->palette->bold, writer->stream);
	terminal_write_symbol(writer->stream, name ? name : "(no symbol)");
	fputs(writer->palette->reset, writer->stream);
}

json_t *unwind_changes_json(const struct unwind_writer *writer)
{
	json_t *array = json_array();

	vector_for_each (offset, &writer->changes.offsets)
		json_array_append_new(array, json_integer((json_int_t)*offset));
	return array;
}

json_t *unwind_damage_json(json_t *array, struct unwind_file *file)
{
	unwind_file_sort_damage(file);
	vector_for_each (damage, &file->table.damage)
		json_array_append_new(array,
				      json_pack("{so ss so ss}", "path", json_text(file->path), "section",
						damage->section, "offset", json_address(damage->offset),
						"message", damage->cause));
	return array;
}

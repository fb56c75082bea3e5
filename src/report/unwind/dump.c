#include "report/unwind/reports.h"

enum {
	OFFSET_WIDTH = 7,
	FLUSH_SIZE = 64 * 1024,
};

static void write_heading(struct unwind_writer *writer, const struct unwind_file *file, struct location start)
{
	struct cfi_text *text = &writer->text;
	const struct cfi_fde *fde = writer->rows.fde;
	const struct cfi_cie *cie = writer->rows.cie;
	unsigned usual_column = abi_find(text->target->machine)->return_address_column;

	unwind_write_name(writer, unwind_file_name(file, fde));
	fputs("  ", writer->stream);
	terminal_write_location(writer->stream, start);
	cfi_text_put(text, "..");
	cfi_text_hex(text, start.address + (fde->end - fde->start));
	if (cfi_fde_section(&file->table, fde)->format == CFI_DEBUG_FRAME)
		cfi_text_put(text, ", from .debug_frame");
	if (cie->b_key)
		cfi_text_put(text, ", B key");
	if (cie->signal_frame)
		cfi_text_put(text, ", signal frame");
	if (cie->tagged_stack)
		cfi_text_put(text, ", tagged stack");
	if (fde->lsda)
		cfi_text_put(text, ", has exception table");
	if (usual_column && cie->return_address_register != usual_column) {
		cfi_text_put(text, ", return address in ");
		cfi_text_register(text, cie->return_address_register);
	}
	cfi_text_put(text, "\n");
}

static void write_function_text(struct unwind_writer *writer, const struct unwind_file *file,
				struct location start)
{
	struct cfi_text *text = &writer->text;

	write_heading(writer, file, start);
	while (unwind_writer_next(writer)) {
		uint64_t offset = writer->rows.row.start - writer->rows.fde->start;

		cfi_text_put(text, "  ");
		cfi_text_hex(text, start.address + offset);
		cfi_text_put(text, "  ");

		size_t column = text->chars.count;

		cfi_text_offset(text, (int64_t)offset);
		cfi_text_pad(text, column, OFFSET_WIDTH);
		unwind_put_rules_text(writer);
		if (text->chars.count > FLUSH_SIZE)
			unwind_writer_flush(writer);
	}
	if (writer->changes.offsets.count) {
		cfi_text_put(text, "  signing state changes at ");
		unwind_put_changes(writer);
		cfi_text_put(text, "\n");
	}
	if (writer->rows.damage.cause)
		cfi_text_put(text, "  the rest is damaged\n");
	cfi_text_put(text, "\n");
}

static void write_attributes_json(struct unwind_writer *writer, const struct unwind_file *file)
{
	struct json_stream *json = &writer->json;
	const struct cfi_fde *fde = writer->rows.fde;
	const struct cfi_cie *cie = writer->rows.cie;

	json_stream_value(json, "table",
			  json_text(cfi_format_name(cfi_fde_section(&file->table, fde)->format)));
	json_stream_value(json, "fde_offset", json_address(fde->offset));
	cfi_text_register(&writer->text, cie->return_address_register);
	json_stream_value(json, "return_address_register", json_text(cfi_text_take(&writer->text)));
	if (cie->b_key)
		json_stream_value(json, "b_key", json_true());
	if (cie->signal_frame)
		json_stream_value(json, "signal_frame", json_true());
	if (cie->tagged_stack)
		json_stream_value(json, "tagged_stack", json_true());
	if (fde->lsda)
		json_stream_value(json, "lsda", json_address(image_locate(file->image, fde->lsda).address));
}

static void write_function_json(struct unwind_writer *writer, const struct unwind_file *file,
				struct location start)
{
	struct json_stream *json = &writer->json;
	struct cfi_text *text = &writer->text;
	const struct cfi_fde *fde = writer->rows.fde;

	json_stream_object(json, NULL);
	json_stream_value(json, "name", json_text(unwind_file_name(file, fde)));
	if (start.section)
		json_stream_value(json, "section", json_text(start.section));
	json_stream_value(json, "start", json_address(start.address));
	json_stream_value(json, "end", json_address(start.address + (fde->end - fde->start)));
	write_attributes_json(writer, file);
	json_stream_array(json, "rows");
	while (unwind_writer_next(writer)) {
		uint64_t offset = writer->rows.row.start - fde->start;

		json_stream_object(json, NULL);
		cfi_text_put(text, "\"address\": \"");
		cfi_text_hex(text, start.address + offset);
		cfi_text_put(text, "\", \"offset\": ");
		cfi_text_number(text, (int64_t)offset);
		cfi_text_put(text, ", ");
		unwind_put_rules_json(writer, file);
		unwind_writer_flush(writer);
		json_stream_close(json);
	}
	json_stream_close(json);
	json_stream_value(json, "ra_state_changes", unwind_changes_json(writer));
	if (writer->rows.damage.cause)
		json_stream_value(json, "damaged", json_true());
	json_stream_close(json);
}

void unwind_report_dump(struct unwind_writer *writer, struct unwind_file *file, const bool *selected)
{
	if (writer->is_json) {
		json_stream_value(&writer->json, "path", json_text(file->path));
		json_stream_array(&writer->json, "functions");
	}
	for (size_t i = 0; i < file->table.fdes.count; i++) {
		const struct cfi_fde *fde = &file->table.fdes.items[i];

		if (selected && !selected[i])
			continue;
		unwind_writer_begin(writer, file, fde);
		if (writer->is_json)
			write_function_json(writer, file, image_locate(file->image, fde->start));
		else
			write_function_text(writer, file, image_locate(file->image, fde->start));
		unwind_file_note_damage(file, &writer->rows);
	}
	if (writer->is_json) {
		json_stream_close(&writer->json);
		json_stream_value(&writer->json, "damage", unwind_damage_json(json_array(), file));
	}
}

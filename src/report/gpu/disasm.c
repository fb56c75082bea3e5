/* The report of `gpu disasm`. Instructions are laid out as llvm-objdump does, so that the two can be
 * compared. */
#include "base/memory.h"
#include "base/text.h"
#include "report/gpu/parts.h"

#include <inttypes.h>

enum {
	TEXT_WIDTH = 58,
};

struct listing {
	struct gpu_report *report;
	const struct gpu_functions *functions;
	const struct gpu_function *function;
	struct debug_data *debug;
	struct source_line source; /* the last that was shown */
};

/* The text of a line, escaped, with a label in place of a branch's offset. Free it. */
static char *line_text(const struct listing *listing, const struct disasm_line *line)
{
	uint64_t target;

	if (!line->text && line->bytes.size == GPU_WORD_SIZE)
		return memory_format(".long 0x%08" PRIx64,
				     load_unsigned(line->bytes.data, GPU_WORD_SIZE, false));
	if (!line->text)
		return memory_string("<incomplete word>");

	const char *label =
		gpu_branch_target(line, &target) ? gpu_label_at(listing->functions, target) : NULL;
	AUTO_FREE char *escaped = label ? text_escape(label) : NULL;

	return label ? memory_format("%.*s %s", (int)(strrchr(line->text, ' ') - line->text), line->text,
				     escaped)
		     : memory_string(line->text);
}

static void write_heading(const struct gpu_report *report, uint64_t address, const char *name)
{
	fprintf(report->stream, "%s%016" PRIx64 " <", report->palette->bold, address);
	terminal_write_symbol(report->stream, name);
	fprintf(report->stream, ">:%s\n", report->palette->reset);
}

static uint64_t shown_address(const struct listing *listing, uint64_t address)
{
	return image_locate(&listing->functions->image, address).address;
}

static bool find_source(const struct listing *listing, uint64_t address, struct source_line *source)
{
	return listing->debug && debug_find_line(listing->debug, address, source) && source->line;
}

static void write_new_source(struct listing *listing, uint64_t address)
{
	const struct gpu_report *report = listing->report;
	struct source_line source;

	if (!find_source(listing, address, &source) ||
	    (source.line == listing->source.line && strcmp(source.file, listing->source.file) == 0))
		return;
	listing->source = source;
	fprintf(report->stream, "%s; ", report->palette->dim);
	text_write(report->stream, source.file);
	fprintf(report->stream, ":%u%s\n", source.line, report->palette->reset);
}

static void write_text_line(struct listing *listing, const struct gpu_instruction *instruction)
{
	const struct disasm_line *line = &instruction->line;
	const char *named = instruction->callee ? instruction->callee : instruction->referent;
	const struct gpu_report *report = listing->report;
	const char *label = gpu_label_at(listing->functions, line->address);
	AUTO_FREE char *text = line_text(listing, line);
	struct cursor words = cursor_over(line->bytes, false);
	uint64_t target;

	if (label)
		write_heading(report, shown_address(listing, line->address), label);
	write_new_source(listing, line->address);
	fprintf(report->stream, "\t%-*s %s// %012" PRIX64 ":", TEXT_WIDTH, text, report->palette->dim,
		shown_address(listing, line->address));
	while (cursor_remaining(&words) >= GPU_WORD_SIZE)
		fprintf(report->stream, " %08X", cursor_u32(&words));
	while (cursor_remaining(&words))
		fprintf(report->stream, " %02X", cursor_u8(&words));
	if (gpu_branch_target(line, &target))
		fprintf(report->stream, " -> %012" PRIX64, shown_address(listing, target));
	if (named) {
		fputs(" <", report->stream);
		terminal_write_symbol(report->stream, named);
		fputc('>', report->stream);
	}
	fprintf(report->stream, "%s\n", report->palette->reset);
}

static void write_json_line(const struct listing *listing, const struct gpu_instruction *instruction)
{
	const struct disasm_line *line = &instruction->line;
	AUTO_FREE char *text = line_text(listing, line);
	AUTO_FREE char *bytes = text_hex(line->bytes);
	json_t *record =
		json_pack("{so ss so}", "address", json_address(shown_address(listing, line->address)),
			  "bytes", bytes, "text", json_text(text));
	struct source_line source;

	if (instruction->callee)
		json_object_set_new(record, "calls", json_text(instruction->callee));
	if (instruction->referent)
		json_object_set_new(record, "refers_to", json_text(instruction->referent));
	if (find_source(listing, line->address, &source))
		json_object_set_new(record, "source",
				    json_pack("{so sI}", "file", json_text(source.file), "line",
					      (json_int_t)source.line));
	json_stream_value(&listing->report->json, NULL, record);
}

static void begin_json(const struct listing *listing, const struct gpu_code *code)
{
	struct json_stream *json = &listing->report->json;
	const struct gpu_function *function = listing->function;
	struct location location = image_locate(&listing->functions->image, function->address);

	json_stream_object(json, NULL);
	json_stream_value(json, "name", json_text(function->name));
	json_stream_value(json, "target", json_string(code->entry->target.name));
	json_stream_value(json, "bundle", json_integer((json_int_t)code->bundle));
	json_stream_value(json, "kernel", json_boolean(function->is_kernel));
	json_stream_value(json, "address", json_address(location.address));
	if (location.section)
		json_stream_value(json, "section", json_text(location.section));
	json_stream_array(json, "instructions");
}

void gpu_report_function(struct gpu_report *report, const struct gpu_shown_object *object,
			 const struct gpu_function *function, const struct gpu_listing *instructions)
{
	struct listing listing = {report, object->functions, function, object->debug, .source = {0}};
	const struct gpu_code *code = object->code;

	if (report->is_json) {
		begin_json(&listing, code);
		vector_for_each (instruction, &instructions->instructions)
			write_json_line(&listing, instruction);
		json_stream_close(&report->json);
		json_stream_close(&report->json);
		return;
	}
	diagnostic_begin(report->stream, report->palette, object->path, NULL);
	fprintf(report->stream, "bundle %zu, %s\n", code->bundle, code->entry->target.name);
	write_heading(report, shown_address(&listing, function->address), function->name);
	vector_for_each (instruction, &instructions->instructions)
		write_text_line(&listing, instruction);
	fputc('\n', report->stream);
}

#include "report/audit/text_findings.h"

#include "base/text.h"
#include "report/diagnostic.h"

#include <inttypes.h>

static void end_line_with_source(FILE *stream, const struct place *place)
{
	if (place->source_file) {
		fputs(" (", stream);
		text_write(stream, place->source_file);
		fprintf(stream, ":%" PRIu64 ")", place->source_line);
	}
	fputc('\n', stream);
}

static void write_function(FILE *stream, const struct finding_record *finding)
{
	fputs("  in ", stream);
	diagnostic_write_function(stream, finding->function, finding->function_location);
	end_line_with_source(stream, &finding->place);
}

static void write_located_text(FILE *stream, struct location location, const char *text)
{
	terminal_write_location(stream, location);
	fputs(": ", stream);
	text_write(stream, text);
}

static bool same_location(struct location left, struct location right)
{
	return left.address == right.address &&
	       (!left.section || !right.section || strcmp(left.section, right.section) == 0);
}

/* '>' for the finding's own instruction, and '*' for those of its witness. */
static char marker_of(const struct finding_record *finding, struct location location)
{
	if (same_location(location, finding->place.location))
		return '>';
	for (size_t i = 0; i < finding->witness_count; i++)
		if (same_location(location, finding->witness[i].place.location))
			return '*';
	return ' ';
}

static void write_code(const struct report *report, const struct finding_record *finding)
{
	for (size_t i = 0; i < finding->code.count; i++) {
		const struct code_line *line = &finding->code.lines[i];
		char marker = marker_of(finding, line->location);

		if (i > 0 && line[-1].location.address + line[-1].size != line->location.address)
			fputs("      ...\n", report->stream);
		fprintf(report->stream, "    %s%c ", marker == ' ' ? report->palette->dim : "", marker);
		write_located_text(report->stream, line->location, line->text);
		fprintf(report->stream, "%s\n", report->palette->reset);
	}
}

void text_write_finding(const struct report *report, const struct file_record *file,
			const struct finding_record *finding)
{
	const struct palette *palette = report->palette;
	FILE *stream = report->stream;

	diagnostic_begin(stream, palette, file->path, finding->whole_file ? NULL : &finding->place.location);
	if (finding->suppression)
		fprintf(stream, "%ssuppressed:%s ", palette->dim, palette->reset);
	else
		diagnostic_write_severity(stream, palette, finding->severity);
	diagnostic_end(stream, finding->message, finding->rule);
	if (!finding->whole_file)
		write_function(stream, finding);
	for (size_t i = 0; i < finding->witness_count; i++) {
		fputs("  ", stream);
		write_located_text(stream, finding->witness[i].place.location, finding->witness[i].message);
		end_line_with_source(stream, &finding->witness[i].place);
	}
	write_code(report, finding);
	if (finding->suppression) {
		fprintf(stream, "  %s: ", suppression_names[finding->suppression]);
		text_write(stream, finding->suppression_reason);
		fputc('\n', stream);
	}
}

void text_write_example(const struct report *report, const struct finding_record *finding)
{
	FILE *stream = report->stream;

	fprintf(stream, "  %sexample:%s ", report->palette->dim, report->palette->reset);
	if (!finding->whole_file) {
		terminal_write_location(stream, finding->place.location);
		if (finding->function) {
			fputs(" in ", stream);
			terminal_write_symbol(stream, finding->function);
		}
		fputs(": ", stream);
	}
	diagnostic_end(stream, finding->message, finding->rule);
	write_code(report, finding);
}

#include "report/repair/repair.h"

#include "base/text.h"
#include "report/optimize/optimize.h"
#include "report/repair/additions.h"

#include <inttypes.h>

enum {
	REASONS_SHOWN = 20
};

/* What one fix left for one reason. */
struct reason_group {
	const struct unmended *first;
	size_t count;
};

static const char *function_name(const struct repair_report *report, const struct unmended *left)
{
	const struct symbol *symbol = left->function ? symbols_at(report->symbols, left->function) : NULL;

	return symbol ? symbol->name : NULL;
}

static void write_group(FILE *stream, const struct repair_report *report, const struct reason_group *group)
{
	const struct unmended *first = group->first;
	const char *name = function_name(report, first);

	fprintf(stream, "    %s: ", fix_name(first->fix));
	text_write(stream, first->reason);
	if (first->address)
		fprintf(stream, ": 0x%" PRIx64, first->address);
	if (name) {
		fputs(" in ", stream);
		terminal_write_symbol(stream, name);
	}
	if (group->count > 1)
		fprintf(stream, " and %zu more", group->count - 1);
	fputc('\n', stream);
}

static void write_left(FILE *stream, const struct repair_report *report)
{
	struct reason_group groups[REASONS_SHOWN];
	size_t count = 0;
	size_t hidden = 0;

	vector_for_each (left, &report->result->left) {
		size_t i = 0;

		while (i < count && (groups[i].first->fix != left->fix ||
				     strcmp(groups[i].first->reason, left->reason) != 0))
			i++;
		if (i < count)
			groups[i].count++;
		else if (count < REASONS_SHOWN)
			groups[count++] = (struct reason_group){left, 1};
		else
			hidden++;
	}
	fputs("  left alone (--format json lists all):\n", stream);
	for (size_t i = 0; i < count; i++)
		write_group(stream, report, &groups[i]);
	if (hidden)
		fprintf(stream, "    and %zu for other reasons\n", hidden);
}

void repair_report_text(FILE *stream, const struct palette *palette, const struct repair_report *report)
{
	const struct repair_result *result = report->result;

	verification_report_text(stream, palette, report->output_path, &result->verification);
	fprintf(stream, "  size: %" PRIu64 " to %zu bytes\n", report->input_size, result->file.bytes.count);
	if (result->left.count)
		write_left(stream, report);
}

static json_t *optional_address(uint64_t address)
{
	return address ? json_address(address) : json_null();
}

void repair_report_json(FILE *stream, const struct repair_report *report)
{
	const struct repair_result *result = report->result;
	struct json_stream json;

	json_stream_begin(&json, stream);
	json_stream_value(&json, "old", json_text(report->input_path));
	json_stream_value(&json, "new", json_text(report->output_path));
	json_stream_value(&json, "old_size", json_integer((json_int_t)report->input_size));
	json_stream_value(&json, "new_size", json_integer((json_int_t)result->file.bytes.count));
	json_stream_value(&json, "fixes", repair_fixes_json(report->fixes));
	verification_write_json(&json, &result->verification);
	json_stream_array(&json, "left_alone");
	vector_for_each (left, &result->left)
		json_stream_value(&json, NULL,
				  json_pack("{ss so so so so}", "fix", fix_name(left->fix), "function",
					    json_text(function_name(report, left)), "function_address",
					    optional_address(left->function), "address",
					    optional_address(left->address), "reason",
					    json_text(left->reason)));
	json_stream_end(&json);
}

/* The reports of `sframe check` and `sframe add`, which read like a compiler's diagnostics. */
#include "base/text.h"
#include "report/diagnostic.h"
#include "report/sframe/common.h"
#include "report/sframe/rules.h"

#include <inttypes.h>

static void begin_finding(const struct sframe_report *report, struct location location,
			  enum severity severity)
{
	diagnostic_begin(report->stream, report->palette, report->path, &location);
	diagnostic_write_severity(report->stream, report->palette, severity);
}

static void write_finding(const struct sframe_report *report, const struct sframe_file *file,
			  const struct sframe_finding *finding)
{
	struct rule rule = sframe_check_rule(finding->problem);

	begin_finding(report, image_locate(file->image, finding->address), rule.severity);
	diagnostic_end(report->stream, finding->message, rule.id);
	if (!finding->has_function)
		return;
	fputs("  in ", report->stream);
	diagnostic_write_function(report->stream, sframe_name_at(&file->symbols, finding->function),
				  image_locate(file->image, finding->function));
	fputc('\n', report->stream);
}

static void write_check_text(const struct sframe_report *report, const struct sframe_file *file,
			     const struct sframe_check *check)
{
	size_t seen[SFRAME_PROBLEM_COUNT] = {0};
	const size_t *counts = check->counts;

	vector_for_each (finding, &check->findings)
		if (++seen[finding->problem] <= MOST_SHOWN_PER_RULE || report->show_all)
			write_finding(report, file, finding);
	for (enum sframe_problem problem = 0; problem < SFRAME_PROBLEM_COUNT; problem++)
		if (!report->show_all)
			diagnostic_write_rest(report->stream, report->palette, report->path,
					      sframe_problem_rule(problem), seen[problem]);
	diagnostic_begin(report->stream, report->palette, report->path, NULL);
	fprintf(report->stream,
		"%zu error%s, %zu warning%s, %zu note%s; %zu function%s, %" PRIu64 " of %" PRIu64
		" bytes compared with DWARF\n",
		counts[SFRAME_ERROR], plural(counts[SFRAME_ERROR]), counts[SFRAME_WARNING],
		plural(counts[SFRAME_WARNING]), counts[SFRAME_NOTE], plural(counts[SFRAME_NOTE]),
		file->table->function_count, plural(file->table->function_count), check->compared_bytes,
		check->described_bytes);
}

static json_t *finding_json(const struct sframe_file *file, const struct sframe_finding *finding)
{
	struct rule rule = sframe_check_rule(finding->problem);
	json_t *object =
		json_pack("{ss ss ss sn sn}", "rule", rule.id, "severity", severity_name(rule.severity),
			  "message", finding->message, "function", "function_address");

	json_set_location(object, "address", image_locate(file->image, finding->address));
	if (finding->has_function) {
		json_object_set_new(object, "function",
				    json_text(sframe_name_at(&file->symbols, finding->function)));
		json_object_set_new(object, "function_address",
				    json_address(image_locate(file->image, finding->function).address));
	}
	return object;
}

void sframe_report_check(const struct sframe_report *report, const struct sframe_file *file,
			 const struct sframe_check *check)
{
	struct json_stream json;

	if (!report->is_json) {
		write_check_text(report, file, check);
		return;
	}
	sframe_json_begin(&json, report);
	json_stream_value(&json, "coverage",
			  json_pack("{sI sI sI}", "functions", (json_int_t)file->table->function_count,
				    "described_bytes", (json_int_t)check->described_bytes, "compared_bytes",
				    (json_int_t)check->compared_bytes));
	json_stream_array(&json, "findings");
	vector_for_each (finding, &check->findings)
		json_stream_value(&json, NULL, finding_json(file, finding));
	json_stream_end(&json);
}

static void write_table_text(const struct sframe_report *report, const char *output_path,
			     const struct sframe_new_table *table, size_t omission_count)
{
	diagnostic_begin(report->stream, report->palette, output_path, NULL);
	fprintf(report->stream, "SFrame version %u, %zu function%s, %zu row%s, %zu bytes; %zu left out\n",
		table->version, table->function_count, plural(table->function_count), table->row_count,
		plural(table->row_count), table->size, omission_count);
}

static json_t *table_json(const struct sframe_new_table *table)
{
	return json_pack("{si so sI sI sI}", "version", table->version, "address",
			 json_address(table->address), "size", (json_int_t)table->size, "function_count",
			 (json_int_t)table->function_count, "row_count", (json_int_t)table->row_count);
}

static void write_add_text(const struct sframe_report *report, const struct symbols *symbols,
			   const char *output_path, const struct sframe_addition *added)
{
	vector_for_each (omission, &added->omissions) {
		begin_finding(report, (struct location){.address = omission->address}, SEVERITY_NOTE);
		fputs("left out ", report->stream);
		diagnostic_write_function(report->stream, sframe_name_at(symbols, omission->start),
					  (struct location){.address = omission->start});
		fprintf(report->stream, ": %s\n", omission->reason);
	}
	write_table_text(report, output_path, &added->table, added->omissions.count);
}

void sframe_report_add(const struct sframe_report *report, const struct symbols *symbols,
		       const char *output_path, const struct sframe_addition *added)
{
	struct json_stream json;

	if (!report->is_json) {
		write_add_text(report, symbols, output_path, added);
		return;
	}
	sframe_json_begin(&json, report);
	json_stream_value(&json, "output", json_text(output_path));
	json_stream_value(&json, "table", table_json(&added->table));
	json_stream_array(&json, "left_out");
	vector_for_each (omission, &added->omissions)
		json_stream_value(&json, NULL,
				  json_pack("{so so so so ss}", "name",
					    json_text(sframe_name_at(symbols, omission->start)), "start",
					    json_address(omission->start), "end", json_address(omission->end),
					    "address", json_address(omission->address), "reason",
					    omission->reason));
	json_stream_end(&json);
}

static void write_tree_text(const struct sframe_report *report, const char *output_path,
			    const struct sframe_tree *tree)
{
	size_t added_count = tree->files.count - tree->refused_count;

	vector_for_each (file, &tree->files) {
		if (!file->refusal) {
			write_table_text(report, file->output, &file->table, file->omission_count);
			continue;
		}
		diagnostic_begin(report->stream, report->palette, file->path, NULL);
		diagnostic_write_severity(report->stream, report->palette, SEVERITY_WARNING);
		fputs("copied without a new table: ", report->stream);
		text_write(report->stream, file->refusal);
		fputc('\n', report->stream);
	}
	diagnostic_begin(report->stream, report->palette, output_path, NULL);
	fprintf(report->stream, "%zu file%s with a new table, %zu without, %zu other file%s\n", added_count,
		plural(added_count), tree->refused_count, tree->other_count, plural(tree->other_count));
}

static json_t *tree_file_json(const struct sframe_tree_file *file)
{
	json_t *object =
		json_pack("{so so}", "path", json_text(file->path), "output", json_text(file->output));

	if (file->refusal) {
		json_object_set_new(object, "reason", json_text(file->refusal));
	} else {
		json_object_set_new(object, "table", table_json(&file->table));
		json_object_set_new(object, "left_out_count", json_integer((json_int_t)file->omission_count));
	}
	return object;
}

void sframe_report_add_tree(const struct sframe_report *report, const char *output_path,
			    const struct sframe_tree *tree)
{
	struct json_stream json;

	if (!report->is_json) {
		write_tree_text(report, output_path, tree);
		return;
	}
	sframe_json_begin(&json, report);
	json_stream_value(&json, "output", json_text(output_path));
	json_stream_value(&json, "other_file_count", json_integer((json_int_t)tree->other_count));
	json_stream_array(&json, "files");
	vector_for_each (file, &tree->files)
		json_stream_value(&json, NULL, tree_file_json(file));
	json_stream_end(&json);
}

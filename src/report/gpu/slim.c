/* The report of `gpu slim`. */
#include "base/text.h"
#include "report/gpu/parts.h"

static const char *const action_names[] = {
	[SLIM_COPY] = "copied",
	[SLIM_REWRITE] = "slimmed",
	[SLIM_DROP] = "dropped",
};

static void begin_json(struct gpu_report *report, const char *path, const char *output_path,
		       const struct slim_record *total)
{
	struct json_stream *json = &report->json;

	json_stream_begin(json, report->stream);
	json_stream_value(json, "path", json_text(path));
	json_stream_value(json, "output", json_text(output_path));
	json_stream_value(json, "old_size", json_integer((json_int_t)total->old_size));
	json_stream_value(json, "new_size", json_integer((json_int_t)total->new_size));
	json_stream_value(json, "kept", json_integer((json_int_t)total->kept));
	json_stream_value(json, "dropped", json_integer((json_int_t)total->dropped));
}

static void write_sizes(FILE *stream, const struct slim_record *record)
{
	write_size(stream, record->new_size);
	fputs(", from ", stream);
	write_size(stream, record->old_size);
}

static void write_total(const struct gpu_report *report, const char *output_path,
			const struct slim_record *total)
{
	diagnostic_begin(report->stream, report->palette, output_path, NULL);
	write_sizes(report->stream, total);
	fprintf(report->stream, "; kept %zu code object%s and dropped %zu\n", total->kept,
		plural(total->kept), total->dropped);
}

void gpu_report_slim(struct gpu_report *report, const char *path, const char *output_path,
		     const struct slim *slim)
{
	struct slim_record record = slim_record_of(slim);

	if (report->is_json) {
		begin_json(report, path, output_path, &record);
		json_stream_end(&report->json);
	} else {
		write_total(report, output_path, &record);
	}
}

static void write_tree_json(struct json_stream *json, const struct slim_summary *summary)
{
	json_stream_value(json, "old_unpacked_size", json_integer((json_int_t)summary->total.old_size));
	json_stream_value(json, "new_unpacked_size", json_integer((json_int_t)summary->total.new_size));
	json_stream_array(json, "files");
	vector_for_each (file, &summary->files)
		json_stream_value(json, NULL,
				  json_pack("{so ss sI sI so}", "path", json_text(file->path), "action",
					    action_names[file->action], "old_size",
					    (json_int_t)file->old_size, "new_size",
					    (json_int_t)file->new_size, "left", json_text(file->left)));
	json_stream_end(json);
}

static void write_tree_text(const struct gpu_report *report, const struct slim_summary *summary)
{
	FILE *stream = report->stream;
	size_t counts[ARRAY_LENGTH(action_names)] = {0};

	if (summary->old_package_size) {
		fputs("  unpacked: ", stream);
		write_sizes(stream, &summary->total);
		fputc('\n', stream);
	}
	vector_for_each (file, &summary->files)
		counts[file->action]++;
	fprintf(stream, "  %zu file%s slimmed, and %zu dropped\n", counts[SLIM_REWRITE],
		plural(counts[SLIM_REWRITE]), counts[SLIM_DROP]);
	vector_for_each (file, &summary->files) {
		if (!file->left)
			continue;
		diagnostic_begin(stream, report->palette, file->path, NULL);
		fprintf(stream, "%s%s%s: ", report->palette->warning,
			file->action == SLIM_COPY ? "copied as it is" : "slimmed in part",
			report->palette->reset);
		text_write(stream, file->left);
		fputc('\n', stream);
	}
}

void gpu_report_slim_tree(struct gpu_report *report, const char *path, const char *output_path,
			  const struct slim_summary *summary)
{
	struct slim_record total = summary->total;

	if (summary->old_package_size) {
		total.old_size = summary->old_package_size;
		total.new_size = summary->new_package_size;
	}
	if (report->is_json) {
		begin_json(report, path, output_path, &total);
		write_tree_json(&report->json, summary);
	} else {
		write_total(report, output_path, &total);
		write_tree_text(report, summary);
	}
}

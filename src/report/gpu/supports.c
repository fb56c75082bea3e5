/* The report of `gpu supports`. */
#include "base/text.h"
#include "report/gpu/parts.h"

enum {
	MISSING_KERNELS_SHOWN = 20,
	UNEVEN_KERNELS_SHOWN = 3,
};

static const char *const flaw_names[] = {
	[GPU_FLAW_EMPTY] = "empty",
	[GPU_FLAW_DAMAGED] = "damaged",
	[GPU_FLAW_STRIPPED] = "stripped",
};

static json_t *gap_record(const struct gpu_file *file, const struct gpu_gap *gap,
			  const struct gpu_kernel_table *table)
{
	json_t *targets = json_array();
	json_t *kernels = json_array();

	vector_for_each (entry, &file->bundles.items[gap->bundle].entries)
		if (!entry->is_host)
			json_array_append_new(targets, json_string(entry->target.name));
	vector_for_each (name, &gap->kernels)
		json_array_append_new(kernels, json_text(table->names.items[*name]));
	return json_pack("{sI so so}", "bundle", (json_int_t)gap->bundle, "targets", targets, "kernels",
			 kernels);
}

static json_t *gap_records(const struct gpu_file *file, const struct gpu_gaps *gaps,
			   const struct gpu_kernel_table *table)
{
	json_t *records = json_array();

	vector_for_each (gap, &gaps->list)
		json_array_append_new(records, gap_record(file, gap, table));
	return records;
}

static json_t *flaw_records(const struct gpu_flaws *flaws, const struct gpu_target *device)
{
	json_t *records = json_array();

	vector_for_each (flaw, &flaws->list)
		if (gpu_flaw_concerns(flaw, device))
			json_array_append_new(records,
					      json_pack("{ss so sI ss? so}", "flaw", flaw_names[flaw->kind],
							"file", json_text(flaw->file), "bundle",
							(json_int_t)flaw->bundle, "target",
							flaw->target.name[0] ? flaw->target.name : NULL,
							"cause", json_text(flaw->cause)));
	return records;
}

static void write_flaws(FILE *stream, const struct gpu_flaws *flaws, const struct gpu_target *device)
{
	vector_for_each (flaw, &flaws->list) {
		if (!gpu_flaw_concerns(flaw, device))
			continue;
		fputs("  ", stream);
		if (flaw->file)
			text_write(stream, flaw->file);
		else
			fprintf(stream, "the code for %s in bundle %zu", flaw->target.name, flaw->bundle);
		fprintf(stream, " is %s%s", flaw_names[flaw->kind], flaw->cause ? ": " : "");
		text_write(stream, flaw->cause ? flaw->cause : "");
		fputc('\n', stream);
	}
}

static void write_result(struct gpu_report *report, const struct gpu_support *support, json_t *missing,
			 json_t *uneven, const struct gpu_flaws *flaws, json_t *lacking)
{
	const char *only_as = gpu_support_is_conditional(support) ? support->needed.name : NULL;

	json_stream_value(&report->json, NULL,
			  json_pack("{ss sb ss? so so so so}", "target", support->device.name, "supported",
				    support->supported, "only_as", only_as, "missing", missing, "uneven",
				    uneven, "flawed", flaw_records(flaws, &support->device), "lacking",
				    lacking));
}

static void write_verdict(const struct gpu_report *report, const char *path,
			  const struct gpu_support *support)
{
	const struct palette *palette = report->palette;

	diagnostic_begin(report->stream, report->palette, path, NULL);
	fprintf(report->stream, "%s%s%s %s", support->supported ? palette->good : palette->error,
		support->supported ? "supports" : "does not support", palette->reset, support->device.name);
	if (gpu_support_is_conditional(support))
		fprintf(report->stream, ", but only as %s", support->needed.name);
}

static void write_kernels(FILE *stream, const struct gpu_gap *gap, struct kernel_names *names, size_t most)
{
	size_t count = gap->kernels.count;

	for (size_t i = 0; i < MIN(count, most); i++)
		fprintf(stream, "    %s\n", kernel_names_shown(names, gap->kernels.items[i]));
	if (count > most)
		fprintf(stream, "    and %zu more, which --format json lists\n", count - most);
}

static void write_missing(FILE *stream, const struct gpu_file *file, const struct gpu_gap *gap,
			  struct kernel_names *names)
{
	fprintf(stream, "  bundle %zu has code only for", gap->bundle);
	vector_for_each (entry, &file->bundles.items[gap->bundle].entries)
		if (!entry->is_host && entry->size)
			fprintf(stream, " %s", entry->target.name);
	fputc('\n', stream);
	write_kernels(stream, gap, names, MISSING_KERNELS_SHOWN);
}

void gpu_report_support(struct gpu_report *report, const char *path, const struct gpu_file *file,
			const struct gpu_support *support, const struct gpu_flaws *flaws,
			struct kernel_names *names)
{
	FILE *stream = report->stream;

	if (report->is_json) {
		write_result(report, support, gap_records(file, &support->missing, names->table),
			     gap_records(file, &support->uneven, names->table), flaws, json_array());
		return;
	}
	write_verdict(report, path, support);
	if (support->missing.list.count)
		fprintf(stream, ": code is missing in %zu of %zu bundle%s", support->missing.list.count,
			file->bundles.count, plural(file->bundles.count));
	fputc('\n', stream);
	write_flaws(stream, flaws, &support->device);
	vector_for_each (gap, &support->missing.list)
		write_missing(stream, file, gap, names);
	vector_for_each (gap, &support->uneven.list) {
		fprintf(stream, "  note: bundle %zu has %zu kernel%s for other targets only\n", gap->bundle,
			gap->kernels.count, plural(gap->kernels.count));
		write_kernels(stream, gap, names, UNEVEN_KERNELS_SHOWN);
	}
}

static json_t *lack_records(const struct gpu_folder_support *support)
{
	json_t *records = json_array();

	vector_for_each (lack, &support->lacks)
		json_array_append_new(records,
				      json_pack("{so so sb}", "kind", json_text(lack->pattern), "example",
						json_text(lack->example), "needed", lack->is_needed));
	return records;
}

static void write_lacks(FILE *stream, const struct gpu_folder_support *support)
{
	size_t optional = 0;

	vector_for_each (lack, &support->lacks) {
		optional += !lack->is_needed;
		if (!lack->is_needed)
			continue;
		fputs("  it lacks a file like ", stream);
		text_write(stream, lack->example);
		fputc('\n', stream);
	}
	if (optional)
		fprintf(stream,
			"  note: %zu kind%s of file for other targets only, which --format json lists\n",
			optional, plural(optional));
}

void gpu_report_folder_support(struct gpu_report *report, const char *path, const struct gpu_folder *folder,
			       const struct gpu_folder_support *support)
{
	const struct gpu_support *verdict = &support->verdict;

	if (report->is_json) {
		write_result(report, verdict, json_array(), json_array(), &folder->flaws,
			     lack_records(support));
		return;
	}
	write_verdict(report, path, verdict);
	fprintf(report->stream, ": %zu of its %zu per-target file%s %s for it\n", support->fitting,
		folder->code_files, plural(folder->code_files), support->fitting == 1 ? "is" : "are");
	write_flaws(report->stream, &folder->flaws, &verdict->device);
	write_lacks(report->stream, support);
}

/* The reports of `gpu list` and `gpu extract`. */
#include "base/text.h"
#include "report/gpu/parts.h"

#include <inttypes.h>

static const char *const container_names[] = {
	[GPU_PLAIN_BUNDLE] = "bundle",
	[GPU_COMPRESSED_BUNDLE] = "compressed-bundle",
	[GPU_OFFLOAD_BINARIES] = "offload-binary",
	[GPU_SECTIONS] = "section",
	[GPU_CODE_OBJECT] = "code-object",
	[GPU_EMBEDDED] = "embedded",
};

static const char *method_name(const struct gpu_bundle *bundle)
{
	return bundle->compression.method == GPU_ZSTD ? "zstd" : "zlib";
}

static json_t *entry_record(size_t bundle, const struct gpu_entry *entry)
{
	return json_pack("{sI so ss? sI}", "bundle", (json_int_t)bundle, "id", json_text(entry->id), "target",
			 entry->is_host ? NULL : entry->target.name, "size", (json_int_t)entry->size);
}

static json_t *listed_record(const struct gpu_file *file, const struct gpu_bundle *bundle,
			     const struct gpu_entry *entry)
{
	json_t *record = entry_record(bundle - file->bundles.items, entry);
	bool is_compressed = bundle->container == GPU_COMPRESSED_BUNDLE;
	uint64_t offset = bundle->stored.data - file->bytes.data + entry->offset;

	json_object_set_new(record, "container", json_string(container_names[bundle->container]));
	json_object_set_new(record, "offset",
			    is_compressed || !entry->size ? json_null() : json_integer((json_int_t)offset));
	if (is_compressed)
		json_object_set_new(record, "compression",
				    json_pack("{si ss sI}", "version", (int)bundle->compression.version,
					      "method", method_name(bundle), "bundle_size",
					      (json_int_t)bundle->stored.size));
	return record;
}

static void write_entry(FILE *stream, size_t number, const struct gpu_bundle *bundle,
			const struct gpu_entry *entry)
{
	fprintf(stream, "  %6zu  %-14s  %-16s  %10" PRIu64 "  ", number,
		bundle->container == GPU_COMPRESSED_BUNDLE ? method_name(bundle)
							   : container_names[bundle->container],
		entry->is_host ? "-" : entry->target.name, entry->size);
	text_write(stream, entry->id);
	fputc('\n', stream);
}

static void write_entries(struct gpu_report *report, const struct gpu_file *file,
			  const struct gpu_targets *devices)
{
	vector_for_each (bundle, &file->bundles) {
		vector_for_each (entry, &bundle->entries) {
			if (devices->list.count && !gpu_entry_selected(entry, devices))
				continue;
			if (report->is_json)
				json_stream_value(&report->json, NULL, listed_record(file, bundle, entry));
			else
				write_entry(report->stream, bundle - file->bundles.items, bundle, entry);
		}
	}
}

static void write_total(FILE *stream, const struct gpu_file *file, const struct gpu_target *target)
{
	uint64_t bytes = 0;
	size_t count = 0;

	vector_for_each (bundle, &file->bundles) {
		vector_for_each (entry, &bundle->entries) {
			if (strcmp(entry->target.name, target->name) == 0) {
				bytes += entry->size;
				count++;
			}
		}
	}
	fprintf(stream, "  %s: ", target->name);
	write_size(stream, bytes);
	fprintf(stream, " in %zu code object%s\n", count, plural(count));
}

void gpu_report_list(struct gpu_report *report, const char *path, const struct gpu_file *file,
		     const struct gpu_targets *devices, bool totals_only)
{
	FILE *stream = report->stream;

	if (report->is_json) {
		write_entries(report, file, devices);
		return;
	}
	diagnostic_begin(report->stream, report->palette, path, NULL);
	write_size(stream, file->bytes.size);
	fprintf(stream, ", %zu bundle%s, %zu target%s\n", file->bundles.count, plural(file->bundles.count),
		file->targets.list.count, plural(file->targets.list.count));
	if (!totals_only) {
		fprintf(stream, "%s  %6s  %-14s  %-16s  %10s  ID%s\n", report->palette->dim, "BUNDLE",
			"STORED AS", "TARGET", "SIZE", report->palette->reset);
		write_entries(report, file, devices);
	}
	vector_for_each (target, &file->targets.list)
		if (gpu_targets_select(devices, target))
			write_total(stream, file, target);
}

void gpu_report_extracted(struct gpu_report *report, const struct gpu_code *code, const char *output_path)
{
	if (report->is_json) {
		json_t *record = entry_record(code->bundle, code->entry);

		json_object_set_new(record, "output", json_text(output_path));
		json_stream_value(&report->json, NULL, record);
	} else {
		text_write(report->stream, output_path);
		fputc('\n', report->stream);
	}
}

/* Uses a saved report as a baseline for itself, and writes it in every format as `merge` does. */
#include "target.h"

#include "report/audit/baseline.h"
#include "report/audit/saved.h"

static void write_report(const struct saved_report *saved, struct baseline *baseline,
			 const struct report_writer *writer)
{
	struct report report = {.palette = palette_get(false), .show_all = true};
	char *text = NULL;
	size_t length;

	report.stream = open_memstream(&text, &length);
	writer->begin(&report);
	vector_for_each (entry, &saved->entries) {
		CLEANUP(record_deinit) struct file_record file = {0};

		saved_read(entry, &file);
		baseline_apply(baseline, &file, true);
		writer->file(&report, &file);
	}
	writer->end(&report);
	fclose(report.stream);
	free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct report_writer *const writers[] = {&text_writer, &json_writer, &sarif_writer,
							      &code_scanning_writer, &html_writer};
	CLEANUP(saved_close) struct saved_report saved = {0};
	CLEANUP(baseline_deinit) struct baseline baseline = {0};
	struct span text = {data, size};
	struct error error;

	if (saved_open(&saved, text, &error) && baseline_load(&baseline, &saved, false, &error))
		write_report(&saved, &baseline, writers[size % ARRAY_LENGTH(writers)]);
	return 0;
}

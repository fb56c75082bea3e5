#include "report/file_list.h"
#include "report/gpu/parts.h"

#include <inttypes.h>

void write_size(FILE *stream, uint64_t bytes)
{
	if (bytes >= 1000000)
		fprintf(stream, "%.1f MB", (double)bytes / 1e6);
	else
		fprintf(stream, "%.1f kB", (double)bytes / 1e3);
}

void gpu_report_begin_files(struct gpu_report *report)
{
	if (report->is_json)
		file_list_begin(&report->json, report->stream);
}

void gpu_report_begin_file(struct gpu_report *report, const char *path, const char *array)
{
	if (report->is_json)
		file_list_begin_file(&report->json, path, array);
}

void gpu_report_end_file(struct gpu_report *report, const char *failure)
{
	if (report->is_json)
		file_list_end_file(&report->json, failure);
}

void gpu_report_end_files(struct gpu_report *report, size_t skipped)
{
	if (report->is_json) {
		file_list_end(&report->json, skipped);
	} else if (skipped) {
		fprintf(report->stream, "%s%zu file%s without GPU code skipped%s\n", report->palette->dim,
			skipped, plural(skipped), report->palette->reset);
	}
}

/* The reports of the gpu commands, as text or JSON. Each is written as its results come. */
#pragma once

#include "gpu/diff.h"
#include "gpu/folder.h"
#include "gpu/listing.h"
#include "input/debug.h"
#include "report/gpu/names.h"
#include "report/json.h"
#include "report/terminal.h"
#include "rewrite/slim/summary.h"

struct gpu_report {
	FILE *stream;
	const struct palette *palette;
	bool is_json;
	struct json_stream json;
};

/* A report on several files. Each is begun, with the name of its array in JSON, and ended. */
void gpu_report_begin_files(struct gpu_report *report);
void gpu_report_begin_file(struct gpu_report *report, const char *path, const char *array);
/* `failure` is NULL, or says why the file's results are missing or incomplete. */
void gpu_report_end_file(struct gpu_report *report, const char *failure);
void gpu_report_end_files(struct gpu_report *report, size_t skipped);

void gpu_report_list(struct gpu_report *report, const char *path, const struct gpu_file *file,
		     const struct gpu_targets *devices, bool totals_only);
void gpu_report_extracted(struct gpu_report *report, const struct gpu_code *code, const char *output_path);
/* `totals` are of the table before any row was left out. */
void gpu_report_kernels(struct gpu_report *report, const char *path, struct kernel_names *names,
			const struct gpu_code_totals *totals, bool with_functions);
void gpu_report_support(struct gpu_report *report, const char *path, const struct gpu_file *file,
			const struct gpu_support *support, const struct gpu_flaws *flaws,
			struct kernel_names *names);
/* The answer for a folder that holds a file for each target. */
void gpu_report_folder_support(struct gpu_report *report, const char *path, const struct gpu_folder *folder,
			       const struct gpu_folder_support *support);
/* A code object whose functions are being shown. */
struct gpu_shown_object {
	const char *path;
	const struct gpu_code *code;
	const struct gpu_functions *functions;
	struct debug_data *debug; /* NULL if it has no source lines */
};

void gpu_report_function(struct gpu_report *report, const struct gpu_shown_object *object,
			 const struct gpu_function *function, const struct gpu_listing *instructions);

/* These are whole reports. */
void gpu_report_diff(struct gpu_report *report, const char *old_path, const char *new_path,
		     const struct gpu_diff *diff, struct kernel_names *names);
void gpu_report_slim(struct gpu_report *report, const char *path, const char *output_path,
		     const struct slim *slim);
void gpu_report_slim_tree(struct gpu_report *report, const char *path, const char *output_path,
			  const struct slim_summary *summary);

/* As in the JSON and in --only. */
const char *gpu_change_name(enum gpu_change_kind kind);

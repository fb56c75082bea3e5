/* What the gpu commands share: the loop over the files that the operands hold. */
#pragma once

#include "cli/gpu/selection.h"
#include "cli/output.h"
#include "input/walk.h"
#include "report/gpu/report.h"

extern const struct command gpu_list_command, gpu_extract_command, gpu_kernels_command, gpu_disasm_command,
	gpu_supports_command, gpu_diff_command, gpu_slim_command;

struct gpu_run {
	const struct invocation *invocation;
	struct gpu_targets devices; /* from --arch */
	struct kernel_filter kernel_filter;
	struct output output;
	struct gpu_report report;
	enum exit_code code;
	size_t skipped; /* files without GPU code */

	/* Set by the command. */
	const char *array;     /* the name of each file's results in JSON; NULL if files are not reported */
	bool visits_all_files; /* also those with no code for `devices` */
	/* May take a file before it gets a place in the report. */
	bool (*claim)(struct gpu_run *run, const struct walk_item *item, const struct gpu_file *file);
	/* Sees each item in which no GPU code was found. `failure` is NULL unless it could not be read. */
	void (*observe)(struct gpu_run *run, const struct walk_item *item, const char *failure);
	void *context;
};

/* Reports on one file that holds GPU code, or says why it cannot. */
typedef bool gpu_file_handler(struct gpu_run *run, const struct walk_item *item, const struct gpu_file *file,
			      struct error *error);

/*
 * Reads --arch, and opens the report: at `report_path`, or on standard output for NULL. On failure
 * it says why, and there is nothing to finish.
 */
bool gpu_run_start(struct gpu_run *run, const struct invocation *invocation, const char *report_path);
/* Puts the report in place, and gives the exit code. */
enum exit_code gpu_run_finish(struct gpu_run *run);

/* Calls `handle` for each file under `paths` that has code for the devices. Failures set `code`. */
void gpu_run_walk(struct gpu_run *run, char *const *paths, size_t count, gpu_file_handler *handle);
/* The whole report on the operands, for a command that has set `array`. */
void gpu_run_report_files(struct gpu_run *run, gpu_file_handler *handle);

/* Fails the run if a --kernel has matched nothing, and nothing else went wrong. */
void gpu_run_check_kernel_names(struct gpu_run *run);

/*
 * For `count` entries of a file that hold no machine code. Fails if the file has no other, or if
 * `must_be_complete`; else it only warns.
 */
bool gpu_run_check_unreadable(const struct gpu_run *run, const char *path, const struct gpu_file *file,
			      size_t count, bool must_be_complete, struct error *error);

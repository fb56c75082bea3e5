#include "cli/gpu/run.h"

static const struct option_spec option_only = {
	.name = "only",
	.argument = "LIST",
	.help = "show, and fail on, only these of removed,worse,better,changed,added",
};

static bool add_kind(const struct invocation *invocation, const char *word, void *context)
{
	bool *counts = context;

	for (enum gpu_change_kind kind = 0; kind < GPU_CHANGE_KINDS; kind++) {
		if (strcasecmp(word, gpu_change_name(kind)) == 0) {
			counts[kind] = true;
			return true;
		}
	}
	cli_usage_error(invocation->command,
			"--only takes removed, worse, better, changed and added, not '%s'", word);
	return false;
}

/* Sets a flag for each kind of change that counts. */
static bool parse_kinds(const struct invocation *invocation, bool counts[GPU_CHANGE_KINDS])
{
	for (enum gpu_change_kind kind = 0; kind < GPU_CHANGE_KINDS; kind++)
		counts[kind] = !invocation_has(invocation, &option_only);
	return gpu_read_lists(invocation, &option_only, add_kind, counts);
}

static bool read_file(struct gpu_run *run, const struct walk_item *item, const struct gpu_file *file,
		      struct error *error)
{
	struct gpu_kernel_table *table = run->context;

	table->unreadable = 0;
	return gpu_kernels_read(table, file, &run->devices, error) &&
	       gpu_run_check_unreadable(run, item->path, file, table->unreadable, false, error);
}

/* Adds the kernels under one operand, and gives the number in the table. */
static size_t read_side(struct gpu_run *run, size_t operand)
{
	struct gpu_kernel_table *table = run->context;

	gpu_run_walk(run, &run->invocation->operands[operand], 1, read_file);
	kernel_filter_apply(&run->kernel_filter, table);
	return table->kernels.count;
}

static void report_changes(struct gpu_run *run, size_t old_count, const bool counts[GPU_CHANGE_KINDS])
{
	struct gpu_kernel_table *table = run->context;
	CLEANUP(kernel_names_deinit) struct kernel_names names = {.table = table};
	char **paths = run->invocation->operands;
	struct gpu_diff diff;
	size_t kept = 0;

	gpu_diff_compute(&diff, table, old_count);
	vector_for_each (change, &diff.changes)
		if (counts[change->kind])
			diff.changes.items[kept++] = *change;
	diff.changes.count = kept;
	gpu_report_diff(&run->report, paths[0], paths[1], &diff, &names);
	/* With kernels on one side only, the changes say all that there is to say. */
	if (table->kernels.count)
		run->code = kept ? EXIT_FINDINGS : EXIT_CLEAN;
	gpu_diff_deinit(&diff);
}

static enum exit_code run_diff(const struct invocation *invocation)
{
	CLEANUP(gpu_kernels_deinit) struct gpu_kernel_table table = {.depth = GPU_READ_FINGERPRINTS};
	bool counts[GPU_CHANGE_KINDS];
	struct gpu_run run;

	if (!parse_kinds(invocation, counts) || !gpu_run_start(&run, invocation, invocation->output_path))
		return EXIT_TROUBLE;
	run.context = &table;

	size_t old_count = read_side(&run, 0);

	read_side(&run, 1);
	gpu_run_check_kernel_names(&run);
	/* Half a table would show kernels as added or removed that are not. */
	if (run.code == EXIT_TROUBLE)
		output_discard(&run.output);
	else
		report_changes(&run, old_count, counts);
	return gpu_run_finish(&run);
}

const struct command gpu_diff_command = {
	.name = "gpu diff",
	.operands = "OLD NEW",
	.summary = "show the kernels that were added, removed or changed, or got worse",
	.details = "Worse means a lower occupancy, more spills or more scratch.\n"
		   "Changed means other registers, LDS or instructions, also in the functions that it calls.",
	.min_operands = 2,
	.max_operands = 2,
	.last_format = FORMAT_JSON,
	.options = (const struct option_spec *const[]){&option_arch, &option_kernel, &option_functions,
						       &option_only, &option_output, NULL},
	.run = run_diff,
};

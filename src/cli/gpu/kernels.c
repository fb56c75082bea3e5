#include "cli/gpu/run.h"

enum {
	LARGEST_WORKGROUP = 1024
};

static const struct option_spec option_sort = {
	.name = "sort",
	.argument = "KEY",
	.help = "worst first by vgprs, agprs, sgprs, lds, scratch, spills, occupancy or size; or by name",
};
static const struct option_spec option_spilling = {.name = "spilling",
						   .help = "only the kernels that spill registers"};
static const struct option_spec option_fail_on_spill = {.name = "fail-on-spill",
							.help = "exit with 1 if a kernel spills registers"};
static const struct option_spec option_workgroup_size = {
	.name = "workgroup-size",
	.argument = "N",
	.help = "the occupancy for workgroups of N threads (default: the best case)",
};

enum sort_key {
	SORT_VGPRS,
	SORT_AGPRS,
	SORT_SGPRS,
	SORT_LDS,
	SORT_SCRATCH,
	SORT_SPILLS,
	SORT_OCCUPANCY,
	SORT_SIZE,
	SORT_NAME,
	SORT_NONE,
};

struct settings {
	enum sort_key sort_key;
	uint64_t workgroup_size;
};

struct sorting {
	enum sort_key key;
	struct kernel_names *names;
};

static bool parse_sort_key(const struct invocation *invocation, enum sort_key *key)
{
	static const char *const names[] = {"vgprs",  "agprs",     "sgprs", "lds", "scratch",
					    "spills", "occupancy", "size",  "name"};
	const char *given = invocation_value(invocation, &option_sort);

	for (*key = 0; *key < SORT_NONE; ++*key)
		if (given && strcasecmp(given, names[*key]) == 0)
			return true;
	if (given)
		cli_usage_error(invocation->command,
				"cannot sort by '%s'; --sort takes vgprs, agprs, sgprs, lds, scratch, "
				"spills, occupancy, size or name",
				given);
	return !given;
}

static uint64_t badness(const struct gpu_kernel *kernel, enum sort_key key)
{
	const uint64_t values[SORT_NONE] = {
		[SORT_VGPRS] = kernel->vgprs,
		[SORT_AGPRS] = kernel->agprs,
		[SORT_SGPRS] = kernel->sgprs,
		[SORT_LDS] = kernel->lds,
		[SORT_SCRATCH] = kernel->scratch,
		[SORT_SPILLS] = (uint64_t)kernel->vgpr_spills + kernel->sgpr_spills,
		[SORT_OCCUPANCY] = UINT32_MAX - kernel->occupancy,
		[SORT_SIZE] = kernel->code_size,
	};

	return values[key];
}

static int compare_kernels(const void *left_item, const void *right_item, void *context)
{
	const struct sorting *sorting = context;
	const struct gpu_kernel *left = left_item;
	const struct gpu_kernel *right = right_item;
	int order = compare_u64(badness(right, sorting->key), badness(left, sorting->key));

	if (order == 0 && left->name != right->name)
		order = strcmp(kernel_names_shown(sorting->names, left->name),
			       kernel_names_shown(sorting->names, right->name));
	if (order == 0)
		order = compare_u64(left->bundle, right->bundle);
	return order ? order : compare_u64(left->target, right->target);
}

static void keep_spilling(struct gpu_kernel_table *table)
{
	size_t kept = 0;

	vector_for_each (kernel, &table->kernels)
		if (gpu_kernel_spills(kernel))
			table->kernels.items[kept++] = *kernel;
	table->kernels.count = kept;
}

static bool report_file(struct gpu_run *run, const struct walk_item *item, const struct gpu_file *file,
			struct error *error)
{
	struct settings *settings = run->context;
	CLEANUP(gpu_kernels_deinit)
	struct gpu_kernel_table table = {.workgroup_size = settings->workgroup_size, .depth = GPU_READ_SIZES};
	CLEANUP(kernel_names_deinit) struct kernel_names names = {.table = &table};
	bool fails_on_spill = invocation_has(run->invocation, &option_fail_on_spill);

	if (!gpu_kernels_read(&table, file, &run->devices, error))
		return false;

	struct gpu_code_totals totals = gpu_kernels_totals(&table);

	kernel_filter_apply(&run->kernel_filter, &table);
	if (invocation_has(run->invocation, &option_spilling))
		keep_spilling(&table);
	if (settings->sort_key != SORT_NONE && table.kernels.count)
		qsort_r(table.kernels.items, table.kernels.count, sizeof(struct gpu_kernel), compare_kernels,
			&(struct sorting){settings->sort_key, &names});
	if (table.kernels.count || !table.unreadable)
		gpu_report_kernels(&run->report, item->path, &names, &totals,
				   invocation_has(run->invocation, &option_functions));

	vector_for_each (kernel, &table.kernels)
		if (fails_on_spill && gpu_kernel_spills(kernel))
			run->code = exit_worst(run->code, EXIT_FINDINGS);
	/* Code that could not be read is never called free of spills. */
	return gpu_run_check_unreadable(run, item->path, file, table.unreadable, fails_on_spill, error);
}

static enum exit_code run_kernels(const struct invocation *invocation)
{
	struct settings settings = {0};
	struct gpu_run run;

	if (!parse_sort_key(invocation, &settings.sort_key) ||
	    !invocation_number(invocation, &option_workgroup_size, 1, LARGEST_WORKGROUP,
			       &settings.workgroup_size) ||
	    !gpu_run_start(&run, invocation, invocation->output_path))
		return EXIT_TROUBLE;
	run.array = "kernels";
	run.context = &settings;
	gpu_run_report_files(&run, report_file);
	gpu_run_check_kernel_names(&run);
	return gpu_run_finish(&run);
}

const struct command gpu_kernels_command = {
	.name = "gpu kernels",
	.operands = "PATH...",
	.summary = "show each kernel's registers, LDS, scratch, spills, occupancy and size",
	.details = "VGPRS is what the metadata states, AGPRs included, and ALLOC what the hardware is told "
		   "to allocate.\n"
		   "WAVES is the occupancy in waves per SIMD, and LIMIT what keeps it from being higher.\n"
		   "CODE is in bytes, without the functions that the kernel calls.",
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.last_format = FORMAT_JSON,
	.options = (const struct option_spec *const[]){&option_arch, &option_kernel, &option_functions,
						       &option_spilling, &option_sort, &option_workgroup_size,
						       &option_fail_on_spill, &option_output, NULL},
	.run = run_kernels,
};

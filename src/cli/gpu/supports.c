#include "cli/gpu/run.h"
#include "gpu/file_name.h"

#include <unistd.h>

struct folders {
	struct text_index paths;
	VECTOR(struct gpu_folder) list; /* by the number of the path */
};

static const char *last_part(const char *path, const char *end)
{
	while (end > path && !strchr("/!", end[-1]))
		end--;
	return end;
}

/* A file's name within its folder. Folders that are each named for a target count as one. */
static const char *name_in_folder(const char *path)
{
	const char *name = last_part(path, path + strlen(path));

	if (name == path || name[-1] != '/')
		return name;

	const char *parent = last_part(path, name - 1);
	AUTO_FREE char *parent_name = memory_format("%.*s", (int)(name - 1 - parent), parent);

	return gpu_name_is_target(parent_name) ? parent : name;
}

static struct gpu_folder *folder_of(struct gpu_run *run, const char *path)
{
	struct folders *folders = run->context;
	int length = (int)(name_in_folder(path) - path);
	AUTO_FREE char *shown = length ? memory_format("%.*s", length, path) : memory_string("./");
	size_t number = text_index_add(&folders->paths, shown);

	if (number == folders->list.count)
		vector_push(&folders->list, (struct gpu_folder){0});
	return &folders->list.items[number];
}

static bool claim_for_folder(struct gpu_run *run, const struct walk_item *item, const struct gpu_file *file)
{
	const char *name = name_in_folder(item->path);

	if (item->named)
		return false;
	if (gpu_folder_takes_code(name, file)) {
		gpu_folder_add_code(folder_of(run, item->path), name, file, &run->devices);
		return true;
	}
	/* It gets a verdict of its own, but the folder does not lack it. */
	if (gpu_folder_takes_other(name))
		gpu_folder_add_other(folder_of(run, item->path), name, GPU_HOLDS_LINK, "");
	return false;
}

static bool is_link(const struct walk_item *item)
{
	return item->kind == WALK_SKIPPED &&
	       (strstr(item->message, " link") || strstr(item->message, "same file"));
}

static void add_to_folder(struct gpu_run *run, const struct walk_item *item, const char *failure)
{
	const char *name = name_in_folder(item->path);
	const char *description = item->message ? item->message : "a file for a CPU";
	enum gpu_content content = GPU_HOLDS_DATA;

	if (!gpu_folder_takes_other(name))
		return;
	if (is_link(item) && !item->member && access(item->path, F_OK) != 0)
		failure = "it is a link that leads nowhere";
	else if (is_link(item))
		content = GPU_HOLDS_LINK;
	else if (strcmp(description, "empty") == 0)
		content = GPU_HOLDS_NOTHING;

	AUTO_FREE char *instead = memory_format("it holds no GPU code: %s", description);

	gpu_folder_add_other(folder_of(run, item->path), name, content, failure ? failure : instead);
}

static void note_verdict(struct gpu_run *run, const struct gpu_support *support)
{
	if (!support->supported)
		run->code = exit_worst(run->code, EXIT_FINDINGS);
}

static void report_folder(struct gpu_run *run, const char *path, const struct gpu_folder *folder)
{
	gpu_report_begin_file(&run->report, path, run->array);
	vector_for_each (device, &run->devices.list) {
		struct gpu_folder_support support;

		gpu_folder_check(&support, folder, device);
		gpu_report_folder_support(&run->report, path, folder, &support);
		note_verdict(run, &support.verdict);
		gpu_folder_support_deinit(&support);
	}
	gpu_report_end_file(&run->report, NULL);
}

static bool check_file(struct gpu_run *run, const struct walk_item *item, const struct gpu_file *file,
		       struct error *error)
{
	CLEANUP(gpu_kernels_deinit) struct gpu_kernel_table table = {0};
	CLEANUP(kernel_names_deinit) struct kernel_names names = {.table = &table};
	CLEANUP(gpu_flaws_deinit) struct gpu_flaws flaws = {0};

	if (!gpu_kernels_read(&table, file, &(struct gpu_targets){0}, error) ||
	    !gpu_flaws_find(&flaws, file, &run->devices, error))
		return false;
	vector_for_each (device, &run->devices.list) {
		struct gpu_support support;

		gpu_support_check(&support, file, &table, device);
		support.supported &= !gpu_flaws_concern(&flaws, device);
		gpu_report_support(&run->report, item->path, file, &support, &flaws, &names);
		note_verdict(run, &support);
		gpu_support_deinit(&support);
	}
	return true;
}

static enum exit_code run_supports(const struct invocation *invocation)
{
	struct folders folders = {0};
	struct gpu_run run;

	if (!invocation_has(invocation, &option_arch))
		return cli_usage_error(invocation->command, "--arch TARGET is needed: the GPU to ask about");
	if (!gpu_run_start(&run, invocation, invocation->output_path))
		return EXIT_TROUBLE;
	run.array = "targets";
	run.visits_all_files = true;
	run.claim = claim_for_folder;
	run.observe = add_to_folder;
	run.context = &folders;

	gpu_report_begin_files(&run.report);
	gpu_run_walk(&run, invocation->operands, invocation->operand_count, check_file);
	for (size_t i = 0; i < folders.list.count; i++) {
		if (gpu_folder_finish(&folders.list.items[i]))
			report_folder(&run, folders.paths.texts.items[i], &folders.list.items[i]);
		gpu_folder_deinit(&folders.list.items[i]);
	}
	gpu_report_end_files(&run.report, run.skipped);

	vector_deinit(&folders.list);
	text_index_deinit(&folders.paths);
	return gpu_run_finish(&run);
}

const struct command gpu_supports_command = {
	.name = "gpu supports",
	.operands = "PATH... --arch TARGET",
	.summary = "tell whether files have all their code for a GPU, and what is missing",
	.details = "Code that is empty, damaged or stripped counts as missing.",
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.last_format = FORMAT_JSON,
	.options = (const struct option_spec *const[]){&option_arch, &option_output, NULL},
	.run = run_supports,
};

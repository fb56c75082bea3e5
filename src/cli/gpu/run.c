#include "cli/gpu/run.h"

#include "base/memory.h"
#include "cli/directories.h"

/* The state of one walk. */
struct visit {
	struct gpu_run *run;
	gpu_file_handler *handle;
	size_t found;    /* files with GPU code */
	size_t selected; /* those with code for the devices */
	size_t failed;

	/* An archive or package among the operands, for as long as it has shown no GPU code. */
	char *empty_archive;
	uint64_t ordinal;
};

bool gpu_run_start(struct gpu_run *run, const struct invocation *invocation, const char *report_path)
{
	*run = (struct gpu_run){.invocation = invocation, .kernel_filter.invocation = invocation};
	if (!gpu_read_devices(invocation, &run->devices) ||
	    !output_open_report_at(&run->output, invocation, report_path)) {
		vector_deinit(&run->devices.list);
		return false;
	}
	run->report = (struct gpu_report){
		.stream = run->output.stream,
		.palette = palette_get(invocation->colored),
		.is_json = invocation->format == FORMAT_JSON,
	};
	return true;
}

enum exit_code gpu_run_finish(struct gpu_run *run)
{
	vector_deinit(&run->devices.list);
	kernel_filter_deinit(&run->kernel_filter);
	return output_commit(&run->output, run->code);
}

static void begin_file(struct visit *visit, const char *path)
{
	if (visit->run->array)
		gpu_report_begin_file(&visit->run->report, path, visit->run->array);
}

static void end_file(struct visit *visit, const char *path, const char *failure)
{
	if (visit->run->array)
		gpu_report_end_file(&visit->run->report, failure);
	if (failure) {
		visit->run->code = cli_fail("%s: %s", path, failure);
		visit->failed++;
	}
}

static void fail_file(struct visit *visit, const char *path, const char *failure)
{
	begin_file(visit, path);
	end_file(visit, path, failure);
}

static void observe(struct visit *visit, const struct walk_item *item, const char *failure)
{
	if (visit->run->observe && !item->named)
		visit->run->observe(visit->run, item, failure);
}

static void visit_file(struct visit *visit, const struct walk_item *item, const struct gpu_file *file)
{
	struct gpu_run *run = visit->run;
	struct error error;

	if (file->targets.list.count == 0) {
		observe(visit, item, NULL);
		if (item->named)
			fail_file(visit, item->path,
				  file->has_host ? "a host file with no HIP or OpenMP device code"
						 : "its bundles hold no device code");
		else
			run->skipped++;
		return;
	}
	visit->found++;
	if (!run->visits_all_files && gpu_file_count_selected(file, &run->devices) == 0)
		return;
	visit->selected++;
	if (run->claim && run->claim(run, item, file))
		return;
	begin_file(visit, item->path);
	end_file(visit, item->path, visit->handle(run, item, file, &error) ? NULL : error.message);
}

static void visit_item(struct visit *visit, const struct walk_item *item)
{
	CLEANUP(gpu_file_close) struct gpu_file file = {0};
	struct error error;

	if (item->kind == WALK_SKIPPED) {
		observe(visit, item, NULL);
		visit->run->skipped++;
	} else if (item->kind == WALK_ERROR) {
		observe(visit, item, item->message);
		fail_file(visit, item->path, item->message);
	} else if (!gpu_file_open(&file, item->bytes, &error)) {
		observe(visit, item, error.message);
		fail_file(visit, item->path, error.message);
	} else {
		file.is_mapped = item->mapping.bytes.data != NULL;
		visit_file(visit, item, &file);
	}
}

static void forget_archive(struct visit *visit)
{
	memory_free(visit->empty_archive);
	visit->empty_archive = NULL;
}

static void end_archive(struct visit *visit)
{
	if (visit->empty_archive)
		fail_file(visit, visit->empty_archive, "none of its members holds GPU code");
	forget_archive(visit);
}

void gpu_run_walk(struct gpu_run *run, char *const *paths, size_t count, gpu_file_handler *handle)
{
	struct walk *walk =
		walk_create(paths, count, &(struct walk_options){.wanted = gpu_file_is_candidate});
	struct visit visit = {.run = run, .handle = handle, .ordinal = UINT64_MAX};
	string_list barren = {0};

	directories_find(paths, count, &barren);
	for (struct walk_item item; walk_next(walk, &item); walk_item_deinit(&item)) {
		if (item.ordinal != visit.ordinal) {
			end_archive(&visit);
			visit.ordinal = item.ordinal;
			if (item.from_operand && item.member)
				visit.empty_archive =
					memory_format("%.*s", (int)item.disk_path_length, item.path);
		}

		size_t before = visit.found + visit.failed;

		visit_item(&visit, &item);
		if (visit.found + visit.failed != before) {
			forget_archive(&visit);
			directories_drop_holders(&barren, item.path);
		}
	}
	end_archive(&visit);
	walk_destroy(walk);
	if (visit.found + visit.failed != 0)
		vector_for_each (directory, &barren)
			fail_file(&visit, *directory, "no file holds GPU code");
	vector_deinit(&barren);

	if (visit.found + visit.failed == 0) {
		run->code = cli_fail("%s%s: no file holds GPU code", paths[0],
				     count > 1 ? " and the others" : "");
	} else if (visit.found && visit.selected == 0) {
		cli_warn("%s%s: no code for the chosen target%s; 'elfvet gpu list' shows what there is",
			 paths[0], count > 1 ? " and the others" : "", plural(run->devices.list.count));
		run->code = exit_worst(run->code, EXIT_FINDINGS);
	}
}

void gpu_run_report_files(struct gpu_run *run, gpu_file_handler *handle)
{
	gpu_report_begin_files(&run->report);
	gpu_run_walk(run, run->invocation->operands, run->invocation->operand_count, handle);
	gpu_report_end_files(&run->report, run->skipped);
}

void gpu_run_check_kernel_names(struct gpu_run *run)
{
	enum kernel_match nearest;
	const char *pattern = kernel_filter_unmatched(&run->kernel_filter, &nearest);
	const char *scope = run->devices.list.count ? " for the chosen targets" : "";

	if (!pattern || run->code != EXIT_CLEAN)
		return;
	if (nearest == MATCHES_FUNCTION)
		run->code = cli_fail("no kernel%s is named '%s', but a device function is; add --functions",
				     scope, pattern);
	else if (nearest == MATCHES_PART)
		run->code = cli_fail("no kernel%s is named '%s'; '*%s*' would match a part of a name", scope,
				     pattern, pattern);
	else
		run->code = cli_fail("no kernel%s is named '%s'; 'elfvet gpu kernels' lists the names", scope,
				     pattern);
}

bool gpu_run_check_unreadable(const struct gpu_run *run, const char *path, const struct gpu_file *file,
			      size_t count, bool must_be_complete, struct error *error)
{
	if (count == 0)
		return true;
	error_set(error,
		  "%zu of its entries hold no AMDGPU machine code, but LLVM bitcode, SPIR-V or the like",
		  count);
	if (must_be_complete || count == gpu_file_count_selected(file, &run->devices))
		return false;
	cli_warn("%s: %s", path, error->message);
	return true;
}

#include "cli/directories.h"
#include "cli/gpu/slim_tree.h"
#include "input/identify.h"
#include "rewrite/repack/repack.h"

static enum exit_code slim_file(struct gpu_run *run, const char *path, const char *output_path,
				const struct mapping *mapping)
{
	CLEANUP(gpu_file_close) struct gpu_file file = {0};
	CLEANUP(slim_deinit) struct slim slim = {0};
	struct output output;
	struct error error;

	if (!gpu_file_is_candidate(mapping->bytes))
		return cli_fail("%s: not a linked ELF file, a bundle or a package: %s", path,
				identify(mapping->bytes).description);
	if (!gpu_file_open(&file, mapping->bytes, &error))
		return cli_fail("%s: %s", path, error.message);
	if (file.targets.list.count == 0)
		return cli_fail("%s: holds no HIP device code", path);
	file.is_mapped = true;
	if (!slim_plan(&slim, &file, &run->devices, &error))
		return cli_fail("%s: %s", path, error.message);
	if (!output_open(&output, run->invocation, output_path, mapping->mode))
		return EXIT_TROUBLE;
	slim_write(&slim, output.stream);
	if (output_commit(&output, EXIT_CLEAN) != EXIT_CLEAN)
		return EXIT_TROUBLE;

	gpu_slim_warn(run, path, output_path, &slim);
	if (slim.size == file.bytes.size)
		cli_warn("%s: the copy is no smaller, since less than a page was freed", path);
	if (slim.keeps_others)
		cli_warn("%s: " SLIM_EMBEDDED_STAYS, path);
	gpu_report_slim(&run->report, path, output_path, &slim);
	return EXIT_CLEAN;
}

static enum exit_code run_slim(const struct invocation *invocation)
{
	const char *path = invocation->operands[0];
	const char *output_path = invocation_value(invocation, &option_output_file);
	CLEANUP(mapping_close) struct mapping mapping = {0};
	bool is_folder = is_directory(path);
	struct gpu_run run;
	struct error error;

	if (!invocation_has(invocation, &option_arch))
		return cli_usage_error(invocation->command,
				       "--arch TARGET is needed: the GPU whose code stays");
	if (!is_folder && !mapping_open(&mapping, path, &error))
		return cli_fail("%s: %s", path, error.message);
	if (!gpu_run_start(&run, invocation, NULL))
		return EXIT_TROUBLE;
	if (is_folder || repack_is_archive(mapping.bytes))
		run.code = gpu_slim_tree(&run, output_path, is_folder ? NULL : &mapping);
	else
		run.code = slim_file(&run, path, output_path, &mapping);
	return gpu_run_finish(&run);
}

const struct command gpu_slim_command = {
	.name = "gpu slim",
	.operands = "FILE|DIR|PACKAGE --arch TARGET -o OUT",
	.summary = "copy a library or a package with the GPU code for the chosen targets only",
	.details = "In a directory or a package, files of code for other targets are dropped, and the rest "
		   "is copied.\n"
		   "Host code and data keep their addresses. Slimmed libraries have not been run on a real "
		   "GPU.",
	.min_operands = 1,
	.max_operands = 1,
	.last_format = FORMAT_JSON,
	.options = (const struct option_spec *const[]){&option_arch, &option_output_file, NULL},
	.run = run_slim,
};

#include "report/optimize/optimize.h"

#include "cli/elf_file.h"
#include "cli/optimize/debug_output.h"
#include "cli/optimize/profiles.h"
#include "cli/optimize/skip.h"
#include "cli/output.h"

struct inputs {
	struct elf_file file;
	struct binary binary;
	struct symbols symbols;
	struct profile profile;
	struct addresses skipped;
};

static void inputs_deinit(struct inputs *inputs)
{
	vector_deinit(&inputs->skipped.list);
	profile_deinit(&inputs->profile);
	symbols_deinit(&inputs->symbols);
	binary_close(&inputs->binary);
	elf_file_close(&inputs->file);
}

static bool open_binary(struct inputs *inputs, struct error *error)
{
	if (!binary_open(&inputs->binary, &inputs->file.image, error))
		return false;
	symbols_load(&inputs->symbols, &inputs->file.image);
	return optimize_check_file(&inputs->binary, &inputs->symbols, error);
}

static enum exit_code rewrite(const struct invocation *invocation, const struct inputs *inputs)
{
	CLEANUP(buffer_deinit) struct buffer result = {0};
	CLEANUP(optimize_summary_deinit) struct optimize_summary summary = {0};
	CLEANUP(verification_deinit) struct verification verification = {0};
	CLEANUP(debug_output_deinit) struct debug_output debug = {0};
	struct optimize_request request = {&inputs->binary, &inputs->symbols, &inputs->profile,
					   inputs->skipped.list.items, inputs->skipped.list.count};
	const char *path = invocation_value(invocation, &option_output_file);
	struct error error;

	if (!optimize(&request, &result, &summary, &error))
		return cli_fail("%s: %s", inputs->file.path, error.message);
	if (!debug_output_make(&debug, invocation, &inputs->binary, &summary.copies, &result))
		return EXIT_TROUBLE;
	verify_layout(&verification, &inputs->binary, buffer_span(&result));
	if (verification.faults.count)
		cli_warn("%s was not written, because the rewrite failed verification", path);
	else if (!debug_output_write(&debug, invocation) ||
		 !output_write_file(invocation, path, inputs->file.mapping.mode, buffer_span(&result)))
		return EXIT_TROUBLE;
	else if (!summary.moved.count)
		cli_warn("nothing could be moved, so %s is a plain copy", path);

	struct optimize_report report = {
		.input_path = inputs->file.path,
		.output_path = path,
		.input_size = inputs->file.image.bytes.size,
		.output_size = result.bytes.count,
		.symbols = &inputs->symbols,
		.profile = &inputs->profile,
		.summary = &summary,
		.verification = &verification,
		.debug_units = debug.description.units,
		.debug_path = verification.faults.count ? NULL : debug.path,
	};
	struct output output = {.stream = stdout};

	if (invocation->format == FORMAT_JSON)
		optimize_report_json(output.stream, &report);
	else
		optimize_report_text(output.stream, palette_get(invocation->colored), &report);
	return output_commit(&output, verification.faults.count ? EXIT_FINDINGS : EXIT_CLEAN);
}

static enum exit_code run(const struct invocation *invocation)
{
	CLEANUP(inputs_deinit) struct inputs inputs = {0};
	struct error error;

	if (!invocation_has(invocation, &option_profile))
		return cli_usage_error(invocation->command, "--profile is missing");
	if (!elf_file_open(&inputs.file, invocation->operands[0]))
		return EXIT_TROUBLE;
	if (!open_binary(&inputs, &error))
		return cli_fail("%s: %s", inputs.file.path, error.message);
	if (!skipped_functions_read(&inputs.skipped, invocation, &inputs.binary, &inputs.symbols, true))
		return EXIT_TROUBLE;
	if (!profiles_read(&inputs.profile, invocation, &inputs.binary, &inputs.symbols))
		return EXIT_TROUBLE;
	return rewrite(invocation, &inputs);
}

const struct command command_optimize = {
	.name = "optimize",
	.operands = "FILE --profile PROFILE -o OUT",
	.summary = "lay out the hot code of a program or library by a profile",
	.details = "The result is always verified, and is not written if that fails.",
	.min_operands = 1,
	.max_operands = 1,
	.options =
		(const struct option_spec *const[]){&option_profile, &option_output_file, &option_profiled_as,
						    &option_profiled_file, &option_skip, &option_debug_folder,
						    &option_debug_output, &option_embed_debug, NULL},
	.run = run,
};

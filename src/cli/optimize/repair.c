#include "report/repair/repair.h"

#include "cli/audit/check_options.h"
#include "cli/elf_file.h"
#include "cli/optimize/skip.h"
#include "cli/output.h"
#include "rewrite/edit/refusals.h"

#define FIX_NAMES "unwind, nx, pac-ret, bti, ibt, gcs and shstk"

static const struct option_spec option_fix = {
	.name = "fix",
	.argument = "LIST",
	.help = "what to mend, among " FIX_NAMES " (default: unwind)",
};

struct inputs {
	struct elf_file file;
	struct binary binary;
	struct symbols symbols;
	struct addresses skipped;
};

static void inputs_deinit(struct inputs *inputs)
{
	vector_deinit(&inputs->skipped.list);
	symbols_deinit(&inputs->symbols);
	binary_close(&inputs->binary);
	elf_file_close(&inputs->file);
}

/* Reports a usage error itself. */
static bool read_fixes(const struct invocation *invocation, fix_set *fixes)
{
	check_set named = 0;

	if (!check_options_read_list(invocation, &option_fix, &named))
		return false;
	*fixes = named ? 0 : FIX_BIT(FIX_UNWIND);
	for (enum fix fix = 0; fix < FIX_COUNT; fix++)
		*fixes |= (named >> fix_check(fix) & 1) << fix;
	named &= ~fixes_checks(*fixes);
	if (named)
		cli_usage_error(invocation->command, "--fix: %s cannot be mended; only " FIX_NAMES " can",
				checks[__builtin_ctz(named)]->name);
	return !named;
}

static bool open_binary(struct inputs *inputs, fix_set *fixes, struct error *error)
{
	const struct image *image = &inputs->file.image;
	fix_set asked = *fixes;

	if (!binary_open(&inputs->binary, image, error) || !audit_accepts(image, error))
		return false;
	symbols_load(&inputs->symbols, image);
	/* One list may serve the files of both machines. */
	*fixes &= fixes_of_machine(inputs->binary.machine);
	if (!*fixes)
		return error_set(error, "the code is for %s, which has no %s", image_machine_name(image),
				 fix_name(__builtin_ctz(asked)));
	return rewrite_check_file(image, &inputs->symbols, error);
}

static enum exit_code write_repair(const struct invocation *invocation, const struct inputs *inputs,
				   fix_set fixes)
{
	CLEANUP(repair_result_deinit) struct repair_result result;
	struct repair_request request = {&inputs->binary, fixes, inputs->skipped.list.items,
					 inputs->skipped.list.count};
	struct repair_report report = {
		.input_path = inputs->file.path,
		.output_path = invocation_value(invocation, &option_output_file),
		.input_size = inputs->file.image.bytes.size,
		.symbols = &inputs->symbols,
		.fixes = fixes,
		.result = &result,
	};
	struct output output = {.stream = stdout};
	struct error error;

	if (!repair(&request, &result, &error))
		return cli_fail("%s: %s", inputs->file.path, error.message);
	if (!output_write_file(invocation, report.output_path, inputs->file.mapping.mode,
			       buffer_span(&result.file)))
		return EXIT_TROUBLE;
	if (invocation->format == FORMAT_JSON)
		repair_report_json(output.stream, &report);
	else
		repair_report_text(output.stream, palette_get(invocation->colored), &report);
	return output_commit(&output, result.left.count ? EXIT_FINDINGS : EXIT_CLEAN);
}

static enum exit_code run(const struct invocation *invocation)
{
	CLEANUP(inputs_deinit) struct inputs inputs = {0};
	struct error error;
	fix_set fixes;

	if (!read_fixes(invocation, &fixes) || !elf_file_open(&inputs.file, invocation->operands[0]))
		return EXIT_TROUBLE;
	if (!open_binary(&inputs, &fixes, &error))
		return cli_fail("%s: %s", inputs.file.path, error.message);
	if (!skipped_functions_read(&inputs.skipped, invocation, &inputs.binary, &inputs.symbols, false))
		return EXIT_TROUBLE;
	return write_repair(invocation, &inputs, fixes);
}

const struct command command_repair = {
	.name = "repair",
	.operands = "FILE -o OUT",
	.summary = "mend unwind tables and protections in a file that cannot be rebuilt",
	.details = "The result is always verified. Exits with 0 if all was mended, with 1 if OUT was written "
		   "but\n"
		   "something is left, and with 2 if nothing was written.",
	.min_operands = 1,
	.max_operands = 1,
	.options = (const struct option_spec *const[]){&option_output_file, &option_fix, &option_skip, NULL},
	.run = run,
};

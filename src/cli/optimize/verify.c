#include "cli/elf_file.h"
#include "cli/output.h"
#include "report/optimize/optimize.h"

static enum exit_code compare(const struct invocation *invocation, const struct binary *old, struct span new)
{
	struct output output;
	struct verification verification;

	if (!output_open_report(&output, invocation))
		return EXIT_TROUBLE;
	verify_rewrite(&verification, old, new);
	if (invocation->format == FORMAT_JSON)
		verification_report_json(output.stream, invocation->operands[0], invocation->operands[1],
					 &verification);
	else
		verification_report_text(output.stream, palette_get(invocation->colored),
					 invocation->operands[1], &verification);

	enum exit_code code = verification.faults.count ? EXIT_FINDINGS : EXIT_CLEAN;

	verification_deinit(&verification);
	return output_commit(&output, code);
}

static enum exit_code run(const struct invocation *invocation)
{
	CLEANUP(elf_file_close) struct elf_file old = {0};
	CLEANUP(elf_file_close) struct elf_file new = {0};
	CLEANUP(binary_close) struct binary binary = {0};
	struct error error;

	if (!elf_file_open(&old, invocation->operands[0]) || !elf_file_open(&new, invocation->operands[1]))
		return EXIT_TROUBLE;
	if (!binary_open(&binary, &old.image, &error))
		return cli_fail("%s: %s", old.path, error.message);
	return compare(invocation, &binary, new.image.bytes);
}

const struct command command_verify = {
	.name = "verify",
	.operands = "OLD NEW",
	.summary = "check that NEW, written by optimize or repair, is a faithful rewrite of OLD",
	.min_operands = 2,
	.max_operands = 2,
	.options = (const struct option_spec *const[]){&option_output, NULL},
	.run = run,
};

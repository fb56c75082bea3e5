#include "cli/sframe/commands.h"

#include "cli/addresses.h"
#include "cli/elf_file.h"

enum {
	ADDRESSES_WORTH_AN_INDEX = 1000
};

static const struct option_spec option_section = {
	.name = "section",
	.argument = "NAME",
	.help = "read this section instead of .sframe",
};

static const struct option_spec option_all_findings = {
	.name = "all",
	.help = "list every finding, also past 20 of a rule",
};

/* What the three commands that read a table begin with. */
struct input {
	struct elf_file elf;
	struct sframe_file sframe;
};

static bool input_open(struct input *input, const struct invocation *invocation)
{
	struct error error;

	if (!elf_file_open(&input->elf, invocation->operands[0]))
		return false;
	if (sframe_file_open(&input->sframe, &input->elf.image, invocation_value(invocation, &option_section),
			     &error))
		return true;
	cli_fail("%s: %s", input->elf.path, error.message);
	return false;
}

static void input_close(struct input *input)
{
	sframe_file_close(&input->sframe);
	elf_file_close(&input->elf);
}

struct sframe_report sframe_report_to(const struct output *output, const struct invocation *invocation)
{
	return (struct sframe_report){
		.stream = output->stream,
		.is_json = invocation->format == FORMAT_JSON,
		.show_all = invocation_has(invocation, &option_all_findings),
		.palette = palette_get(invocation->colored),
		.path = invocation->operands[0],
	};
}

static enum exit_code run_dump(const struct invocation *invocation)
{
	CLEANUP(input_close) struct input input = {0};
	struct output output;

	if (!input_open(&input, invocation) || !output_open_report(&output, invocation))
		return EXIT_TROUBLE;

	struct sframe_report report = sframe_report_to(&output, invocation);

	sframe_report_dump(&report, &input.sframe);
	return output_commit(&output, EXIT_CLEAN);
}

static enum exit_code run_lookup(const struct invocation *invocation)
{
	CLEANUP(input_close) struct input input = {0};
	struct addresses addresses = {0};
	enum exit_code code = EXIT_TROUBLE;
	struct output output;

	if (input_open(&input, invocation) && addresses_read(&addresses, invocation, &input.elf.image) &&
	    output_open_report(&output, invocation)) {
		struct sframe_report report = sframe_report_to(&output, invocation);

		if (addresses.list.count >= ADDRESSES_WORTH_AN_INDEX)
			elfvet_sframe_build_index(input.sframe.table); /* lookups work without it too */

		bool found = sframe_report_lookup(&report, &input.sframe, addresses.list.items,
						  addresses.list.count);

		code = output_commit(&output, found ? EXIT_CLEAN : EXIT_FINDINGS);
	}
	vector_deinit(&addresses.list);
	return code;
}

static enum exit_code run_check(const struct invocation *invocation)
{
	CLEANUP(input_close) struct input input = {0};
	CLEANUP(sframe_check_deinit) struct sframe_check check = {0};
	struct output output;

	if (!input_open(&input, invocation) || !output_open_report(&output, invocation))
		return EXIT_TROUBLE;

	struct sframe_report report = sframe_report_to(&output, invocation);

	sframe_check_run(&check, &input.sframe);
	sframe_report_check(&report, &input.sframe, &check);
	return output_commit(&output, check.counts[SFRAME_ERROR] || check.counts[SFRAME_WARNING]
					      ? EXIT_FINDINGS
					      : EXIT_CLEAN);
}

static const struct command dump_command = {
	.name = "sframe dump",
	.operands = "FILE",
	.summary = "show the SFrame table, of any version",
	.min_operands = 1,
	.max_operands = 1,
	.last_format = FORMAT_JSON,
	.options = (const struct option_spec *const[]){&option_section, &option_output, NULL},
	.run = run_dump,
};

static const struct command lookup_command = {
	.name = "sframe lookup",
	.operands = "FILE ADDRESS...",
	.summary = "show the SFrame row at each address",
	.details = ADDRESSES_HELP,
	.min_operands = 2,
	.max_operands = ANY_NUMBER,
	.last_format = FORMAT_JSON,
	.options = (const struct option_spec *const[]){&option_section, &option_output, NULL},
	.run = run_lookup,
};

static const struct command check_command = {
	.name = "sframe check",
	.operands = "FILE",
	.summary = "check the SFrame table, and compare it with .eh_frame",
	.min_operands = 1,
	.max_operands = 1,
	.last_format = FORMAT_JSON,
	.options = (const struct option_spec *const[]){&option_section, &option_all_findings, &option_output,
						       NULL},
	.run = run_check,
};

const struct command *const sframe_commands[] = {
	&dump_command, &lookup_command, &check_command, &sframe_add_command, NULL,
};

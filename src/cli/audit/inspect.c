#include "cli/audit/commands.h"

#include "cli/addresses.h"
#include "cli/audit/check_options.h"
#include "cli/elf_file.h"
#include "cli/output.h"
#include "report/inspect/inspect.h"
#include "report/pattern.h"

static const struct option_spec option_all = {.name = "all", .help = "show every function"};

static struct wanted_function read_wanted(const struct image *image, const struct symbols *symbols,
					  const char *text)
{
	struct wanted_function wanted = {.text = text};
	struct error error;
	uint64_t address;

	vector_for_each (symbol, &symbols->by_address)
		if (pattern_matches_symbol(text, symbol->name))
			vector_push(&wanted.addresses, symbol->address);
	if (wanted.addresses.count == 0 && address_parse(image, text, &address, &error))
		vector_push(&wanted.addresses, address);
	return wanted;
}

static enum exit_code write_report(const struct invocation *invocation, const struct inspection *inspection)
{
	struct json_stream stream;
	struct output output;
	json_t *function;
	size_t i;

	if (!output_open_report(&output, invocation))
		return EXIT_TROUBLE;
	if (invocation->format == FORMAT_JSON) {
		json_stream_begin(&stream, output.stream);
		json_stream_value(&stream, "path", json_text(invocation->operands[0]));
		json_stream_array(&stream, "functions");
		json_array_foreach(inspection->functions, i, function)
			json_stream_value(&stream, NULL, json_incref(function));
		json_stream_end(&stream);
	} else {
		json_array_foreach(inspection->functions, i, function)
		{
			fputs(i ? "\n" : "", output.stream);
			inspect_write_text(output.stream, palette_get(invocation->colored), function);
		}
	}
	return output_commit(&output, EXIT_CLEAN);
}

static enum exit_code run_inspect(const struct invocation *invocation)
{
	CLEANUP(elf_file_close) struct elf_file file = {0};
	CLEANUP(symbols_deinit) struct symbols symbols = {0};
	CLEANUP(inspection_deinit) struct inspection inspection = {.image = &file.image};
	struct audit_options options = {0};
	enum exit_code code = EXIT_CLEAN;
	struct error error;

	if (invocation_has(invocation, &option_all) != (invocation->operand_count == 1))
		return cli_usage_error(invocation->command, "give either a FUNCTION or --all");
	if (!check_options_read(invocation, &options) || !elf_file_open(&file, invocation->operands[0]))
		return EXIT_TROUBLE;
	if (!audit_accepts(&file.image, &error))
		return cli_fail("%s: %s", file.path, error.message);
	symbols_load(&symbols, &file.image);
	for (size_t i = 1; i < invocation->operand_count; i++)
		vector_push(&inspection.wanted, read_wanted(&file.image, &symbols, invocation->operands[i]));
	inspection_run(&inspection, options);
	vector_for_each (wanted, &inspection.wanted)
		if (!wanted->is_found)
			code = cli_fail("%s: no function has the name or holds the address '%s'", file.path,
					wanted->text);
	if (code != EXIT_CLEAN && json_array_size(inspection.functions) == 0)
		return code;
	return exit_worst(code, write_report(invocation, &inspection));
}

const struct command command_inspect = {
	.name = "inspect",
	.operands = "FILE FUNCTION...",
	.summary = "show a function's blocks, edges and frames, and why the audit believes them",
	.details = "FUNCTION is a name, mangled or not, with * and ? as wildcards, or a hexadecimal address "
		   "in it.",
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.options = (const struct option_spec *const[]){&option_all, &option_checks, &option_require,
						       &option_auth_traps, &option_guard_size, &option_output,
						       NULL},
	.run = run_inspect,
};

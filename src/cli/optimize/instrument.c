#include "report/instrument/instrument.h"

#include "base/path.h"
#include "cli/elf_file.h"
#include "cli/optimize/skip.h"
#include "cli/output.h"

static enum exit_code rewrite(const struct invocation *invocation, const struct elf_file *file,
			      const struct optimize_request *request)
{
	CLEANUP(buffer_deinit) struct buffer result = {0};
	AUTO_FREE char *real_path = path_resolve(file->path);
	const char *path = invocation_value(invocation, &option_output_file);
	struct instrument_report report = {file->path, path, file->image.bytes.size, 0, {0}};
	struct output output = {.stream = stdout};
	struct error error;

	if (!instrument(request, basename(real_path ? real_path : file->path), &result, &report.summary,
			&error))
		return cli_fail("%s: %s", file->path, error.message);
	if (!output_write_file(invocation, path, file->mapping.mode, buffer_span(&result)))
		return EXIT_TROUBLE;
	report.output_size = result.bytes.count;
	if (invocation->format == FORMAT_JSON)
		instrument_report_json(output.stream, &report);
	else
		instrument_report_text(output.stream, palette_get(invocation->colored), &report);
	return output_commit(&output, EXIT_CLEAN);
}

static enum exit_code run(const struct invocation *invocation)
{
	CLEANUP(elf_file_close) struct elf_file file = {0};
	CLEANUP(binary_close) struct binary binary = {0};
	CLEANUP(symbols_deinit) struct symbols symbols = {0};
	struct addresses skipped = {0};
	enum exit_code code = EXIT_TROUBLE;
	struct error error;

	if (!elf_file_open(&file, invocation->operands[0]))
		return EXIT_TROUBLE;
	if (!binary_open(&binary, &file.image, &error))
		return cli_fail("%s: %s", file.path, error.message);
	symbols_load(&symbols, &file.image);
	if (!optimize_check_file(&binary, &symbols, &error))
		return cli_fail("%s: %s", file.path, error.message);
	if (skipped_functions_read(&skipped, invocation, &binary, &symbols, true))
		code = rewrite(invocation, &file,
			       &(struct optimize_request){&binary, &symbols, NULL, skipped.list.items,
							  skipped.list.count});
	vector_deinit(&skipped.list);
	return code;
}

const struct command command_instrument = {
	.name = "instrument",
	.operands = "FILE -o OUT",
	.summary = "make a build of a program or library that records its own profile",
	.details = "OUT adds its counts to the file that ELFVET_PROFILE names. Give that file to optimize, "
		   "with FILE.",
	.min_operands = 1,
	.max_operands = 1,
	.options = (const struct option_spec *const[]){&option_output_file, &option_skip, NULL},
	.run = run,
};

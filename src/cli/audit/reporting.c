#include "cli/audit/reporting.h"

#include "cli/directories.h"
#include "input/text_file.h"

#include <inttypes.h>
#include <sys/stat.h>

const struct option_spec option_min_coverage = {
	.name = "min-coverage", .argument = "PERCENT", .help = "fail when less of a file's code was checked"};
const struct option_spec option_strict = {
	.name = "strict", .help = "fail too on what was not audited, and on files that left the baseline"};
const struct option_spec option_fail_on = {
	.name = "fail-on",
	.argument = "LEVEL",
	.help = "the least severity that fails: error, or warning (the default)",
	.leaves_results = true};
const struct option_spec option_baseline = {
	.name = "baseline",
	.argument = "REPORT",
	.help = "fail only on findings that this JSON report does not have",
	.names_input = true};
const struct option_spec option_waivers = {.name = "waivers",
					   .argument = "FILE",
					   .help = "accept the findings that FILE lists",
					   .names_input = true};
const struct option_spec option_all = {.name = "all",
				       .help = "list every finding, unchecked range and skipped file in text",
				       .leaves_results = true};

static bool read_min_coverage(const struct invocation *invocation, double *percent)
{
	const char *text = invocation_value(invocation, &option_min_coverage);
	char *end;

	if (!text)
		return true;
	*percent = strtod(text, &end);
	if (end > text && end == text + strspn(text, "0123456789.") && (!*end || strcmp(end, "%") == 0) &&
	    *percent <= 100)
		return true;
	cli_usage_error(invocation->command, "--min-coverage takes a percentage such as 99.5, not '%s'",
			text);
	return false;
}

static bool read_fail_on(const struct invocation *invocation, struct report *report)
{
	const char *level = invocation_value(invocation, &option_fail_on);

	if (!level)
		return true;
	report->passes_warnings = strcasecmp(level, "error") == 0;
	if (report->passes_warnings || strcasecmp(level, "warning") == 0)
		return true;
	cli_usage_error(invocation->command, "--fail-on takes error or warning, not '%s'", level);
	return false;
}

/* A report that was made with --strict has had its coverage judged, perhaps by a lower demand. */
static void read_strict(struct reporting *reporting, const struct invocation *invocation)
{
	struct gate *gate = &reporting->gate;

	if (invocation_has(invocation, &option_strict) && reporting->report.strictness == NOT_STRICT) {
		reporting->report.strictness = STRICT;
		gate->coverage_is_implied = !invocation_has(invocation, &option_min_coverage);
	}
	if (gate->coverage_is_implied)
		gate->min_coverage = 100;
	gate->strict = reporting->report.strictness == STRICT;
}

static bool load_baseline(struct gate *gate, struct span text, struct error *error)
{
	CLEANUP(saved_close) struct saved_report saved = {0};

	return saved_open(&saved, text, error) && baseline_load(&gate->baseline, &saved, gate->strict, error);
}

static bool load_gate_file(struct reporting *reporting, const struct given_option *given)
{
	struct gate *gate = &reporting->gate;
	CLEANUP(text_file_close) struct text_file text = {0};
	struct error error;
	bool loaded = text_file_open(&text, given->value, &error);

	if (loaded && given->spec == &option_baseline)
		loaded = load_baseline(gate, text.bytes, &error);
	else if (loaded)
		loaded = waivers_load(&gate->waivers, given->value, text.bytes, &error);
	if (!loaded)
		cli_fail("%s: %s", given->value, error.message);
	reporting->gate_files_digest =
		hash_bytes(reporting->gate_files_digest, text.bytes.data, text.bytes.size);
	return loaded;
}

static void record_options(struct run *run, const struct invocation *invocation)
{
	vector_for_each (given, &invocation->options) {
		AUTO_FREE char *option = given->value
						 ? memory_format("--%s %s", given->spec->name, given->value)
						 : memory_format("--%s", given->spec->name);

		if (!given->spec->leaves_results)
			run_add_option(run, option);
	}
}

/* A report may have hundreds of megabytes. A pipe or a terminal keeps its buffer, as someone may be waiting.
 */
static void enlarge_buffer(FILE *stream)
{
	static char buffer[256 << 10];
	struct stat status;

	if (fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode))
		setvbuf(stream, buffer, _IOFBF, sizeof buffer);
}

bool reporting_open(struct reporting *reporting, const struct invocation *invocation)
{
	static const struct report_writer *const writers[] = {
		[FORMAT_TEXT] = &text_writer,
		[FORMAT_JSON] = &json_writer,
		[FORMAT_SARIF] = &sarif_writer,
		[FORMAT_HTML] = &html_writer,
		[FORMAT_CODE_SCANNING] = &code_scanning_writer,
	};
	struct report *report = &reporting->report;

	if (!read_min_coverage(invocation, &reporting->gate.min_coverage) ||
	    !read_fail_on(invocation, report))
		return false;
	read_strict(reporting, invocation);
	vector_for_each (given, &invocation->options) {
		bool is_gate_file = given->spec == &option_baseline || given->spec == &option_waivers;

		if (is_gate_file && !load_gate_file(reporting, given))
			return false;
	}
	if (!output_open_report(&reporting->output, invocation))
		return false;
	report->stream = reporting->output.stream;
	enlarge_buffer(report->stream);
	report->palette = palette_get(invocation->colored);
	report->show_all = invocation_has(invocation, &option_all);
	record_options(&report->run, invocation);
	report->has_baseline = invocation_has(invocation, &option_baseline);
	report->has_waivers |= invocation_has(invocation, &option_waivers);
	reporting->writer = writers[invocation->format];
	reporting->writer->begin(report);
	return true;
}

void reporting_expect_files_in(struct reporting *reporting, const char *directory)
{
	vector_push(&reporting->barren_directories, directory);
}

static void write_record(struct reporting *reporting, struct file_record *file)
{
	totals_add(&reporting->report.totals, file);
	reporting->writer->file(&reporting->report, file);
	if (file->warning)
		cli_warn("%s: %s", file->path, file->warning);
	if (file->status == FILE_ERROR)
		cli_fail("%s: %s", file->path, file->message);
}

void reporting_add(struct reporting *reporting, struct file_record *file)
{
	if (file->status != FILE_SKIPPED)
		directories_drop_holders(&reporting->barren_directories, file->path);
	gate_judge(&reporting->gate, file);
	write_record(reporting, file);
	record_deinit(file);
}

void reporting_add_error(struct reporting *reporting, const char *path, uint64_t ordinal, const char *message)
{
	struct file_record file = {
		.path = path, .ordinal = ordinal, .status = FILE_ERROR, .message = message};

	write_record(reporting, &file);
}

static void report_vanished_files(struct reporting *reporting)
{
	const struct baseline *baseline = &reporting->gate.baseline;

	for (size_t i = 0; i < baseline->files.count; i++) {
		CLEANUP(record_deinit) struct file_record file = {0};

		if (gate_judge_vanished(&reporting->gate, i, &file))
			write_record(reporting, &file);
	}
}

static void list_unused_waivers(struct reporting *reporting)
{
	struct report *report = &reporting->report;

	vector_for_each (waiver, &reporting->gate.waivers.all)
		if (!waiver->used)
			vector_push(&report->unused_waivers,
				    (struct unused_waiver){waiver->path, waiver->line, waiver->text,
							   waiver->is_expired});
	/* What one shard does not use, another may. */
	if (report->shard.count > 1)
		return;
	vector_for_each (waiver, &report->unused_waivers)
		cli_warn("%s: line %" PRIu64 ": %s waiver: %s", waiver->path, waiver->line,
			 waiver->is_expired ? "expired" : "unused", waiver->text);
}

static enum exit_code exit_code_of(const struct report *report)
{
	const struct totals *totals = &report->totals;
	bool fails_on_warning = totals->findings[SEVERITY_WARNING] && !report->passes_warnings;

	if (totals->files[FILE_ERROR])
		return EXIT_TROUBLE;
	return totals->findings[SEVERITY_ERROR] || fails_on_warning ? EXIT_FINDINGS : EXIT_CLEAN;
}

enum exit_code reporting_finish(struct reporting *reporting)
{
	vector_for_each (directory, &reporting->barren_directories)
		reporting_add_error(reporting, *directory, 0, "the directory holds no machine code to check");
	/* What one shard does not see, another may. */
	if (!reporting->report.shard.count)
		report_vanished_files(reporting);
	list_unused_waivers(reporting);
	reporting->report.mended += baseline_count_mended(&reporting->gate.baseline);
	run_finish(&reporting->report.run);
	reporting->writer->end(&reporting->report);
	return output_commit(&reporting->output, exit_code_of(&reporting->report));
}

void reporting_deinit(struct reporting *reporting)
{
	output_discard(&reporting->output);
	gate_deinit(&reporting->gate);
	run_deinit(&reporting->report.run);
	vector_deinit(&reporting->report.shard.directories);
	vector_deinit(&reporting->report.shard.settings);
	vector_deinit(&reporting->report.unused_waivers);
	vector_deinit(&reporting->barren_directories);
}

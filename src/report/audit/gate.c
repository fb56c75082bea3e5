#include "report/audit/gate.h"

#include "base/memory.h"
#include "report/audit/rules.h"
#include "report/audit/unaudited.h"

static void judge_requirements(const struct gate *gate, struct file_record *file)
{
	/* The checks of headers are for every machine, even where a file gives them nothing to judge. */
	if (gate->required & checks_with_scope(SCOPE_FILE))
		return;
	for (size_t i = 0; i < check_count; i++)
		if (gate->required >> i & 1 &&
		    record_check_status(file, checks[i]->name) != CHECK_NOT_APPLICABLE)
			return;

	AUTO_FREE char *message =
		memory_format("none of the required protections applies to %s", file->machine);

	record_add_finding(file, &rule_nothing_required_applies, message);
}

static void judge_coverage(const struct gate *gate, struct file_record *file)
{
	const struct coverage *coverage = &file->coverage;

	if (!coverage->code_bytes ||
	    (double)coverage->checked_bytes * 100 / (double)coverage->code_bytes >= gate->min_coverage)
		return;

	AUTO_FREE char *demand =
		gate->coverage_is_implied
			? memory_string("but --strict asks for all of it unless --min-coverage is given")
			: memory_format("which is below --min-coverage %g", gate->min_coverage);
	AUTO_FREE char *message =
		memory_format("%g%% of the code was checked, %s", coverage_percent(coverage), demand);

	record_add_finding(file, &rule_low_coverage, message);
}

/* Whether some check of code was chosen, or with `must_apply` was run. */
static bool has_check_of_code(const struct file_record *file, bool must_apply)
{
	vector_for_each (entry, &file->checks) {
		int index = check_find(entry->name);
		/* A report from a later release may have checks that this one does not know. */
		bool reads_code = index < 0 || checks[index]->scope == SCOPE_FUNCTION;

		if (reads_code && (!must_apply || entry->status != CHECK_NOT_APPLICABLE))
			return true;
	}
	return false;
}

static bool code_was_read(const struct file_record *file)
{
	return has_check_of_code(file, true);
}

/* Whoever chose only checks of headers needs no note for each file to say so. */
static bool unread_code_is_news(const struct gate *gate, const struct file_record *file)
{
	if (file->has_no_code)
		return false;
	if (gate->strict)
		return true;
	return !record_has_finding(file, &rule_nothing_required_applies) &&
	       (gate->min_coverage > 0 || has_check_of_code(file, false));
}

static void report_unread_code(struct file_record *file)
{
	AUTO_FREE char *what = memory_format("none of the checks that ran reads %s code", file->machine);

	unaudited_report(file, what);
}

static void judge_checked_file(const struct gate *gate, struct file_record *file)
{
	if (gate->required)
		judge_requirements(gate, file);
	if (code_was_read(file) && !file->coverage.code_bytes && !file->coverage.functions)
		unaudited_report(file, "its code is all padding or data");
	else if (code_was_read(file))
		judge_coverage(gate, file);
	else if (unread_code_is_news(gate, file))
		report_unread_code(file);
}

static bool is_error_if_strict(const char *rule)
{
	return strcmp(rule, rule_unaudited.id) == 0 || strcmp(rule, rule_vanished.id) == 0;
}

static void weigh_findings(struct gate *gate, struct file_record *file)
{
	vector_for_each (finding, &file->findings)
		if (gate->strict && is_error_if_strict(finding->rule))
			finding->severity = SEVERITY_ERROR;
	waivers_apply(&gate->waivers, file);
}

void gate_judge(struct gate *gate, struct file_record *file)
{
	if (file->status == FILE_CHECKED)
		judge_checked_file(gate, file);
	if (gate->baseline.files.count)
		baseline_apply(&gate->baseline, file,
			       gate->only_input && strcmp(gate->only_input, file->path) == 0);
	weigh_findings(gate, file);
}

bool gate_judge_vanished(struct gate *gate, size_t index, struct file_record *file)
{
	if (!baseline_describe_vanished(&gate->baseline, index, file))
		return false;
	weigh_findings(gate, file);
	return true;
}

void gate_deinit(struct gate *gate)
{
	baseline_deinit(&gate->baseline);
	waivers_deinit(&gate->waivers);
}

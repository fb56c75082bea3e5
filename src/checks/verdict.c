#include "checks/verdict.h"

#include "base/map.h"
#include "discover/build.h"

/* Shared code is reported under the function that it lies in: the nearest that starts before it. */
static uint64_t distance_from_function(const struct finding *finding)
{
	return finding->address - finding->function_address;
}

static uint64_t first_witness(const struct finding *finding)
{
	return finding->witness_count ? finding->witnesses[0].address : UINT64_MAX;
}

static int compare_findings(const void *left_item, const void *right_item)
{
	const struct finding *left = left_item;
	const struct finding *right = right_item;

	if (left->whole_file != right->whole_file)
		return right->whole_file - left->whole_file;
	if (left->address != right->address)
		return compare_u64(left->address, right->address);
	if (left->rule != right->rule)
		return strcmp(left->rule->id, right->rule->id);
	if (left->severity != right->severity)
		return compare_u64(right->severity, left->severity);
	if (left->function_address != right->function_address)
		return compare_u64(distance_from_function(left), distance_from_function(right));
	if (first_witness(left) != first_witness(right))
		return compare_u64(first_witness(left), first_witness(right));
	return strcmp(left->message, right->message);
}

static void drop_repeats(struct audit_log *log)
{
	size_t kept = 0;

	vector_sort(&log->findings, compare_findings);
	vector_for_each (finding, &log->findings) {
		const struct finding *last = kept ? &log->findings.items[kept - 1] : NULL;

		if (!last || last->address != finding->address || last->rule != finding->rule)
			log->findings.items[kept++] = *finding;
	}
	log->findings.count = kept;
}

static size_t count_findings(const struct audit_log *log, const struct check *check, enum severity least)
{
	size_t count = 0;

	vector_for_each (finding, &log->findings)
		count += finding->severity >= least && check_has_rule(check, finding->rule);
	return count;
}

static void drop_findings(struct audit_log *log, const struct check *check)
{
	size_t kept = 0;

	vector_for_each (finding, &log->findings)
		if (!check_has_rule(check, finding->rule))
			log->findings.items[kept++] = *finding;
	log->findings.count = kept;
}

static void report_absence(struct audit *audit, const struct check *check, bool is_required)
{
	const char *message =
		check->describe_absence(audit, count_findings(&audit->log, check, SEVERITY_NOTE));
	size_t kept = 0;

	/* What is not used has no faults to look for, and so none to miss. */
	if (!is_required) {
		drop_findings(&audit->log, check);
		vector_for_each (skip, &audit->log.skips)
			if (skip->is_from_discovery || skip->checks != 1U << audit->check)
				audit->log.skips.items[kept++] = *skip;
		audit->log.skips.count = kept;
	}

	struct finding *finding = audit_report_in_file(audit, check->absent_rule, 0, 0);

	finding->whole_file = true;
	finding->message = message;
	finding->severity = is_required ? SEVERITY_ERROR : SEVERITY_NOTE;
}

static enum check_status judge_check(struct audit *audit)
{
	const struct check *check = checks[audit->check];
	bool is_required = audit->options->required >> audit->check & 1;
	bool has_gap = false;
	bool is_absent = false;

	if (check->absent_rule && !audit->exploration.abandoned && !check->is_used(audit)) {
		report_absence(audit, check, is_required);
		return CHECK_ABSENT;
	}
	vector_for_each (finding, &audit->log.findings) {
		if (finding->rule->is_gap && check_has_rule(check, finding->rule)) {
			has_gap = true;
			is_absent |= finding->rule->is_absence;
			finding->severity = is_required ? SEVERITY_ERROR : finding->severity;
		}
	}
	if (is_absent)
		return CHECK_ABSENT;
	/* A gap in a table leaves code unjudged. One in the headers is the judgement. */
	if (count_findings(&audit->log, check, SEVERITY_WARNING) || (has_gap && check->scope == SCOPE_FILE))
		return CHECK_FINDINGS;
	vector_for_each (skip, &audit->log.skips)
		has_gap |= skip->checks >> audit->check & 1;
	if (has_gap)
		return CHECK_INCOMPLETE;
	return audit->log.applied >> audit->check & 1 ? CHECK_CLEAN : CHECK_NOT_APPLICABLE;
}

static void identify_functions(const struct audit *audit, struct audit_result *result)
{
	struct tracer *tracer = tracer_create(&audit->program);
	int64_t work_left = exploration_work_limit(&audit->program);
	struct map first_findings = {0}; /* from a function's address to 1 + a finding's index */

	vector_for_each (finding, &result->findings) {
		if (finding->whole_file)
			continue;

		uint64_t *first = map_insert(&first_findings, finding->function_address);

		if (*first) {
			finding->function = result->findings.items[*first - 1].function;
			finding->function_shape = result->findings.items[*first - 1].function_shape;
			continue;
		}
		*first = (uint64_t)(finding - result->findings.items) + 1;
		finding->function = object_name_at(&audit->object, finding->function_address);

		const struct function *function =
			work_left >= 0 ? function_build(tracer, finding->function_address, false) : NULL;

		if (function) {
			finding->function_shape = function_shape(function, function->insn_count);
			work_left -= function->insn_count;
		}
	}
	map_deinit(&first_findings);
	tracer_destroy(tracer);
}

void verdict_reach(struct audit *audit, struct audit_result *result)
{
	drop_repeats(&audit->log);
	for (audit->check = 0; audit->check < check_count; audit->check++)
		if (audit->running >> audit->check & 1)
			result->statuses[audit->check] = judge_check(audit);

	/* The findings about the whole file were added last, and come first. */
	vector_for_each (finding, &audit->log.findings)
		if (finding->whole_file)
			vector_push(&result->findings, *finding);
	vector_sort(&result->findings, compare_findings);
	vector_for_each (finding, &audit->log.findings)
		if (!finding->whole_file)
			vector_push(&result->findings, *finding);
	if (audit->program.object)
		identify_functions(audit, result);
}

#include "api/results.h"

#include "base/memory.h"

struct kept_cause {
	struct elfvet_cause cause; /* first, so that a pointer to it leads back here */
	struct elfvet_range *ranges;
	size_t range_count;
};

struct kept_finding {
	struct elfvet_finding finding; /* likewise */
	const struct elfvet_cause *cause;
	struct elfvet_witness *witnesses;
	size_t witness_count;
};

static const char *keep_string(struct elfvet_audit *audit, const char *text)
{
	return text ? arena_string(&audit->arena, text) : NULL;
}

static struct location keep_location(struct elfvet_audit *audit, const struct image *image, uint64_t address)
{
	struct location location = image_locate(image, address);

	return (struct location){keep_string(audit, location.section), location.address};
}

static void keep_cause(struct elfvet_audit *audit, const struct cause *cause)
{
	struct kept_cause kept = {
		.cause.check = cause->check,
		.cause.summary = cause->summary,
		.cause.remedy = cause->remedy,
		.cause.evidence = cause->evidence,
		.cause.language = cause->language,
		.cause.toolchain = cause->toolchain,
		.cause.source = cause->source,
		.cause.guessed = cause->is_guess,
		.cause.functions = cause->functions,
		.cause.findings = cause->findings,
		.ranges = arena_new(&audit->arena, struct elfvet_range, cause->range_count),
		.range_count = cause->range_count,
	};

	for (size_t i = 0; i < cause->range_count; i++) {
		const struct cause_range *range = &cause->ranges[i];

		kept.ranges[i] =
			(struct elfvet_range){range->start.address, range->start.section, range->size};
	}
	vector_push(&audit->causes, kept);
}

static void keep_finding(struct elfvet_audit *audit, const struct image *image, const struct finding *finding,
			 size_t cause)
{
	static const enum elfvet_severity severities[] = {
		[SEVERITY_NOTE] = ELFVET_SEVERITY_NOTE,
		[SEVERITY_WARNING] = ELFVET_SEVERITY_WARNING,
		[SEVERITY_ERROR] = ELFVET_SEVERITY_ERROR,
	};
	struct location place = {0};
	struct location function = {0};

	if (!finding->whole_file) {
		place = keep_location(audit, image, finding->address);
		function = keep_location(audit, image, finding->function_address);
	}

	struct kept_finding kept = {
		.finding.rule = finding->rule->id,
		.finding.message = keep_string(audit, finding->message),
		.finding.severity = severities[finding->severity],
		.finding.whole_file = finding->whole_file,
		.finding.address = place.address,
		.finding.section = place.section,
		.finding.function = keep_string(audit, finding->function),
		.finding.function_address = function.address,
		.finding.function_section = function.section,
		.cause = &audit->causes.items[cause].cause,
		.witnesses = arena_new(&audit->arena, struct elfvet_witness, finding->witness_count),
		.witness_count = finding->witness_count,
	};

	for (size_t i = 0; i < finding->witness_count; i++) {
		struct location step = keep_location(audit, image, finding->witnesses[i].address);

		kept.witnesses[i] = (struct elfvet_witness){
			step.address, step.section, keep_string(audit, finding->witnesses[i].message)};
	}
	vector_push(&audit->findings, kept);
}

static void keep_checks(struct elfvet_audit *audit, const struct audit_result *result)
{
	static const enum elfvet_check_status statuses[] = {
		[CHECK_NOT_APPLICABLE] = ELFVET_CHECK_NOT_APPLICABLE,
		[CHECK_CLEAN] = ELFVET_CHECK_CLEAN,
		[CHECK_FINDINGS] = ELFVET_CHECK_FINDINGS,
		[CHECK_ABSENT] = ELFVET_CHECK_ABSENT,
		[CHECK_INCOMPLETE] = ELFVET_CHECK_INCOMPLETE,
	};

	for (size_t i = 0; i < check_count; i++)
		if (result->statuses[i] != CHECK_NOT_RUN)
			vector_push(&audit->checks,
				    (struct elfvet_check){checks[i]->name, statuses[result->statuses[i]]});
}

void results_keep(struct elfvet_audit *audit, const struct image *image, const struct audit_result *result,
		  const struct causes *causes)
{
	audit->summary = (struct elfvet_summary){
		.machine = image_machine_name(image),
		.code_bytes = result->coverage.code_bytes,
		.checked_bytes = result->coverage.checked_bytes,
		.functions = result->coverage.functions,
		.incomplete_functions = result->coverage.incomplete_functions,
	};
	keep_checks(audit, result);
	for (size_t i = 0; i < causes->count; i++)
		keep_cause(audit, &causes->items[i]);
	for (size_t i = 0; i < result->findings.count; i++)
		keep_finding(audit, image, &result->findings.items[i], causes->of_finding[i]);
	vector_for_each (range, &result->unchecked) {
		struct location start = keep_location(audit, image, range->address);

		vector_push(&audit->unchecked, (struct elfvet_unchecked){start.address, start.section,
									 range->size, range->reason});
	}
}

void elfvet_audit_close(struct elfvet_audit *audit)
{
	if (!audit)
		return;
	vector_deinit(&audit->checks);
	vector_deinit(&audit->findings);
	vector_deinit(&audit->causes);
	vector_deinit(&audit->unchecked);
	arena_deinit(&audit->arena);
	memory_free(audit);
}

const char *elfvet_audit_message(const struct elfvet_audit *audit)
{
	return audit ? audit->error.message : "out of memory";
}

const struct elfvet_summary *elfvet_audit_summary(const struct elfvet_audit *audit)
{
	return audit && audit->summary.machine ? &audit->summary : NULL;
}

const struct elfvet_check *elfvet_audit_check(const struct elfvet_audit *audit, size_t index)
{
	return audit && index < audit->checks.count ? &audit->checks.items[index] : NULL;
}

const struct elfvet_finding *elfvet_audit_finding(const struct elfvet_audit *audit, size_t index)
{
	return audit && index < audit->findings.count ? &audit->findings.items[index].finding : NULL;
}

const struct elfvet_witness *elfvet_finding_witness(const struct elfvet_finding *finding, size_t index)
{
	const struct kept_finding *kept = (const struct kept_finding *)finding;

	return kept && index < kept->witness_count ? &kept->witnesses[index] : NULL;
}

const struct elfvet_unchecked *elfvet_audit_unchecked(const struct elfvet_audit *audit, size_t index)
{
	return audit && index < audit->unchecked.count ? &audit->unchecked.items[index] : NULL;
}

const struct elfvet_cause *elfvet_audit_cause(const struct elfvet_audit *audit, size_t index)
{
	return audit && index < audit->causes.count ? &audit->causes.items[index].cause : NULL;
}

const struct elfvet_range *elfvet_cause_range(const struct elfvet_cause *cause, size_t index)
{
	const struct kept_cause *kept = (const struct kept_cause *)cause;

	return kept && index < kept->range_count ? &kept->ranges[index] : NULL;
}

const struct elfvet_cause *elfvet_finding_cause(const struct elfvet_finding *finding)
{
	return finding ? ((const struct kept_finding *)finding)->cause : NULL;
}

#include "report/audit/record.h"

#include "base/map.h"
#include "report/audit/rules.h"

#include <math.h>

const char *const file_status_names[] = {
	[FILE_CHECKED] = "checked",
	[FILE_SKIPPED] = "skipped",
	[FILE_ERROR] = "error",
	NULL,
};

const char *const check_status_names[] = {
	[CHECK_NOT_RUN] = "not-run",
	[CHECK_NOT_APPLICABLE] = "not-applicable",
	[CHECK_CLEAN] = "clean",
	[CHECK_FINDINGS] = "findings",
	[CHECK_ABSENT] = "absent",
	[CHECK_INCOMPLETE] = "incomplete",
	NULL,
};

const char *const suppression_names[] = {
	[NOT_SUPPRESSED] = "none",
	[SUPPRESSED_BY_BASELINE] = "baseline",
	[SUPPRESSED_BY_WAIVER] = "waiver",
	NULL,
};

static void drop_results(struct file_record *file)
{
	file->coverage = (struct coverage){0};
	vector_deinit(&file->checks);
	vector_deinit(&file->findings);
	vector_deinit(&file->causes);
	vector_deinit(&file->unchecked);
}

void record_deinit(struct file_record *file)
{
	drop_results(file);
	arena_deinit(&file->arena);
	*file = (struct file_record){0};
}

size_t record_size(const struct file_record *file)
{
	return arena_size(&file->arena) + file->findings.count * vector_item_size(&file->findings) +
	       file->unchecked.count * vector_item_size(&file->unchecked);
}

const char *record_string(struct file_record *file, const char *text)
{
	return text ? arena_string(&file->arena, text) : NULL;
}

void record_set_unchecked(struct file_record *file, enum file_status status, const char *message)
{
	drop_results(file);
	file->status = status;
	file->message = record_string(file, message);
}

size_t record_add_cause(struct file_record *file, const char *rule, const char *summary)
{
	int index = rules_find(rule);
	struct cause cause = {
		.check = arena_format(&file->arena, "%.*s", (int)strcspn(rule, "/"), rule),
		.summary = record_string(file, summary),
		.remedy = index < 0 ? "Audit the file again with this release." : rules_at(index)->remedy,
	};

	vector_push(&file->causes, cause);
	return file->causes.count - 1;
}

void record_add_finding(struct file_record *file, const struct rule *rule, const char *message)
{
	size_t index = 0;

	for (; index < file->findings.count && file->findings.items[index].whole_file; index++) {
		const struct finding_record *earlier = &file->findings.items[index];

		if (strcmp(earlier->rule, rule->id) == 0 && strcmp(earlier->message, message) == 0)
			return;
	}
	vector_reserve(&file->findings, 1);

	struct finding_record *slot = &file->findings.items[index];

	memmove(slot + 1, slot, (file->findings.count++ - index) * sizeof *slot);
	*slot = (struct finding_record){
		.rule = rule->id,
		.severity = rule->severity,
		.message = record_string(file, message),
		.whole_file = true,
		.cause = record_add_cause(file, rule->id, message),
	};
	file->causes.items[slot->cause].findings = 1;
}

uint64_t finding_function_key(const struct finding_record *finding)
{
	const char *section = finding->function_location.section;
	uint64_t numbers[] = {finding->cause, finding->function_location.address};

	return hash_bytes(hash_bytes(HASH_SEED, numbers, sizeof numbers), section,
			  section ? strlen(section) : 0);
}

bool record_has_finding(const struct file_record *file, const struct rule *rule)
{
	vector_for_each (finding, &file->findings)
		if (strcmp(finding->rule, rule->id) == 0)
			return true;
	return false;
}

enum check_status record_check_status(const struct file_record *file, const char *check)
{
	vector_for_each (entry, &file->checks)
		if (strcmp(entry->name, check) == 0)
			return entry->status;
	return CHECK_NOT_RUN;
}

double coverage_percent(const struct coverage *coverage)
{
	if (coverage->code_bytes == 0)
		return 100;
	return floor((double)coverage->checked_bytes * 10000 / (double)coverage->code_bytes) / 100;
}

void totals_add(struct totals *totals, const struct file_record *file)
{
	totals->files[file->status]++;
	totals->coverage.code_bytes += file->coverage.code_bytes;
	totals->coverage.checked_bytes += file->coverage.checked_bytes;
	totals->coverage.functions += file->coverage.functions;
	totals->coverage.incomplete_functions += file->coverage.incomplete_functions;
	vector_for_each (finding, &file->findings) {
		totals->known += finding->suppression == SUPPRESSED_BY_BASELINE;
		if (finding->suppression)
			totals->suppressed++;
		else
			totals->findings[finding->severity]++;
	}
}

uint64_t totals_open(const struct totals *totals)
{
	return totals->findings[SEVERITY_NOTE] + totals->findings[SEVERITY_WARNING] +
	       totals->findings[SEVERITY_ERROR];
}

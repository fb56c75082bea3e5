#include "report/audit/cause_tally.h"

#include "base/map.h"
#include "report/terminal.h"

#include <inttypes.h>

static bool is_better_example(const struct finding_record *finding, const struct finding_record *best)
{
	if (!best)
		return true;
	return finding->severity != best->severity ? finding->severity > best->severity
						   : best->whole_file && !finding->whole_file;
}

/* `functions` has those that are counted already. */
static void add_finding(struct cause_tally *tally, const struct finding_record *finding,
			struct map *functions)
{
	vector_push(&tally->findings, finding);
	if (finding->suppression) {
		tally->suppressed++;
		return;
	}
	tally->open++;
	tally->by_severity[finding->severity]++;
	tally->worst = MAX(tally->worst, finding->severity);
	if (is_better_example(finding, tally->example))
		tally->example = finding;
	if (!finding->whole_file && (*map_insert(functions, finding_function_key(finding)))++ == 0)
		tally->functions++;
}

static int compare_tallies(const void *left_item, const void *right_item)
{
	const struct cause_tally *left = left_item;
	const struct cause_tally *right = right_item;

	if (left->worst != right->worst)
		return compare_u64(right->worst, left->worst);
	if (left->open != right->open)
		return compare_u64(right->open, left->open);
	return compare_u64((uintptr_t)left->cause, (uintptr_t)right->cause);
}

cause_tallies cause_tallies_of(const struct file_record *file)
{
	CLEANUP(map_deinit) struct map functions = {0};
	cause_tallies tallies = {0};
	size_t kept = 0;

	vector_for_each (cause, &file->causes)
		vector_push(&tallies, (struct cause_tally){.cause = cause});
	vector_for_each (finding, &file->findings)
		add_finding(&tallies.items[finding->cause], finding, &functions);
	vector_for_each (tally, &tallies)
		if (tally->findings.count)
			tallies.items[kept++] = *tally;
	tallies.count = kept;
	vector_sort(&tallies, compare_tallies);
	return tallies;
}

void cause_tallies_deinit(cause_tallies *tallies)
{
	vector_for_each (tally, tallies)
		vector_deinit(&tally->findings);
	vector_deinit(tallies);
}

char *cause_tally_describe(const struct cause_tally *tally)
{
	CLEANUP(arena_deinit) struct arena arena = {0};
	const char *text = "";

	for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--) {
		uint64_t count = tally->by_severity[severity];

		if (count)
			text = arena_format(&arena, "%s%s%" PRIu64 " %s%s", text, *text ? " and " : "", count,
					    severity_name((enum severity)severity), plural(count));
	}
	if (tally->functions)
		text = arena_format(&arena, "%s in %" PRIu64 " function%s", text, tally->functions,
				    plural(tally->functions));
	if (tally->suppressed)
		text = arena_format(&arena, "%s%s%" PRIu64 " suppressed", text, *text ? ", " : "",
				    tally->suppressed);
	return memory_string(text);
}

/* Counts the code that the checks have judged, and lists the rest. */
#include "checks/verdict.h"

static int compare_skips(const void *left_item, const void *right_item)
{
	const struct hole *left = &((const struct skip *)left_item)->hole;
	const struct hole *right = &((const struct skip *)right_item)->hole;

	if (left->start != right->start)
		return compare_u64(left->start, right->start);
	return left->end != right->end ? compare_u64(right->end, left->end)
				       : strcmp(left->reason, right->reason);
}

/* Lists each byte once, joins neighbours that have one reason, and gives the number of bytes. */
static uint64_t list_unchecked(struct audit *audit, struct audit_result *result)
{
	uint64_t bytes = 0;
	uint64_t end = 0;

	vector_sort(&audit->log.skips, compare_skips);
	vector_for_each (skip, &audit->log.skips) {
		struct unchecked *last = result->unchecked.count ? vector_last(&result->unchecked) : NULL;
		uint64_t start = MAX(skip->hole.start, end);

		if (skip->hole.end <= start && skip->hole.end != skip->hole.start)
			continue;
		if (last && strcmp(last->reason, skip->hole.reason) == 0 &&
		    code_skip_padding(&audit->object.code, end, start) == start)
			last->size = skip->hole.end - last->address;
		else
			vector_push(&result->unchecked,
				    (struct unchecked){start, skip->hole.end - start, skip->hole.reason});
		bytes += skip->hole.end - start;
		end = skip->hole.end;
	}
	return bytes;
}

void coverage_count(struct audit *audit, struct audit_result *result)
{
	const struct exploration *exploration = &audit->exploration;
	struct coverage *coverage = &result->coverage;
	struct map incomplete = {0};

	/* Code that no check applies to is neither checked nor unchecked. */
	if (audit->program.object && !exploration->abandoned)
		coverage->code_bytes = address_set_count(&audit->read) << audit->object.code.alignment_shift;
	coverage->code_bytes += exploration->unexplored_bytes;

	uint64_t unchecked_bytes = list_unchecked(audit, result);

	coverage->checked_bytes = coverage->code_bytes - MIN(unchecked_bytes, coverage->code_bytes);
	result->canaries = audit->log.canaries;
	coverage->functions = exploration->functions.count;
	vector_for_each (skip, &audit->log.skips)
		if (skip->function != NO_FUNCTION)
			coverage->incomplete_functions += (*map_insert(&incomplete, skip->function))++ == 0;
	map_deinit(&incomplete);
}

/* Joins the functions that share signed code into groups, and drops each group that has a flaw. */
#include "rewrite/survey/surveyor.h"

struct grouping {
	struct surveyor *surveyor;
	struct map parents; /* of functions that are not the name of their group */
	struct map flaws;   /* by group: the reason, as a number */
};

static uint64_t group_of(struct grouping *grouping, uint64_t function)
{
	for (uint64_t *parent; (parent = map_find(&grouping->parents, function)); function = *parent) {
		const uint64_t *grandparent = map_find(&grouping->parents, *parent);

		*parent = grandparent ? *grandparent : *parent;
	}
	return function;
}

static void join(struct grouping *grouping, uint64_t one, uint64_t other)
{
	one = group_of(grouping, one);
	other = group_of(grouping, other);
	if (one != other)
		*map_insert(&grouping->parents, MAX(one, other)) = MIN(one, other);
}

static void add_flaw(struct grouping *grouping, uint64_t function, const char *reason)
{
	*map_insert(&grouping->flaws, group_of(grouping, function)) = (uintptr_t)reason;
}

static void merge_framed(struct grouping *grouping)
{
	struct surveyor *surveyor = grouping->surveyor;
	struct survey *survey = surveyor->survey;

	sorted_sort(SORTED(&surveyor->framed));
	vector_for_each (range, &surveyor->framed) {
		struct owned_range *last =
			survey->signed_code.count ? vector_last(&survey->signed_code) : NULL;

		if (last && range->start < last->end) {
			join(grouping, last->function, range->function);
			last->end = MAX(last->end, range->end);
		} else {
			vector_push(&survey->signed_code, *range);
		}
	}
}

/* Whoever runs a signing step also runs framed code, so only that need be looked at. */
static void spoil_range(struct grouping *grouping, uint64_t start, uint64_t end, const char *reason)
{
	const struct survey *survey = grouping->surveyor->survey;

	for (size_t i = sorted_count_below(SORTED(&survey->signed_code), end);
	     i-- > 0 && survey->signed_code.items[i].end > start;)
		add_flaw(grouping, survey->signed_code.items[i].function, reason);
}

static void find_flaws(struct grouping *grouping, const struct audit *audit)
{
	const struct surveyor *surveyor = grouping->surveyor;
	const struct survey *survey = surveyor->survey;

	vector_for_each (range, &survey->code)
		if (!map_find(&surveyor->signable, range->function))
			spoil_range(grouping, range->start, range->end,
				    "it shares code with a function that stays unsigned");
	/* Code that no known path reaches may hold another way out. */
	vector_for_each (hole, &audit->exploration.holes) {
		const struct start *covering = object_extent(&audit->object, hole->start).covering;

		spoil_range(grouping, covering ? covering->address : hole->start,
			    covering ? covering->end : hole->end,
			    "some of its code is not known to be reached");
	}
	vector_for_each (unmended, &survey->unmended)
		if (unmended->fix != FIX_NX && map_find(&surveyor->signable, unmended->function))
			add_flaw(grouping, unmended->function, unmended->reason);
}

static const char *flaw_of(struct grouping *grouping, uint64_t function)
{
	const uint64_t *flaw = map_find(&grouping->flaws, group_of(grouping, function));

	return flaw ? (const char *)(uintptr_t)*flaw : NULL; /* NOLINT(performance-no-int-to-ptr) */
}

static void keep_flawless(struct grouping *grouping)
{
	struct survey *survey = grouping->surveyor->survey;
	size_t kept = 0;

	sorted_sort(SORTED(&survey->signing_steps));
	vector_for_each (step, &survey->signing_steps) {
		const char *flaw = flaw_of(grouping, step->group);

		if (flaw)
			survey_leave(survey, FIX_PAC_RET, step->group, step->group, flaw);
		step->group = group_of(grouping, step->group);
		if (!flaw && (!kept || survey->signing_steps.items[kept - 1].address != step->address))
			survey->signing_steps.items[kept++] = *step;
	}
	survey->signing_steps.count = kept;
	kept = 0;
	vector_for_each (range, &survey->signed_code) {
		range->function = group_of(grouping, range->function);
		if (!flaw_of(grouping, range->function))
			survey->signed_code.items[kept++] = *range;
	}
	survey->signed_code.count = kept;
}

void survey_settle_signing(struct surveyor *surveyor, const struct audit *audit)
{
	struct grouping grouping = {.surveyor = surveyor};

	merge_framed(&grouping);
	find_flaws(&grouping, audit);
	keep_flawless(&grouping);
	map_deinit(&grouping.parents);
	map_deinit(&grouping.flaws);
}

/* Findings become subjects and their sites, sites get owners, and each owner's sites become a cause. */
#include "causes/causes.h"

#include "base/map.h"
#include "causes/group.h"

#define NO_GROUP SIZE_MAX

struct finder {
	const struct audit_result *result;
	struct origins origins;
	VECTOR(struct subject) subjects;
	struct map subject_by_rule; /* from a rule's address to 1 + a position */
	VECTOR(struct group) groups;
};

static int check_of(const struct rule *rule)
{
	int check = 0;

	while (!check_has_rule(checks[check], rule))
		check++;
	return check;
}

static struct subject *subject_of(struct finder *finder, const struct rule *rule)
{
	uint64_t *known = map_insert(&finder->subject_by_rule, (uintptr_t)rule);

	if (!*known) {
		struct subject subject = {
			.topic = topic_of(rule), .check = check_of(rule), .file_group = NO_GROUP};

		for (size_t i = 0; subject.topic && i < finder->subjects.count; i++)
			if (finder->subjects.items[i].topic == subject.topic)
				*known = i + 1;
		if (!*known) {
			vector_push(&finder->subjects, subject);
			*known = finder->subjects.count;
		}
	}
	return &finder->subjects.items[*known - 1];
}

static void drop_repeated_sites(struct subject *subject)
{
	size_t kept = 0;

	sorted_sort(SORTED(&subject->sites));
	vector_for_each (site, &subject->sites)
		if (!kept || subject->sites.items[kept - 1].address != site->address)
			subject->sites.items[kept++] = *site;
	subject->sites.count = kept;
}

static void find_subjects(struct finder *finder)
{
	vector_for_each (finding, &finder->result->findings) {
		struct subject *subject = subject_of(finder, finding->rule);

		if (finding->whole_file)
			subject->is_absent |= finding->rule == checks[subject->check]->absent_rule;
		else if (!subject->sites.count ||
			 vector_last(&subject->sites)->address != finding->function_address)
			vector_push(&subject->sites, (struct site){.address = finding->function_address});
	}
	vector_for_each (subject, &finder->subjects)
		drop_repeated_sites(subject);
}

static const char *if_same(const char *one, const char *other)
{
	return one && other && strcmp(one, other) == 0 ? one : NULL;
}

static void add_origin(struct group *group, const struct origin *origin)
{
	bool is_first = group->functions == 0;

	group->by_language[origin->language]++;
	group->by_clue[origin->clue]++;
	group->toolchain = is_first ? origin->toolchain : if_same(group->toolchain, origin->toolchain);
	group->source = is_first ? origin->source : if_same(group->source, origin->source);
}

static void group_sites(struct finder *finder, struct subject *subject)
{
	CLEANUP(map_deinit) struct map by_key = {0}; /* to 1 + a group's position */

	vector_for_each (site, &subject->sites) {
		uint64_t *known = map_insert(&by_key, site->key);

		if (!*known) {
			vector_push(&finder->groups,
				    (struct group){.subject = subject, .owner = site->owner, .first = site});
			*known = finder->groups.count;
		}
		site->group = *known - 1;

		struct group *group = &finder->groups.items[site->group];

		if (!site->starts_run && site[-1].group == site->group)
			vector_last(&group->ranges)->end = site->end;
		else
			vector_push(&group->ranges, (struct address_range){site->address, site->end});
		add_origin(group, &site->origin);
		group->functions++;
	}
}

/* The finding that a protection is absent goes with the code that makes it so, if that is most of the file.
 */
static size_t group_for_file(struct finder *finder, const struct subject *subject)
{
	struct origin origin = origin_of_file(&finder->origins);
	struct group own = {.subject = subject, .owner = OWNER_FILE};

	for (size_t i = 0; subject->is_absent && i < finder->groups.count; i++) {
		const struct group *group = &finder->groups.items[i];
		bool is_whole = origin.language == LANGUAGE_GO ? group->by_language[LANGUAGE_GO] > 0
							       : group->owner == OWNER_NEARLY_ALL;

		if (group->subject == subject && is_whole)
			return i;
	}
	add_origin(&own, &origin);
	vector_push(&finder->groups, own);
	return finder->groups.count - 1;
}

static size_t add_finding(struct finder *finder, const struct finding *finding)
{
	struct subject *subject = subject_of(finder, finding->rule);
	const struct site *site = sorted_find(SORTED(&subject->sites), finding->function_address);

	if (finding->whole_file && subject->file_group == NO_GROUP)
		subject->file_group = group_for_file(finder, subject);

	size_t position = finding->whole_file ? subject->file_group : site->group;
	struct group *group = &finder->groups.items[position];

	if (group->findings++ == 0)
		group->rule = finding->rule;
	group->worst = MAX(group->worst, finding->severity);
	return position;
}

static int compare_groups(const void *left_item, const void *right_item)
{
	const struct group *left = *(const struct group *const *)left_item;
	const struct group *right = *(const struct group *const *)right_item;

	if (left->worst != right->worst)
		return compare_u64(right->worst, left->worst);
	if (left->findings != right->findings)
		return compare_u64(right->findings, left->findings);
	return compare_u64((uintptr_t)left, (uintptr_t)right);
}

/* `causes->of_finding` has positions of groups, and gets those of causes. */
static void describe_worst_first(struct finder *finder, struct causes *causes)
{
	size_t count = finder->groups.count;
	AUTO_FREE const struct group **order = memory_zeroed(count, sizeof(struct group *));
	AUTO_FREE size_t *ranks = memory_zeroed(count, sizeof *ranks);

	for (size_t i = 0; i < count; i++)
		order[i] = &finder->groups.items[i];
	qsort(order, count, sizeof(struct group *), compare_groups);
	causes->items = arena_new(finder->origins.arena, struct cause, count);
	causes->count = count;
	for (size_t rank = 0; rank < count; rank++) {
		causes->items[rank] = group_describe(order[rank], &finder->origins);
		ranks[order[rank] - finder->groups.items] = rank;
	}
	for (size_t i = 0; i < finder->result->findings.count; i++)
		causes->of_finding[i] = ranks[causes->of_finding[i]];
}

static void finder_deinit(struct finder *finder)
{
	vector_for_each (group, &finder->groups)
		vector_deinit(&group->ranges);
	vector_deinit(&finder->groups);
	vector_for_each (subject, &finder->subjects)
		vector_deinit(&subject->sites);
	vector_deinit(&finder->subjects);
	map_deinit(&finder->subject_by_rule);
	origins_deinit(&finder->origins);
}

/* Not inlined, so that bench/areas/causes.py finds it in a profile. */
__attribute__((noinline)) struct causes causes_find(const struct audit *audit,
						    const struct audit_result *result,
						    const struct debug_reader *debug, struct arena *arena)
{
	CLEANUP(finder_deinit) struct finder finder = {.result = result};
	struct causes causes = {0};

	if (!result->findings.count)
		return causes;
	origins_init(&finder.origins, audit, debug, !vector_last(&result->findings)->whole_file, arena);
	find_subjects(&finder);
	owners_assign(finder.subjects.items, finder.subjects.count, &finder.origins);
	vector_for_each (subject, &finder.subjects)
		group_sites(&finder, subject);
	causes.of_finding = arena_new(arena, size_t, result->findings.count);
	for (size_t i = 0; i < result->findings.count; i++)
		causes.of_finding[i] = add_finding(&finder, &result->findings.items[i]);
	describe_worst_first(&finder, &causes);
	return causes;
}

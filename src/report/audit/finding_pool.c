#include "report/audit/finding_pool.h"

#include "base/memory.h"
#include "report/audit/identity.h"
#include "report/audit/rules.h"

/* Chains hold positions plus one, so that 0 ends them. */
struct finding_link {
	struct known_finding *finding;
	size_t next;
};

static struct known_finding known_finding_of(const struct file_record *file,
					     const struct finding_record *finding)
{
	int rule = finding->severity == SEVERITY_NOTE ? rules_find(finding->rule) : -1;
	int check = check_find(file->causes.items[finding->cause].check);

	return (struct known_finding){
		.check = check < 0 ? 0 : (check_set)1 << check,
		.rule = identity_of_text(finding->rule),
		/* A gap's severity tells only whether its check was required, and once did not even tell
		   that. */
		.severity = rule >= 0 && rules_at((size_t)rule)->is_gap ? SEVERITY_ERROR : finding->severity,
		.place = file->build_id && !finding->whole_file
				 ? identity_combine(identity_of_text(file->build_id),
						    finding->place.location.address)
				 : 0,
		.name = finding->function ? identity_of_function(finding->function) : 0,
		.shape = finding->function_shape,
		.offset = finding->place.location.address - finding->function_location.address,
	};
}

static uint64_t function_key(const struct finding_record *finding)
{
	const struct location *start = &finding->function_location;

	return identity_combine(start->section ? identity_of_text(start->section) : 0, start->address);
}

static uint64_t hash_uses(const struct traits *traits)
{
	uint64_t hash = HASH_SEED;

	for (size_t i = 0; i < MOST_USES; i++)
		if (traits->uses[i] % USE_KINDS != USES_CODE)
			hash = identity_combine(hash, traits->uses[i]);
	return hash;
}

struct known_findings known_findings_of(const struct file_record *file, struct arena *arena)
{
	struct known_findings known = {.items = arena_new(arena, struct known_finding, file->findings.count)};
	CLEANUP(map_deinit) struct map positions = {0}; /* of the functions */
	size_t function_count = 0;

	vector_for_each (finding, &file->findings)
		function_count += finding->function_traits != NULL;
	known.functions.items = arena_new(arena, struct known_function, function_count);
	vector_for_each (finding, &file->findings) {
		struct known_finding *item = &known.items[known.count++];

		*item = known_finding_of(file, finding);
		if (finding->function_traits) {
			*map_insert(&positions, function_key(finding)) = known.functions.count;
			known.functions.items[known.functions.count++] =
				(struct known_function){.name = item->name,
							.shape = item->shape,
							.traits = *finding->function_traits};
		}

		const uint64_t *position =
			finding->whole_file ? NULL : map_find(&positions, function_key(finding));

		if (position) {
			item->function = &known.functions.items[*position];
			item->uses = hash_uses(&item->function->traits);
		}
	}
	return known;
}

/* One way to pair old findings with new ones. */
struct pass {
	bool by_place;
	bool by_function;
	bool by_name;
	bool by_shape;
	bool by_offset;
	bool (*takes_old)(const struct known_finding *finding);
	bool (*takes_new)(const struct known_finding *finding);
};

static bool any(const struct known_finding *finding)
{
	(void)finding;
	return true;
}

static bool named(const struct known_finding *finding)
{
	return finding->name != 0;
}

static bool unnamed(const struct known_finding *finding)
{
	return finding->name == 0;
}

static bool placed(const struct known_finding *finding)
{
	return finding->place != 0;
}

static bool paired(const struct known_finding *finding)
{
	return finding->function != NULL;
}

/* The surest first, so that what is left over is the gap that is really new. */
static const struct pass passes[] = {
	/* A later release may find more of a function, which changes its shape. */
	{.by_place = true, .takes_old = placed, .takes_new = placed},
	{.by_function = true, .by_offset = true, .takes_old = paired, .takes_new = paired},
	{.by_function = true, .takes_old = paired, .takes_new = paired},
	{.by_name = true, .by_shape = true, .by_offset = true, .takes_old = any, .takes_new = any},
	{.by_name = true, .by_offset = true, .takes_old = named, .takes_new = named},
	{.by_name = true, .takes_old = named, .takes_new = named},
	{.by_shape = true, .takes_old = unnamed, .takes_new = any},
	{.by_shape = true, .takes_old = any, .takes_new = unnamed},
};

/* Different functions often share a shape. Where both sides have traits, `with_uses` tells them apart. */
static uint64_t key_of(const struct known_finding *finding, const struct pass *pass, enum severity severity,
		       bool with_uses)
{
	uint64_t key = identity_combine(finding->rule, (uint64_t)(pass - passes));

	key = identity_combine(key, severity);
	key = identity_combine(key, pass->by_place ? finding->place : 0);
	key = identity_combine(key, pass->by_function ? (uintptr_t)finding->function : 0);
	key = identity_combine(key, pass->by_name ? finding->name : 0);
	key = identity_combine(key, pass->by_shape ? finding->shape : 0);
	key = identity_combine(key, pass->by_shape && with_uses ? finding->uses : 0);
	return identity_combine(key, pass->by_offset ? finding->offset : 0);
}

static void link_finding(struct finding_pool *pool, struct known_finding *old, uint64_t key)
{
	uint64_t *chain = map_insert(&pool->chains, key);

	vector_push(&pool->links, (struct finding_link){old, *chain});
	*chain = pool->links.count;
}

void finding_pool_add(struct finding_pool *pool, struct known_finding *old)
{
	pool->lacks_traits |= old->shape && !old->function;
	for (const struct pass *pass = passes; pass < passes + ARRAY_LENGTH(passes); pass++) {
		if (old->matched || !pass->takes_old(old))
			continue;
		link_finding(pool, old, key_of(old, pass, old->severity, false));
		if (pass->by_shape && old->uses)
			link_finding(pool, old, key_of(old, pass, old->severity, true));
	}
}

static void take_partner(struct finding_pool *pool, const struct pass *pass, struct known_finding *new,
			 enum severity severity)
{
	uint64_t *chain = map_find(&pool->chains, key_of(new, pass, severity, !pool->lacks_traits));

	while (chain && *chain && !new->matched) {
		const struct finding_link *link = &pool->links.items[*chain - 1];

		*chain = link->next;
		if (!link->finding->matched)
			new->matched = link->finding->matched = true;
	}
}

void finding_pool_cover(struct finding_pool *pool, struct file_record *file, struct known_functions earlier)
{
	CLEANUP(arena_deinit) struct arena arena = {0};
	struct known_findings known = known_findings_of(file, &arena);
	struct known_finding *new = known.items;
	size_t count = known.count;

	function_pairs_find(earlier, known.functions);
	vector_for_each (finding, &known)
		finding->function = finding->function ? finding->function->partner : NULL;
	for (const struct pass *pass = passes; pass < passes + ARRAY_LENGTH(passes); pass++)
		for (size_t i = 0; i < count; i++)
			for (int old = new[i].severity;
			     old <= SEVERITY_ERROR && !new[i].matched && pass->takes_new(&new[i]); old++)
				take_partner(pool, pass, &new[i], (enum severity)old);
	for (size_t i = 0; i < count; i++) {
		struct finding_record *finding = &file->findings.items[i];

		if (new[i].matched && !finding->suppression) {
			finding->suppression = SUPPRESSED_BY_BASELINE;
			finding->suppression_reason = "already in the baseline";
		}
	}
}

void finding_pool_deinit(struct finding_pool *pool)
{
	map_deinit(&pool->chains);
	vector_deinit(&pool->links);
}

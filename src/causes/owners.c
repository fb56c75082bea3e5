#include "causes/owners.h"

#include "base/map.h"

enum {
	NEARLY_ALL = 9,     /* functions without an option for each one that shows it */
	MOST_BETWEEN = 16,  /* functions between two neighbours, where no sign can part them */
	MOST_CAUSES = 5,    /* of a check, past which those without a name are put together */
	LARGE_SHARE = 5,    /* a run that has this part of its topic's functions stays apart for longer */
	MOST_SIBLINGS = 64, /* functions of a source that are searched for a sign, each way */
	LONGEST_START_CODE = 128, /* bytes of a function */
	FARTHEST_LOAN = 16384     /* bytes over which a function lends its origin to a neighbour */
};

static size_t position_of(const struct audit *audit, uint64_t address)
{
	return sorted_count_below(SORTED(&audit->exploration.functions), address);
}

static struct address_range code_of_function(const struct audit *audit, uint64_t address)
{
	return exploration_code_of(&audit->exploration, &audit->object, address);
}

static option_sign *sign_of(const struct subject *subject)
{
	return subject->topic ? subject->topic->sign : NULL;
}

static bool shows_option(const struct subject *subject, const struct audit *audit, uint64_t address)
{
	return !sorted_find(SORTED(&subject->sites), address) &&
	       sign_of(subject)(&audit->object, code_of_function(audit, address));
}

/* Linkers keep an object's functions together, so one that has the option parts two objects that lack it. */
static bool are_neighbours(const struct subject *subject, const struct audit *audit,
			   const struct site *before, const struct site *after)
{
	const struct code *code = &audit->object.code;
	size_t first = position_of(audit, before->address + 1);
	size_t end = position_of(audit, after->address);

	if (!audit->object.is_linked &&
	    code_area_at(code, before->address) != code_area_at(code, after->address))
		return false;
	if (!sign_of(subject))
		return end - first <= MOST_BETWEEN;
	for (size_t i = first; i < end; i++)
		if (shows_option(subject, audit, audit->exploration.functions.items[i]))
			return false;
	return true;
}

static bool is_nearly_absent(const struct subject *subject, const struct audit *audit)
{
	size_t lacking = subject->sites.count - subject->go_sites;
	size_t showing = 0;

	if (!lacking || !sign_of(subject))
		return subject->is_absent;
	vector_for_each (function, &audit->exploration.functions) {
		showing += shows_option(subject, audit, *function);
		if (showing * NEARLY_ALL > lacking)
			return false;
	}
	/* A few gaps in a file that has nothing else to protect are still gaps. */
	return showing || subject->is_absent || lacking >= NEARLY_ALL;
}

/* `step` is 1 or -1. The search ends where the source does. */
static bool sibling_has_option(const struct subject *subject, const struct site *site,
			       struct origins *origins, int step)
{
	const struct audit *audit = origins->audit;
	size_t position = position_of(audit, site->address) + (size_t)step;

	for (unsigned i = 0; i < MOST_SIBLINGS && position < audit->exploration.functions.count;
	     i++, position += (size_t)step) {
		uint64_t function = audit->exploration.functions.items[position];
		const char *source = origin_of_function(origins, code_of_function(audit, function)).source;

		if (source && strcmp(source, site->origin.source) != 0)
			return false;
		if (source && shows_option(subject, audit, function))
			return true;
	}
	return false;
}

bool source_has_option(const struct subject *subject, const struct site *site, struct origins *origins)
{
	return sign_of(subject) && (sibling_has_option(subject, site, origins, -1) ||
				    sibling_has_option(subject, site, origins, 1));
}

/* Landmarks and static functions mark some of their code, and not where it ends. */
static bool may_lend(const struct origins *origins, const struct origin *origin)
{
	return origin->clue == CLUE_RUST_LANDMARKS ||
	       (origin->clue == CLUE_SYMBOL_TABLE && !origins->sources.marks_every_section);
}

static void lend_origin(const struct site *lender, struct site *site)
{
	uint64_t distance = MAX(lender->address, site->address) - MIN(lender->address, site->address);
	bool fits = site->origin.clue == CLUE_NONE ||
		    (site->origin.clue == CLUE_MANGLING && site->origin.language == lender->origin.language);

	if (fits && distance <= FARTHEST_LOAN) {
		site->origin = lender->origin;
		site->origin.clue = CLUE_NEIGHBOURS;
	}
}

static void borrow_from_neighbours(struct subject *subject, const struct origins *origins)
{
	const struct site *lender = NULL;

	vector_for_each (site, &subject->sites) {
		if (may_lend(origins, &site->origin))
			lender = site;
		else if (site->starts_run)
			lender = NULL;
		else if (lender)
			lend_origin(lender, site);
	}
	lender = NULL;
	for (size_t i = subject->sites.count; i-- > 0;) {
		struct site *site = &subject->sites.items[i];

		if (may_lend(origins, &site->origin))
			lender = site;
		else if (lender)
			lend_origin(lender, site);
		if (site->starts_run)
			lender = NULL;
	}
}

static void set_owner(struct site *site, enum owner_kind owner, const char *name, uint64_t number)
{
	uint64_t numbers[] = {owner, number};

	site->owner = owner;
	site->key = hash_bytes(hash_bytes(HASH_SEED, numbers, sizeof numbers), name, name ? strlen(name) : 0);
}

static bool is_compiled(const struct origin *origin)
{
	return origin->language != LANGUAGE_ASSEMBLY &&
	       (origin->language != LANGUAGE_UNKNOWN || origin->toolchain);
}

static void assign_owners(struct subject *subject, bool is_nearly_all)
{
	bool is_fault = subject->topic && subject->topic->fault;
	const struct site *run = NULL;

	vector_for_each (site, &subject->sites) {
		const struct origin *origin = &site->origin;
		bool is_assembly = origin->language == LANGUAGE_ASSEMBLY;

		if (site->starts_run || !run || site[-1].owner != OWNER_RUN ||
		    is_assembly != (run->origin.language == LANGUAGE_ASSEMBLY))
			run = site;
		/* No remedy for the rest applies to Go, so it stands apart even then. */
		if (is_nearly_all && origin->language != LANGUAGE_GO)
			set_owner(site, OWNER_NEARLY_ALL, NULL, 0);
		else if (origin->language == LANGUAGE_GO || origin->language == LANGUAGE_RUST)
			set_owner(site, OWNER_LANGUAGE, NULL, origin->language);
		else if (origin->clue == CLUE_STUBS)
			set_owner(site, OWNER_LINKER, NULL, 0);
		else if (origin->clue == CLUE_START_FILE || origin->clue == CLUE_RUN_BY_LOADER)
			set_owner(site, OWNER_START_FILES, NULL, 0);
		else if (is_fault && (is_compiled(origin) || !subject->topic->for_assembly))
			set_owner(site, OWNER_COMPILER, origin->toolchain, 0);
		else if (origin->source)
			set_owner(site, OWNER_SOURCE, origin->source, 0);
		else
			set_owner(site, OWNER_RUN, NULL, run->address);
	}
}

/* The loader calls the start files through pointers, and they are the usual reason for an unmarked file. */
static bool looks_like_start_file(const struct subject *subject, const struct audit *audit,
				  const struct site *site)
{
	const struct start *start = object_start_at(&audit->object, site->address);

	return sign_of(subject) == starts_with_landing_pad &&
	       (site->origin.clue == CLUE_NONE || site->origin.clue >= CLUE_FIRST_GUESS) && start &&
	       start->evidence & EVIDENCE_BIT(EVIDENCE_STARTUP) &&
	       site->end - site->address <= LONGEST_START_CODE;
}

static void study_subject(struct subject *subject, struct origins *origins)
{
	const struct audit *audit = origins->audit;

	vector_for_each (site, &subject->sites) {
		struct address_range code = code_of_function(audit, site->address);

		site->end = code.end;
		site->origin = origin_of_function(origins, code);
		if (looks_like_start_file(subject, audit, site))
			site->origin = (struct origin){.clue = CLUE_RUN_BY_LOADER};
		subject->go_sites += site->origin.language == LANGUAGE_GO;
		site->starts_run =
			site == subject->sites.items || !are_neighbours(subject, audit, site - 1, site);
	}

	borrow_from_neighbours(subject, origins);
	assign_owners(subject, is_nearly_absent(subject, audit));
}

static void count_sites_by_key(const struct subject *subject, struct map *sizes)
{
	vector_for_each (site, &subject->sites)
		++*map_insert(sizes, site->key);
}

static size_t count_causes(const struct subject *subjects, size_t count, int check)
{
	size_t causes = 0;

	for (const struct subject *subject = subjects; subject < subjects + count; subject++) {
		CLEANUP(map_deinit) struct map sizes = {0};

		if (subject->check == check)
			count_sites_by_key(subject, &sizes);
		causes += sizes.count;
	}
	return causes;
}

/* Without a sign, nothing shows that the other sources had the option: they may just not have needed it. */
static bool may_fold(const struct subject *subject, const struct site *site)
{
	return site->owner == OWNER_RUN ||
	       (site->owner == OWNER_SOURCE && !sign_of(subject) && is_compiled(&site->origin));
}

static void fold_small_runs(struct subject *subject)
{
	size_t least = MAX(subject->sites.count / LARGE_SHARE, LARGE_SHARE);
	CLEANUP(map_deinit) struct map sizes = {0};

	count_sites_by_key(subject, &sizes);
	vector_for_each (site, &subject->sites)
		if (may_fold(subject, site) && *map_find(&sizes, site->key) < least)
			set_owner(site, OWNER_SCATTERED, NULL, site->origin.language == LANGUAGE_ASSEMBLY);
}

static void fold_all_runs(struct subject *subject)
{
	vector_for_each (site, &subject->sites)
		if (may_fold(subject, site) || site->owner == OWNER_SCATTERED)
			set_owner(site, OWNER_SCATTERED, NULL, 0);
}

static void fold_if_many(struct subject *subjects, size_t count, int check, void (*fold)(struct subject *))
{
	if (count_causes(subjects, count, check) <= MOST_CAUSES)
		return;
	for (size_t i = 0; i < count; i++)
		if (subjects[i].check == check)
			fold(&subjects[i]);
}

void owners_assign(struct subject *subjects, size_t count, struct origins *origins)
{
	for (size_t i = 0; i < count; i++)
		study_subject(&subjects[i], origins);
	for (int check = 0; check < (int)check_count; check++) {
		fold_if_many(subjects, count, check, fold_small_runs);
		fold_if_many(subjects, count, check, fold_all_runs);
	}
}

#include "report/audit/function_pairs.h"

#include "base/map.h"
#include "base/sorted.h"
#include "report/audit/identity.h"

enum {
	/* A key that more of the unpaired functions have says too little, and would take quadratic time. */
	MOST_WITH_KEY = 12,
	BAND_SIZE = 4, /* the bins of a sketch that make one key */
	MOST_KEYS = 1 + 2 + MOST_USES + SKETCH_SIZE / BAND_SIZE,
	NEIGHBOURHOOD = 3, /* functions on each side */
};

/*
 * Likeness runs from 0 to 1, and code that has not changed gets 1 more. Each round asks for less, and builds
 * on the pairs of those before.
 */
static const double demands[] = {1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.45, 0.45};

/* How much each trait says. `make bench BENCH=upgrade` shows what a change here does. */
static const double use_weights[USE_KINDS] = {[USES_CODE] = 1, [USES_NAME] = 2, [USES_TEXT] = 6};
static const double sketch_bin_weight = 0.5;
static const double same_neighbour_weight = 4;
static const double other_neighbour_weight = 2;
static const double size_share = 0.3; /* of the likeness, which a change of size can take away */

struct keyed_function {
	uint64_t key;
	struct known_function *function;
};

struct candidate {
	uint64_t unlikeness; /* for sorting */
	struct known_function *old;
	struct known_function *new;
};

struct pairing {
	struct known_functions old;
	struct known_functions new;
	struct map old_names; /* to how many functions have them */
	struct map new_names;
	double demand;
	VECTOR(struct keyed_function) index; /* of the unpaired old functions, by key */
	VECTOR(struct candidate) candidates;
};

/* Weights of what two functions have in common, and of what either has. */
struct overlap {
	double shared;
	double all;
};

static void weigh(struct overlap *overlap, double weight, bool is_shared)
{
	overlap->shared += is_shared ? weight : 0;
	overlap->all += weight;
}

/* Past the last use of a full sample nothing is known of that function, so the comparison ends there. */
static void weigh_uses(struct overlap *overlap, const uint32_t *old, const uint32_t *new)
{
	for (size_t i = 0, j = 0; i < MOST_USES && j < MOST_USES && (old[i] || new[j]);) {
		uint32_t lowest = !new[j] || (old[i] && old[i] < new[j]) ? old[i] : new[j];

		weigh(overlap, use_weights[lowest % USE_KINDS], old[i] == new[j]);
		i += old[i] == lowest;
		j += new[j] == lowest;
	}
}

/* The nearest function with a partner, a few steps before or after this one; or NULL. */
static const struct known_function *paired_neighbour(struct known_functions side,
						     const struct known_function *function, int step)
{
	size_t index = (size_t)(function - side.items);

	for (int i = 0; i < NEIGHBOURHOOD; i++) {
		index += (size_t)step;
		if (index < side.count && side.items[index].partner)
			return &side.items[index];
	}
	return NULL;
}

static bool share_neighbour(const struct pairing *pairing, const struct known_function *old,
			    const struct known_function *new, bool after)
{
	const struct known_function *of_old = paired_neighbour(pairing->old, old, after ? 1 : -1);
	const struct known_function *of_new = paired_neighbour(pairing->new, new, after ? 1 : -1);
	uint32_t was_next = old->traits.neighbours[after];
	uint32_t is_next = new->traits.neighbours[after];

	if (was_next && was_next == is_next)
		return true;
	if (!of_old || of_old->partner != of_new)
		return false;
	/* A function without findings that has come between them may be the old one, mended. */
	return was_next != of_old->traits.itself || is_next == of_new->traits.itself ||
	       of_new != (after ? new + 1 : new - 1);
}

static double likeness_of(const struct pairing *pairing, const struct known_function *old,
			  const struct known_function *new)
{
	const struct traits *was = &old->traits;
	const struct traits *is = &new->traits;
	struct overlap overlap = {0};

	weigh_uses(&overlap, was->uses, is->uses);
	for (int after = 0; after < 2; after++) {
		bool is_shared = share_neighbour(pairing, old, new, after);

		weigh(&overlap, is_shared ? same_neighbour_weight : other_neighbour_weight, is_shared);
	}
	for (size_t i = 0; i < SKETCH_SIZE; i++)
		if (was->sketch[i] || is->sketch[i])
			weigh(&overlap, sketch_bin_weight, was->sketch[i] == is->sketch[i]);

	double change_of_size = 1 - (MIN(was->size, is->size) + 1.0) / (MAX(was->size, is->size) + 1.0);

	return overlap.shared / overlap.all * (1 - size_share * change_of_size);
}

static bool is_unchanged(const struct known_function *old, const struct known_function *new)
{
	const struct traits *was = &old->traits;
	const struct traits *is = &new->traits;

	return memcmp(was->uses, is->uses, sizeof is->uses) == 0 &&
	       memcmp(was->sketch, is->sketch, sizeof is->sketch) == 0 && old->shape == new->shape;
}

/* A function that was mended has no findings, and so is no candidate. Its new neighbour must not stand in. */
static bool now_lies_beside(const struct traits *was, const struct traits *is)
{
	return (was->itself == is->neighbours[0] || was->itself == is->neighbours[1]) &&
	       was->itself != was->neighbours[0] && was->itself != was->neighbours[1];
}

/* A function whose name the other side has too is that one, or one of those. */
static bool is_free(const struct known_function *function, const struct map *other_names)
{
	return !function->partner && !(function->name && map_find(other_names, function->name));
}

static void consider(struct pairing *pairing, struct known_function *old, struct known_function *new)
{
	if (!is_free(old, &pairing->new_names) || (old->name && new->name))
		return;
	if (!is_unchanged(old, new) && now_lies_beside(&old->traits, &new->traits))
		return;

	double likeness = likeness_of(pairing, old, new) + is_unchanged(old, new);

	if (likeness >= pairing->demand)
		vector_push(&pairing->candidates,
			    (struct candidate){(uint64_t)((2 - likeness) * UINT16_MAX), old, new});
}

/* Functions are compared only if they share a key, or lie beside partners. */
static size_t list_keys(const struct known_function *function, uint64_t keys[MOST_KEYS])
{
	const struct traits *traits = &function->traits;
	size_t count = 0;

	keys[count++] = hash_bytes(function->shape, traits->uses, sizeof traits->uses);
	for (size_t i = 0; i < ARRAY_LENGTH(traits->neighbours); i++)
		keys[count++] = identity_combine(i, traits->neighbours[i]);
	for (size_t i = 0; i < MOST_USES && traits->uses[i]; i++)
		keys[count++] = traits->uses[i];
	for (size_t i = 0; i < SKETCH_SIZE; i += BAND_SIZE)
		keys[count++] = hash_bytes(HASH_SEED + i, &traits->sketch[i], BAND_SIZE);
	return count;
}

static void index_old_functions(struct pairing *pairing)
{
	uint64_t keys[MOST_KEYS];

	pairing->index.count = 0;
	vector_for_each (old, &pairing->old)
		for (size_t i = is_free(old, &pairing->new_names) ? list_keys(old, keys) : 0; i-- > 0;)
			vector_push(&pairing->index, (struct keyed_function){keys[i], old});
	sorted_sort(SORTED(&pairing->index));
}

static void consider_by_keys(struct pairing *pairing, struct known_function *new)
{
	uint64_t keys[MOST_KEYS];

	for (size_t i = list_keys(new, keys); i-- > 0;) {
		size_t first = sorted_count_below(SORTED(&pairing->index), keys[i]);
		size_t end = sorted_count_below(SORTED(&pairing->index), keys[i] + 1);

		for (size_t entry = first; entry < end && end - first <= MOST_WITH_KEY; entry++)
			consider(pairing, pairing->index.items[entry].function, new);
	}
}

static void consider_by_place(struct pairing *pairing, struct known_function *new, int step)
{
	const struct known_function *neighbour = paired_neighbour(pairing->new, new, step);

	for (ptrdiff_t distance = 1; neighbour && distance <= NEIGHBOURHOOD; distance++) {
		size_t index = (size_t)(neighbour->partner - pairing->old.items - distance * step);

		if (index < pairing->old.count)
			consider(pairing, &pairing->old.items[index], new);
	}
}

static void join(struct known_function *old, struct known_function *new)
{
	old->partner = new;
	new->partner = old;
}

static void pair_by_likeness(struct pairing *pairing)
{
	index_old_functions(pairing);
	pairing->candidates.count = 0;
	vector_for_each (new, &pairing->new) {
		if (!is_free(new, &pairing->old_names))
			continue;
		consider_by_place(pairing, new, -1);
		consider_by_place(pairing, new, 1);
		consider_by_keys(pairing, new);
	}
	sorted_sort(SORTED(&pairing->candidates));
	vector_for_each (candidate, &pairing->candidates)
		if (!candidate->old->partner && !candidate->new->partner)
			join(candidate->old, candidate->new);
}

static void count_names(struct known_functions side, struct map *names)
{
	vector_for_each (function, &side) {
		function->partner = NULL;
		++*map_insert(names, function->name);
	}
}

static void pair_by_name(struct pairing *pairing)
{
	CLEANUP(map_deinit) struct map positions = {0};

	vector_for_each (old, &pairing->old)
		if (old->name && *map_find(&pairing->old_names, old->name) == 1)
			*map_insert(&positions, old->name) = (uint64_t)(old - pairing->old.items);
	vector_for_each (new, &pairing->new) {
		const uint64_t *position = map_find(&positions, new->name);

		if (position && *map_find(&pairing->new_names, new->name) == 1)
			join(&pairing->old.items[*position], new);
	}
}

void function_pairs_find(struct known_functions old, struct known_functions new)
{
	struct pairing pairing = {.old = old, .new = new};

	count_names(old, &pairing.old_names);
	count_names(new, &pairing.new_names);
	pair_by_name(&pairing);
	for (size_t round = 0; round < ARRAY_LENGTH(demands); round++) {
		pairing.demand = demands[round];
		pair_by_likeness(&pairing);
	}
	map_deinit(&pairing.old_names);
	map_deinit(&pairing.new_names);
	vector_deinit(&pairing.index);
	vector_deinit(&pairing.candidates);
}

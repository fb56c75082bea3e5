#include "rewrite/profile/shapes.h"

#include "base/map.h"
#include "base/sorted.h"

/* FNV-1a over words, with a shift so that high bits count too. */
static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x100000001b3);
	return hash ^ hash >> 32;
}

uint64_t shape_of(const struct binary *binary, const struct cfi_fde *fde)
{
	struct span code = binary_code_of(binary, fde);
	uint64_t hash = mix(HASH_SEED, code.size);
	struct insn insn;

	for (size_t at = 0; at < code.size; at += insn.length) {
		binary->machine->decode(code.data + at, code.size - at, fde->start + at, &insn);

		uint64_t inner_target = insn_target(&insn) - fde->start;
		bool compares = (insn.attributes & INSN_WRITES_FLAGS) && !insn.writes;

		hash = mix(hash, insn.length | insn.flow << 8 | insn.op << 16 | insn.condition << 24);
		hash = mix(hash, (insn.reads & REGSET_GENERAL) << 32 | (insn.writes & REGSET_GENERAL));
		if (flow_is_direct(insn.flow) && inner_target < code.size)
			hash = mix(hash, inner_target);
		else if (compares && insn.immediate == (int16_t)insn.immediate)
			hash = mix(hash, insn.immediate);
	}
	return hash;
}

void shapes_find(struct build_shapes *shapes, const struct binary *binary, uint64_t limit)
{
	*shapes = (struct build_shapes){0};
	vector_for_each (fde, &binary->table.fdes)
		if (fde->start < limit && binary_code_of(binary, fde).size)
			vector_push(&shapes->functions,
				    (struct shaped_function){fde->start, fde->end - fde->start,
							     shape_of(binary, fde), NULL});
}

void shapes_deinit(struct build_shapes *shapes)
{
	vector_deinit(&shapes->functions);
}

struct shaped_function *shapes_at(const struct build_shapes *shapes, uint64_t address)
{
	struct shaped_function *function =
		(struct shaped_function *)sorted_floor(SORTED(&shapes->functions), address);

	return function && address - function->start < function->size ? function : NULL;
}

static bool try_pair(struct shaped_function *old, struct shaped_function *new)
{
	if (old->twin || new->twin || old->shape != new->shape || old->size != new->size)
		return false;
	old->twin = new;
	new->twin = old;
	return true;
}

struct by_shape {
	uint64_t shape;
	struct shaped_function *function;
};

typedef VECTOR(struct by_shape) by_shape_t;

static void sort_unpaired(by_shape_t *sorted, const struct build_shapes *shapes)
{
	vector_for_each (function, &shapes->functions)
		if (!function->twin)
			vector_push(sorted, (struct by_shape){function->shape, function});
	sorted_sort(SORTED(sorted));
}

static size_t count_alike(const by_shape_t *sorted, size_t first, uint64_t shape)
{
	size_t end = first;

	while (end < sorted->count && sorted->items[end].shape == shape)
		end++;
	return end - first;
}

/* Pairs, in the order of their addresses, the functions of a shape that both builds have equally often. */
static void pair_groups(struct build_shapes *old, struct build_shapes *new, size_t largest_group)
{
	by_shape_t olds = {0};
	by_shape_t news = {0};

	sort_unpaired(&olds, old);
	sort_unpaired(&news, new);
	for (size_t first = 0, count; first < olds.count; first += count) {
		uint64_t shape = olds.items[first].shape;
		size_t other = sorted_count_below(SORTED(&news), shape);

		count = count_alike(&olds, first, shape);
		if (count <= largest_group && count == count_alike(&news, other, shape))
			for (size_t i = 0; i < count; i++)
				try_pair(olds.items[first + i].function, news.items[other + i].function);
	}
	vector_deinit(&olds);
	vector_deinit(&news);
}

/* Small functions look alike, but linkers keep them beside their neighbours. */
static void pair_neighbours(struct build_shapes *old, struct build_shapes *new)
{
	struct shaped_function *olds = old->functions.items;
	struct shaped_function *news = new->functions.items;

	for (size_t i = 0; i + 1 < old->functions.count; i++)
		if (olds[i].twin && olds[i].twin != vector_last(&new->functions))
			try_pair(&olds[i + 1], &news[olds[i].twin - news + 1]);
	for (size_t i = old->functions.count; i-- > 1;)
		if (olds[i].twin && olds[i].twin != news)
			try_pair(&olds[i - 1], &news[olds[i].twin - news - 1]);
}

bool shapes_pair(struct build_shapes *old, struct build_shapes *new)
{
	bool is_same = old->functions.count == new->functions.count;

	vector_for_each (function, &old->functions)
		function->twin = NULL;
	vector_for_each (function, &new->functions)
		function->twin = NULL;
	pair_groups(old, new, 1);
	pair_neighbours(old, new);
	pair_groups(old, new, SIZE_MAX);
	vector_for_each (function, &old->functions)
		is_same = is_same && function->twin && function->twin->start == function->start;
	return is_same;
}

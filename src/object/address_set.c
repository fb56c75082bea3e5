#include "object/address_set.h"

#include "base/memory.h"

static size_t word_count(const struct address_set *set)
{
	return (set->lane_size << set->lane_shift) / 64 + 1;
}

static void init_with_lanes(struct address_set *set, const struct code *code, unsigned lane_shift)
{
	*set = (struct address_set){code, NULL, lane_shift, (code->position_count >> lane_shift) + 1};
	set->words = memory_zeroed(word_count(set), sizeof *set->words);
}

void address_set_init(struct address_set *set, const struct code *code)
{
	init_with_lanes(set, code, 0);
}

void address_set_init_for_starts(struct address_set *set, const struct code *code)
{
	init_with_lanes(set, code,
			(unsigned)__builtin_ctz(code->machine->start_alignment) - code->alignment_shift);
}

void address_set_deinit(struct address_set *set)
{
	memory_free((void *)set->words);
	set->words = NULL;
}

/* False for an address where no instruction can start. */
static inline bool address_set_position(const struct address_set *set, uint64_t address, size_t *position)
{
	const struct code *code = set->code;
	const struct code_area *area = code_area_at(code, address);

	if (!area || !code_is_aligned(code, address))
		return false;
	*position = area->first_position + ((address - area->address) >> code->alignment_shift);
	return true;
}

bool address_set_search(const struct address_set *set, uint64_t address)
{
	size_t position;

	return address_set_position(set, address, &position) && address_set_has_position(set, position);
}

void address_set_add(const struct address_set *set, uint64_t address)
{
	size_t position;

	/* An atomic change costs far more than a look. */
	if (!address_set_position(set, address, &position) || address_set_has_position(set, position))
		return;

	size_t bit = address_set_bit(set, position);

	set->words[bit / 64] |= UINT64_C(1) << (bit % 64);
}

static size_t count_positions(const struct address_set *set, struct address_range range)
{
	return ((range.end - range.start - 1) >> set->code->alignment_shift) + 1;
}

void address_set_add_range(const struct address_set *set, struct address_range range)
{
	size_t position;

	if (range.start >= range.end || !address_set_position(set, range.start, &position))
		return;

	size_t end = position + count_positions(set, range);

	while (position < end) {
		size_t bits = MIN(64 - position % 64, end - position);

		set->words[position / 64] |= UINT64_MAX >> (64 - bits) << (position % 64);
		position += bits;
	}
}

uint64_t address_set_find(const struct address_set *set, struct address_range range, bool member)
{
	size_t first;

	if (range.start >= range.end || !address_set_position(set, range.start, &first))
		return range.end;

	size_t end = first + count_positions(set, range);

	for (size_t position = first; position < end; position = (position | 63) + 1) {
		uint64_t word = set->words[position / 64];
		uint64_t matches = (member ? word : ~word) >> (position % 64);

		if (matches) {
			size_t distance = position - first + (size_t)__builtin_ctzll(matches);

			return MIN(range.start + (distance << set->code->alignment_shift), range.end);
		}
	}
	return range.end;
}

uint64_t address_set_count(const struct address_set *set)
{
	uint64_t count = 0;

	for (size_t i = 0; i < word_count(set); i++)
		count += (uint64_t)__builtin_popcountll(set->words[i]);
	return count;
}

/* A set of code addresses, with one bit for each position. Threads may add and test at the same time. */
#pragma once

#include "object/code.h"

#include <stdatomic.h>

struct address_set {
	const struct code *code;
	_Atomic uint64_t *words;
	/* Positions are dealt out in turn to 1 << lane_shift lanes, each of this many bits. */
	unsigned lane_shift;
	size_t lane_size;
};

void address_set_init(struct address_set *set, const struct code *code);
/*
 * For functions' starts, and never for ranges. The usual places for a start get a lane of their own, so that
 * most of the set's pages are never touched.
 */
void address_set_init_for_starts(struct address_set *set, const struct code *code);
void address_set_deinit(struct address_set *set);

/* For address_set_has() alone. */
bool address_set_search(const struct address_set *set, uint64_t address);

static inline size_t address_set_bit(const struct address_set *set, size_t position)
{
	return (position & ((1U << set->lane_shift) - 1)) * set->lane_size + (position >> set->lane_shift);
}

static inline bool address_set_has_position(const struct address_set *set, size_t position)
{
	size_t bit = address_set_bit(set, position);

	return set->words[bit / 64] >> (bit % 64) & 1;
}

/* An address where no instruction can start is never a member. */
static inline bool address_set_has(const struct address_set *set, uint64_t address)
{
	const struct code *code = set->code;
	uint64_t offset = address - code->core.address;

	if (offset >= code->core.size || !code_is_aligned(code, address))
		return address_set_search(set, address);
	return address_set_has_position(set, code->core.first_position + (offset >> code->alignment_shift));
}

void address_set_add(const struct address_set *set, uint64_t address);

uint64_t address_set_count(const struct address_set *set);

/* These take a range within one code area. */
void address_set_add_range(const struct address_set *set, struct address_range range);
/* The first address of the range that is a member, or that is not; its end if there is none. */
uint64_t address_set_find(const struct address_set *set, struct address_range range, bool member);

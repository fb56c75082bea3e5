/*
 * A run-time number or stack address, described in two ways: a name that shows which quantities are
 * a constant apart, and a range.
 *
 * The value is `symbol + offset`. The symbol of something unknown is a hash of where it came from.
 * Adding, subtracting and scaling do the same to the symbols, so (sp - n) + n has the symbol of sp
 * again, and no expression has to be stored. Constants have the symbol 0.
 */
#pragma once

#include "isa/insn.h"

#define NO_LOW INT64_MIN
#define NO_HIGH INT64_MAX

struct range {
	int64_t low;
	int64_t high;
};

struct quantity {
	uint64_t symbol;
	uint64_t offset;
	/* Signed. For a stack address: how far it lies above the lowest one touched, with NO_HIGH. */
	struct range range;
	bool is_stack;
	bool varies;    /* it depends on data, not just on constants and the vector length */
	bool subtracts; /* something that varies was taken from it, as in an allocation */

	/* For joins: the block that last merged it, from 1, and how often its range grew there. */
	uint8_t growth;
	uint32_t merged_at;
};

static inline struct range range_full(void)
{
	return (struct range){NO_LOW, NO_HIGH};
}

static inline bool range_contains(struct range outer, struct range inner)
{
	return outer.low <= inner.low && inner.high <= outer.high;
}

struct range range_add(struct range left, struct range right);
struct range range_move(struct range range, uint64_t distance);
struct range range_scale(struct range range, int64_t factor);
struct range range_union(struct range left, struct range right);
/* If they have nothing in common, which happens on paths that cannot be taken, `right` wins. */
struct range range_intersect(struct range left, struct range right);
/* The values that an extension can give. */
struct range range_of_extension(enum insn_extend extend);

uint64_t symbol_mix(uint64_t left, uint64_t right);

static inline bool quantity_is_constant(struct quantity value)
{
	return value.symbol == 0 && !value.is_stack;
}

static inline bool quantity_same(struct quantity left, struct quantity right)
{
	return left.symbol == right.symbol && left.offset == right.offset;
}

struct quantity quantity_constant(uint64_t value);
struct quantity quantity_unknown(uint64_t symbol);
/* `count` sixteenths of the vector length. */
struct quantity quantity_of_vectors(int64_t count);

struct quantity quantity_add(struct quantity left, struct quantity right);
struct quantity quantity_subtract(struct quantity left, struct quantity right);
struct quantity quantity_scale(struct quantity value, int64_t factor);
struct quantity quantity_multiply(struct quantity left, struct quantity right);
struct quantity quantity_and(struct quantity left, struct quantity right);
struct quantity quantity_or(struct quantity left, struct quantity right);
struct quantity quantity_shift_right(struct quantity value, unsigned shift);
struct quantity quantity_divide(struct quantity value, struct quantity divisor);
/* A 32-bit extension keeps the low half of the symbol, as it keeps the low half of the value. */
struct quantity quantity_extend(struct quantity value, enum insn_extend extend);

/* Whether `mask` rounds down to a power of two. */
static inline bool mask_aligns(uint64_t mask)
{
	return (int64_t)mask < -1 && (~mask & (~mask + 1)) == 0;
}

/* The range of `left` where `left CONDITION right` holds. */
struct range range_given(struct range left, enum insn_condition condition, struct range right);
/* The same relation with its sides exchanged. */
enum insn_condition condition_mirror(enum insn_condition condition);

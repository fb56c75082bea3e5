#include "analysis/bounds/quantity.h"

#include "base/util.h"

enum {
	MOST_VECTOR_UNITS = 16, /* vectors are 16 to 256 bytes long */
	SMALLEST_PAGE = 4096,
};

static bool is_open(int64_t bound)
{
	return bound == NO_LOW || bound == NO_HIGH;
}

static int64_t add_bounds(int64_t left, int64_t right, int64_t open)
{
	int64_t sum;

	return is_open(left) || is_open(right) || __builtin_add_overflow(left, right, &sum) ? open : sum;
}

static int64_t scale_bound(int64_t bound, int64_t factor, int64_t open)
{
	int64_t product;

	return is_open(bound) || __builtin_mul_overflow(bound, factor, &product) ? open : product;
}

struct range range_add(struct range left, struct range right)
{
	return (struct range){add_bounds(left.low, right.low, NO_LOW),
			      add_bounds(left.high, right.high, NO_HIGH)};
}

struct range range_move(struct range range, uint64_t distance)
{
	return range_add(range, (struct range){(int64_t)distance, (int64_t)distance});
}

struct range range_scale(struct range range, int64_t factor)
{
	if (factor < 0)
		range = (struct range){range.high, range.low};
	return (struct range){scale_bound(range.low, factor, NO_LOW),
			      scale_bound(range.high, factor, NO_HIGH)};
}

struct range range_union(struct range left, struct range right)
{
	return (struct range){MIN(left.low, right.low), MAX(left.high, right.high)};
}

struct range range_intersect(struct range left, struct range right)
{
	struct range common = {MAX(left.low, right.low), MIN(left.high, right.high)};

	return common.low <= common.high ? common : right;
}

struct range range_of_extension(enum insn_extend extend)
{
	switch (extend) {
	case EXTEND_NONE:
		return range_full();
	case EXTEND_U8:
		return (struct range){0, UINT8_MAX};
	case EXTEND_U16:
		return (struct range){0, UINT16_MAX};
	case EXTEND_S8:
		return (struct range){INT8_MIN, INT8_MAX};
	case EXTEND_S16:
		return (struct range){INT16_MIN, INT16_MAX};
	case EXTEND_S32:
		return (struct range){INT32_MIN, INT32_MAX};
	default:
		return (struct range){0, UINT32_MAX};
	}
}

struct range range_given(struct range left, enum insn_condition condition, struct range right)
{
	struct range allowed = range_full();
	int64_t below = add_bounds(right.high, -1, NO_HIGH);
	int64_t above = add_bounds(right.low, 1, NO_LOW);

	if (condition == COND_EQUAL)
		allowed = right;
	else if (condition == COND_LESS || condition == COND_LESS_OR_EQUAL)
		allowed.high = condition == COND_LESS ? below : right.high;
	else if (condition == COND_GREATER || (condition == COND_ABOVE && left.low >= 0))
		allowed.low = above;
	else if (condition == COND_GREATER_OR_EQUAL || (condition == COND_ABOVE_OR_EQUAL && left.low >= 0))
		allowed.low = right.low;
	else if ((condition == COND_BELOW || condition == COND_BELOW_OR_EQUAL) && right.low >= 0)
		allowed = (struct range){0, condition == COND_BELOW ? MAX(below, 0) : right.high};
	/* On a path that cannot be taken any range is right, and a narrow one does least harm. */
	if (left.high < allowed.low)
		return (struct range){allowed.low, allowed.low};
	if (left.low > allowed.high)
		return (struct range){allowed.high, allowed.high};
	return range_intersect(left, allowed);
}

enum insn_condition condition_mirror(enum insn_condition condition)
{
	static const enum insn_condition mirrored[COND_BIT_SET + 1] = {
		[COND_EQUAL] = COND_EQUAL,  [COND_NOT_EQUAL] = COND_NOT_EQUAL,
		[COND_BELOW] = COND_ABOVE,  [COND_BELOW_OR_EQUAL] = COND_ABOVE_OR_EQUAL,
		[COND_ABOVE] = COND_BELOW,  [COND_ABOVE_OR_EQUAL] = COND_BELOW_OR_EQUAL,
		[COND_LESS] = COND_GREATER, [COND_LESS_OR_EQUAL] = COND_GREATER_OR_EQUAL,
		[COND_GREATER] = COND_LESS, [COND_GREATER_OR_EQUAL] = COND_LESS_OR_EQUAL,
	};

	return mirrored[condition];
}

uint64_t symbol_mix(uint64_t left, uint64_t right)
{
	uint64_t hash = (left ^ 0x9e3779b97f4a7c15) * 0xbf58476d1ce4e5b9;

	hash = (hash ^ hash >> 29 ^ right) * 0x94d049bb133111eb;
	return hash ^ hash >> 32;
}

/* The result of an operation that symbols cannot follow. The same inputs give the same symbol. */
static struct quantity derive(enum insn_op op, struct quantity left, struct quantity right,
			      struct range range)
{
	uint64_t inputs =
		symbol_mix(symbol_mix(left.symbol, left.offset), symbol_mix(right.symbol, right.offset));

	return (struct quantity){
		.symbol = symbol_mix(inputs, op), .range = range, .varies = left.varies || right.varies};
}

static struct range number_range(struct quantity value)
{
	return value.is_stack ? range_full() : value.range;
}

struct quantity quantity_constant(uint64_t value)
{
	return (struct quantity){.offset = value, .range = {(int64_t)value, (int64_t)value}};
}

struct quantity quantity_unknown(uint64_t symbol)
{
	return (struct quantity){.symbol = symbol, .range = range_full(), .varies = true};
}

struct quantity quantity_of_vectors(int64_t count)
{
	struct quantity unit = {.symbol = symbol_mix(0, OP_ADD_SCALED), .range = {1, MOST_VECTOR_UNITS}};

	return quantity_scale(unit, count);
}

struct quantity quantity_add(struct quantity left, struct quantity right)
{
	struct quantity sum = {
		.symbol = left.symbol + right.symbol,
		.offset = left.offset + right.offset,
		.range = left.is_stack && right.is_stack ? range_full() : range_add(left.range, right.range),
		.is_stack = left.is_stack != right.is_stack,
		.varies = left.varies || right.varies,
		.subtracts = left.subtracts || right.subtracts,
	};

	return sum.symbol == 0 ? quantity_constant(sum.offset) : sum;
}

struct quantity quantity_subtract(struct quantity left, struct quantity right)
{
	struct quantity difference = quantity_add(left, quantity_scale(right, -1));

	if (right.is_stack) {
		difference.is_stack = false;
		difference.subtracts = false;
	}
	return difference;
}

struct quantity quantity_scale(struct quantity value, int64_t factor)
{
	if (factor == 1)
		return value;

	struct quantity product = {
		.symbol = value.symbol * (uint64_t)factor,
		.offset = value.offset * (uint64_t)factor,
		.range = range_scale(number_range(value), factor),
		.varies = value.varies,
		.subtracts = factor < 0 ? value.varies : value.subtracts,
	};

	return product.symbol == 0 ? quantity_constant(product.offset) : product;
}

struct quantity quantity_multiply(struct quantity left, struct quantity right)
{
	struct range range = range_full();

	if (quantity_is_constant(right))
		return quantity_scale(left, (int64_t)right.offset);
	if (quantity_is_constant(left))
		return quantity_scale(right, (int64_t)left.offset);
	if (number_range(left).low >= 0 && number_range(right).low >= 0)
		range = (struct range){0, scale_bound(left.range.high, right.range.high, NO_HIGH)};
	return derive(OP_MULTIPLY, left, right, range);
}

/* Rounding down takes away the remainder, which keeps the result related to `value`. */
static struct quantity round_down(struct quantity value, uint64_t mask)
{
	struct quantity remainder = quantity_and(value, quantity_constant(~mask));
	struct quantity rounded = quantity_subtract(value, remainder);

	rounded.subtracts = value.subtracts;
	/* The touched address rounds down too, as long as that keeps it in its page. */
	if (rounded.symbol == 0 || (value.is_stack && ~mask >= SMALLEST_PAGE))
		return rounded;
	rounded.range.low = value.range.low & (int64_t)mask;
	if (value.range.high != NO_HIGH)
		rounded.range.high = value.range.high & (int64_t)mask;
	return rounded;
}

struct quantity quantity_and(struct quantity left, struct quantity right)
{
	struct range range = range_full();

	if (quantity_same(left, right))
		return left;
	if (quantity_is_constant(left) && quantity_is_constant(right))
		return quantity_constant(left.offset & right.offset);
	if (quantity_is_constant(left))
		return quantity_and(right, left);
	if (quantity_is_constant(right) && mask_aligns(right.offset))
		return round_down(left, right.offset);
	if (quantity_is_constant(right) && mask_aligns(~right.offset) &&
	    range_contains((struct range){0, right.range.high}, number_range(left)))
		return left;
	if (number_range(left).low >= 0)
		range = (struct range){0, left.range.high};
	if (number_range(right).low >= 0)
		range = (struct range){0, MIN(range.high, right.range.high)};
	return derive(OP_AND, left, right, range);
}

struct quantity quantity_or(struct quantity left, struct quantity right)
{
	struct range range = range_full();

	if (quantity_is_constant(left) && quantity_is_constant(right))
		return quantity_constant(left.offset | right.offset);
	if (number_range(left).low >= 0 && number_range(right).low >= 0)
		range = (struct range){0, add_bounds(left.range.high, right.range.high, NO_HIGH)};
	return derive(OP_OR, left, right, range);
}

static struct quantity quotient(struct quantity value, uint64_t divisor)
{
	struct range range = {0, (int64_t)MIN(UINT64_MAX / divisor, (uint64_t)NO_HIGH)};

	if (divisor == 1)
		return value;
	if (quantity_is_constant(value))
		return quantity_constant(value.offset / divisor);
	if (number_range(value).low >= 0 && value.range.high != NO_HIGH)
		range = (struct range){(int64_t)((uint64_t)value.range.low / divisor),
				       (int64_t)((uint64_t)value.range.high / divisor)};
	return derive(OP_SHIFT_RIGHT, value, quantity_constant(divisor), range);
}

struct quantity quantity_shift_right(struct quantity value, unsigned shift)
{
	return quotient(value, (uint64_t)1 << shift % 64);
}

struct quantity quantity_divide(struct quantity value, struct quantity divisor)
{
	struct range range = range_full();

	if (quantity_is_constant(divisor) && divisor.offset != 0)
		return quotient(value, divisor.offset);
	if (number_range(value).low >= 0)
		range = (struct range){0, value.range.high};
	return derive(OP_SHIFT_RIGHT, value, divisor, range);
}

struct quantity quantity_extend(struct quantity value, enum insn_extend extend)
{
	struct range range = range_of_extension(extend);

	if (extend == EXTEND_NONE)
		return value;
	if (quantity_is_constant(value))
		return quantity_constant(extend_value(value.offset, extend));
	if (extend == EXTEND_S8_TO_32 || extend == EXTEND_S16_TO_32)
		return quantity_extend(
			quantity_extend(value, extend == EXTEND_S8_TO_32 ? EXTEND_S8 : EXTEND_S16),
			EXTEND_U32);
	if (range_contains(range, number_range(value)))
		return value;

	struct quantity low_half = {
		.symbol = (uint32_t)value.symbol, .offset = (uint32_t)value.offset, .varies = value.varies};
	struct quantity result = derive(OP_COPY, low_half, quantity_constant(extend), range);

	if (extend == EXTEND_U32 || extend == EXTEND_S32) {
		result.symbol = result.symbol << 32 | low_half.symbol;
		result.offset = low_half.offset;
	}
	return result;
}

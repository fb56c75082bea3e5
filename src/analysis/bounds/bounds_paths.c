/* What the bounds gain where paths part, and lose where they meet. */
#include "analysis/bounds/bounds.h"

#include "base/util.h"

enum {
	NUMBER_GROWTH_LIMIT = 3,
	GAP_GROWTH_LIMIT = 6, /* a gap that is widened too soon is a false alarm */
};

/* Conditions */

static bool is_signed(enum insn_condition condition)
{
	return condition >= COND_LESS && condition <= COND_GREATER_OR_EQUAL;
}

static enum insn_extend view_of(unsigned width, enum insn_condition condition)
{
	if (width == 1)
		return is_signed(condition) ? EXTEND_S8 : EXTEND_U8;
	if (width == 2)
		return is_signed(condition) ? EXTEND_S16 : EXTEND_U16;
	if (width == 4)
		return is_signed(condition) ? EXTEND_S32 : EXTEND_U32;
	return EXTEND_NONE;
}

static bool means_at_least(enum insn_condition condition)
{
	return condition == COND_EQUAL || condition == COND_ABOVE || condition == COND_ABOVE_OR_EQUAL ||
	       condition == COND_GREATER || condition == COND_GREATER_OR_EQUAL;
}

static void assume_of_address(struct bounds *bounds, const struct machine *machine, struct quantity address,
			      enum insn_condition condition, struct quantity other)
{
	struct quantity *sp = &bounds->values[machine->stack_pointer];

	if (!means_at_least(condition))
		return;
	if (other.is_stack) {
		address.range.low = MAX(address.range.low, other.range.low);
		bounds_narrow(bounds, address);
	} else if (!quantity_is_constant(other) && bounds_distance(bounds, address, *sp).high < 0) {
		/* A runtime with stacks of its own checks the new frame against their limit. */
		bounds_touch(bounds, machine, address);
	}
}

/* A probe loop ends with sp at its target. */
static void assume_equal(struct bounds *bounds, const struct machine *machine, struct quantity left,
			 struct quantity right)
{
	struct quantity *sp = &bounds->values[machine->stack_pointer];
	struct quantity target = quantity_same(*sp, left) ? right : left;

	if (!target.is_stack || !(quantity_same(*sp, left) || quantity_same(*sp, right)))
		return;
	target.range = sp->range;
	target.subtracts = false;
	*sp = target;
	bounds_narrow(bounds, target);
}

/* `view` is what was compared of `value`. */
static void assume_of(struct bounds *bounds, const struct machine *machine, struct quantity value,
		      struct quantity view, enum insn_condition condition, struct quantity other)
{
	if (view.is_stack) {
		assume_of_address(bounds, machine, view, condition, other);
		return;
	}

	struct range range = other.is_stack ? view.range : range_given(view.range, condition, other.range);

	if (range_contains(range, view.range))
		return;
	view.range = range;
	bounds_narrow(bounds, view);
	if (view.symbol != value.symbol)
		bounds_remember(bounds, view);
}

static struct quantity register_or(const struct bounds *bounds, unsigned reg, uint64_t constant)
{
	return reg < REG_GENERAL_COUNT ? bounds->values[reg] : quantity_constant(constant);
}

void bounds_assume(struct bounds *bounds, const struct machine *machine, const struct insn *insn,
		   enum insn_condition condition)
{
	bool by_flags = insn->attributes & INSN_READS_FLAGS;
	unsigned width = by_flags ? bounds->compared_width : insn->width;
	struct quantity left = by_flags ? bounds->values[VALUE_LEFT] : register_or(bounds, insn->src, 0);
	struct quantity right =
		by_flags ? bounds->values[VALUE_RIGHT] : register_or(bounds, insn->src2, insn->compared);

	if (condition == COND_BIT_CLEAR && (insn->compared == 31 || insn->compared == 63)) {
		width = (insn->compared + 1U) / 8;
		condition = COND_GREATER_OR_EQUAL;
		right = quantity_constant(0);
	}
	if (width == 0 || condition == COND_OTHER || condition >= COND_BIT_CLEAR)
		return;

	struct quantity left_view = bounds_extend(bounds, left, view_of(width, condition));
	struct quantity right_view = bounds_extend(bounds, right, view_of(width, condition));

	/* Unoptimised code tests even a constant remainder for zero. That edge must not bring a gap along. */
	if (condition == COND_EQUAL && quantity_is_constant(left_view) && quantity_is_constant(right_view) &&
	    !quantity_same(left_view, right_view))
		bounds_touch(bounds, machine, bounds->values[machine->stack_pointer]);
	assume_of(bounds, machine, left, left_view, condition, right_view);
	assume_of(bounds, machine, right, right_view, condition_mirror(condition), left_view);
	if (condition == COND_EQUAL)
		assume_equal(bounds, machine, left_view, right_view);
	/* The size of an allocation is sometimes tested after it. */
	bounds_narrow(bounds, bounds_tighten(bounds, machine, bounds->values[machine->stack_pointer]));
}

/* Joins */

/* Values that are a constant apart on both paths stay so, under one new symbol. */
struct family {
	uint64_t into_symbol;
	uint64_t from_symbol;
	uint64_t drift;
	uint64_t symbol;
	uint64_t origin;
};

struct merge {
	uint32_t block; /* from 1 */
	bool closes_loop;
	bool changed;
	uint32_t family_count;
	struct family families[VALUE_FIRST_CELL + MOST_CELLS];
};

static void rename_value(struct merge *merge, struct quantity *into, const struct quantity *from,
			 uint64_t place)
{
	uint64_t drift = into->offset - from->offset;
	struct family *family = merge->families;
	const struct family *end = family + merge->family_count;

	while (family < end && (family->into_symbol != into->symbol || family->from_symbol != from->symbol ||
				family->drift != drift))
		family++;
	if (family == end) {
		*family = (struct family){into->symbol, from->symbol, drift,
					  symbol_mix(~(uint64_t)merge->block, place), into->offset};
		merge->family_count++;
	}
	merge->changed |= into->symbol != family->symbol || family->origin != 0;
	into->symbol = family->symbol;
	into->offset -= family->origin;
	into->merged_at = merge->block;
	into->varies = true;
}

static struct range widen(struct range old, struct range grown)
{
	if (grown.low < old.low)
		grown.low = grown.low >= 0 ? 0 : NO_LOW;
	if (grown.high > old.high)
		grown.high = NO_HIGH;
	return grown;
}

static void join_ranges(struct merge *merge, struct quantity *into, const struct quantity *from)
{
	bool is_stack = into->is_stack && from->is_stack;
	struct range range =
		into->is_stack == from->is_stack ? range_union(into->range, from->range) : range_full();

	if (!range_contains(into->range, range)) {
		merge->changed = true;
		if (merge->closes_loop && is_stack && range.low > 0)
			range.low = 0; /* a probe loop can start far above the lowest touched address */
		else if (merge->closes_loop &&
			 ++into->growth >= (is_stack ? GAP_GROWTH_LIMIT : NUMBER_GROWTH_LIMIT))
			range = widen(into->range, range);
	}
	merge->changed |= into->is_stack != is_stack || from->varies > into->varies ||
			  from->subtracts > into->subtracts;
	into->range = range;
	into->is_stack = is_stack;
	into->varies |= from->varies;
	into->subtracts |= from->subtracts;
}

static void join_value(struct merge *merge, struct quantity *into, const struct quantity *from,
		       uint64_t place)
{
	if (!quantity_same(*into, *from) || into->merged_at == merge->block)
		rename_value(merge, into, from, place);
	else if (range_contains(into->range, from->range) && into->is_stack == from->is_stack)
		return;
	join_ranges(merge, into, from);
}

static const struct quantity *matching_value(const struct bounds *bounds, const struct cell *cell)
{
	for (uint32_t i = VALUE_FIRST_CELL; i < bounds->value_count; i++) {
		const struct cell *other = &bounds->cells[i - VALUE_FIRST_CELL];

		if (other->symbol == cell->symbol && other->offset == cell->offset &&
		    other->size == cell->size)
			return &bounds->values[i];
	}
	return NULL;
}

static void join_cells(struct merge *merge, struct bounds *into, const struct bounds *from)
{
	uint32_t count = VALUE_FIRST_CELL;

	for (uint32_t i = VALUE_FIRST_CELL; i < into->value_count; i++) {
		struct cell cell = into->cells[i - VALUE_FIRST_CELL];
		const struct quantity *other = matching_value(from, &cell);

		if (!other)
			continue;
		into->cells[count - VALUE_FIRST_CELL] = cell;
		into->values[count] = into->values[i];
		join_value(merge, &into->values[count++], other,
			   symbol_mix(cell.symbol + cell.offset, cell.size));
	}
	merge->changed |= count != into->value_count;
	into->value_count = count;
}

static struct quantity undo_allocation(const struct bounds *bounds, const struct machine *machine)
{
	return quantity_add(bounds->values[machine->stack_pointer], bounds->values[VALUE_ALLOCATED]);
}

static bool has_just_allocated(const struct bounds *bounds, const struct machine *machine)
{
	return quantity_same(undo_allocation(bounds, machine), bounds->values[VALUE_EARLIER_SP]);
}

/* Compilers merge the probes of several allocations, so the earlier sp must stay the sum of its parts. */
static void join_registers(struct merge *merge, struct bounds *into, const struct bounds *from,
			   const struct machine *machine)
{
	bool is_sum = has_just_allocated(into, machine) && has_just_allocated(from, machine);
	struct quantity *earlier = &into->values[VALUE_EARLIER_SP];

	for (unsigned i = 0; i < VALUE_FIRST_CELL; i++) {
		if (i == VALUE_EARLIER_SP && is_sum)
			join_ranges(merge, earlier, &from->values[i]);
		else
			join_value(merge, &into->values[i], &from->values[i], i);
	}
	if (is_sum) {
		earlier->symbol = undo_allocation(into, machine).symbol;
		earlier->offset = undo_allocation(into, machine).offset;
	}
}

bool bounds_join(struct bounds *into, const struct bounds *from, const struct machine *machine,
		 uint32_t block, bool closes_loop)
{
	struct merge merge;

	merge.block = block + 1;
	merge.closes_loop = closes_loop;
	merge.family_count = 0;
	merge.changed = from->lowest_exposed < into->lowest_exposed ||
			from->has_allocated > into->has_allocated ||
			(into->compared_width && into->compared_width != from->compared_width);
	into->has_allocated |= from->has_allocated;
	into->lowest_exposed = MIN(into->lowest_exposed, from->lowest_exposed);
	if (into->compared_width != from->compared_width)
		into->compared_width = 0;
	join_registers(&merge, into, from, machine);
	join_cells(&merge, into, from);
	return merge.changed;
}

/* Looks up and narrows related quantities, and keeps the cells. */
#include "analysis/bounds/bounds.h"

#include "base/util.h"

void bounds_start(struct bounds *bounds, const struct machine *machine)
{
	struct quantity sp = {
		.symbol = ENTRY_SYMBOL,
		.range = {-(int64_t)machine->caller_probe_slack, NO_HIGH},
		.is_stack = true,
	};

	*bounds = (struct bounds){.value_count = VALUE_FIRST_CELL, .lowest_exposed = NO_HIGH};
	for (unsigned i = 0; i < VALUE_FIRST_CELL; i++)
		bounds->values[i] = quantity_unknown(symbol_mix(ENTRY_SYMBOL, i));
	bounds->values[machine->stack_pointer] = sp;
	bounds->values[VALUE_EARLIER_SP] = sp;
}

/* Related quantities */

static struct range range_of_number(const struct bounds *bounds, uint64_t symbol, uint64_t offset)
{
	struct range range = range_full();

	if (symbol == 0)
		return quantity_constant(offset).range;
	for (uint32_t i = 0; i < bounds->value_count; i++) {
		const struct quantity *other = &bounds->values[i];

		if (other->symbol == symbol && !other->is_stack)
			range = range_intersect(range, range_move(other->range, offset - other->offset));
		else if (other->symbol == -symbol && !other->is_stack)
			range = range_intersect(
				range, range_move(range_scale(other->range, -1), offset + other->offset));
	}
	return range;
}

struct range bounds_distance(const struct bounds *bounds, struct quantity left, struct quantity right)
{
	return range_of_number(bounds, left.symbol - right.symbol, left.offset - right.offset);
}

static void raise_by(const struct bounds *bounds, struct quantity *address, struct quantity other)
{
	if (other.is_stack)
		address->range.low =
			MAX(address->range.low,
			    range_add(other.range, bounds_distance(bounds, *address, other)).low);
}

struct quantity bounds_tighten(const struct bounds *bounds, const struct machine *machine,
			       struct quantity value)
{
	if (!value.is_stack) {
		if (value.symbol != 0)
			value.range = range_intersect(value.range,
						      range_of_number(bounds, value.symbol, value.offset));
		return value;
	}
	raise_by(bounds, &value, bounds->values[machine->stack_pointer]);
	if (bounds->has_allocated)
		raise_by(bounds, &value, bounds->values[VALUE_EARLIER_SP]);
	if (value.symbol == bounds->values[machine->stack_pointer].symbol)
		return value;
	for (uint32_t i = 0; i < bounds->value_count; i++) {
		if (bounds->values[i].symbol == value.symbol)
			raise_by(bounds, &value, bounds->values[i]);
	}
	return value;
}

/* Narrows a 32-bit number by another that has the same low half, up to a constant. */
static void narrow_by_low_half(struct quantity *value, const struct quantity *other)
{
	if ((uint32_t)value->symbol != (uint32_t)other->symbol || value->is_stack || other->is_stack)
		return;

	struct range moved =
		range_move(other->range, extend_value(value->offset - other->offset, EXTEND_S32));
	struct range both = range_union(moved, value->range);

	if (range_contains(range_of_extension(EXTEND_U32), both) ||
	    range_contains(range_of_extension(EXTEND_S32), both))
		value->range = range_intersect(value->range, moved);
}

struct quantity bounds_extend(const struct bounds *bounds, struct quantity value, enum insn_extend extend)
{
	value = quantity_extend(value, extend);
	if (extend == EXTEND_NONE || value.symbol == 0)
		return value;
	for (uint32_t i = 0; i < bounds->value_count; i++)
		narrow_by_low_half(&value, &bounds->values[i]);
	return value;
}

void bounds_narrow(struct bounds *bounds, struct quantity value)
{
	if (value.symbol == 0)
		return;
	for (uint32_t i = 0; i < bounds->value_count; i++) {
		struct quantity *other = &bounds->values[i];

		if (other->symbol == value.symbol && other->is_stack == value.is_stack)
			other->range = range_intersect(other->range,
						       range_move(value.range, other->offset - value.offset));
		else
			narrow_by_low_half(other, &value);
	}
}

void bounds_touch(struct bounds *bounds, const struct machine *machine, struct quantity address)
{
	struct quantity sp = bounds->values[machine->stack_pointer];

	if (address.range.low < 0) {
		address.range.low = 0;
		bounds_narrow(bounds, address);
	}
	if (sp.symbol != address.symbol && sp.range.low < 0) {
		raise_by(bounds, &sp, address);
		bounds_narrow(bounds, sp);
	}
}

/* Cells */

static uint32_t cell_count(const struct bounds *bounds)
{
	return bounds->value_count - VALUE_FIRST_CELL;
}

static struct quantity *cell_value(struct bounds *bounds, uint32_t index)
{
	return &bounds->values[VALUE_FIRST_CELL + index];
}

static void remove_cell(struct bounds *bounds, uint32_t index)
{
	uint32_t later = cell_count(bounds) - index - 1;

	memmove(&bounds->cells[index], &bounds->cells[index] + 1, later * sizeof(struct cell));
	memmove(cell_value(bounds, index), cell_value(bounds, index) + 1, later * sizeof(struct quantity));
	bounds->value_count--;
}

/* The oldest number goes first: a stack address may be a saved sp, which is needed much later. */
static void make_room(struct bounds *bounds)
{
	uint32_t index = 0;

	while (index < MOST_CELLS && cell_value(bounds, index)->is_stack)
		index++;
	remove_cell(bounds, index % MOST_CELLS);
}

static void add_cell(struct bounds *bounds, struct cell cell, struct quantity value)
{
	if (cell_count(bounds) == MOST_CELLS)
		make_room(bounds);
	bounds->cells[cell_count(bounds)] = cell;
	bounds->values[bounds->value_count++] = value;
}

static struct quantity *find_cell(struct bounds *bounds, struct quantity key, unsigned size)
{
	for (uint32_t i = 0; i < cell_count(bounds); i++) {
		const struct cell *cell = &bounds->cells[i];

		if (cell->symbol == key.symbol && cell->offset == key.offset && cell->size == size)
			return cell_value(bounds, i);
	}
	return NULL;
}

void bounds_remember(struct bounds *bounds, struct quantity value)
{
	if (value.symbol != 0 && !value.is_stack && !find_cell(bounds, value, 0))
		add_cell(bounds, (struct cell){value.symbol, value.offset, 0}, value);
}

struct quantity bounds_load(struct bounds *bounds, struct quantity address, unsigned size,
			    struct quantity fresh)
{
	const struct quantity *known = find_cell(bounds, address, size);

	if (known)
		return *known;
	add_cell(bounds, (struct cell){address.symbol, address.offset, size}, fresh);
	return fresh;
}

bool bounds_holds(struct bounds *bounds, struct quantity value)
{
	for (uint32_t i = 0; i < cell_count(bounds); i++)
		if (bounds->cells[i].size != 0 && quantity_same(*cell_value(bounds, i), value))
			return true;
	return false;
}

void bounds_clobber(struct bounds *bounds, struct quantity address, unsigned size)
{
	for (uint32_t i = cell_count(bounds); i-- > 0;) {
		const struct cell *cell = &bounds->cells[i];

		if (cell->symbol == address.symbol && cell->size != 0 &&
		    (cell->offset - address.offset < size || address.offset - cell->offset < cell->size))
			remove_cell(bounds, i);
	}
}

void bounds_store(struct bounds *bounds, struct quantity address, unsigned size, struct quantity value)
{
	bounds_clobber(bounds, address, size);
	add_cell(bounds, (struct cell){address.symbol, address.offset, size}, value);
}

void bounds_clobber_exposed(struct bounds *bounds)
{
	if (bounds->lowest_exposed == NO_HIGH)
		return;
	for (uint32_t i = cell_count(bounds); i-- > 0;) {
		const struct cell *cell = &bounds->cells[i];

		if (cell->size != 0 && !cell_value(bounds, i)->is_stack &&
		    (cell->symbol != ENTRY_SYMBOL || (int64_t)cell->offset >= bounds->lowest_exposed))
			remove_cell(bounds, i);
	}
}

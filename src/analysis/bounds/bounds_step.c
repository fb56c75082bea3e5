/* What one instruction does to the bounds. */
#include "analysis/bounds/bounds.h"

#include "analysis/frame/frame.h"

struct step {
	struct bounds *bounds;
	const struct machine *machine;
	const struct insn *insn;
	struct quantity address; /* that the instruction accesses */
};

static struct quantity fresh(const struct insn *insn, unsigned reg)
{
	return quantity_unknown(symbol_mix(insn->address, reg));
}

static enum insn_extend truncation(unsigned width)
{
	return width == 1 ? EXTEND_U8 : width == 2 ? EXTEND_U16 : width == 4 ? EXTEND_U32 : EXTEND_NONE;
}

static struct quantity read_register(const struct bounds *bounds, const struct insn *insn, unsigned reg)
{
	if (reg < REG_GENERAL_COUNT)
		return bounds->values[reg];
	return reg == REG_NONE || reg == REG_ZERO ? quantity_constant(0) : fresh(insn, reg);
}

static struct quantity shift_left(struct quantity value, unsigned shift)
{
	return quantity_scale(value, (int64_t)((uint64_t)1 << shift % 64));
}

struct quantity bounds_address(const struct bounds *bounds, const struct machine *machine,
			       const struct insn *insn)
{
	const struct memory_access *memory = &insn->memory;
	struct quantity address = read_register(bounds, insn, memory->base);
	struct quantity index = read_register(bounds, insn, memory->index);

	if (memory->kind & ACCESS_SCATTERED || (!address.is_stack && !index.is_stack))
		return fresh(insn, REG_MEMORY);
	address = quantity_add(address, memory->kind & ACCESS_SCALED ? quantity_of_vectors(memory->offset)
								     : quantity_constant(memory->offset));
	if (memory->index == REG_NONE)
		return address;
	index = shift_left(bounds_extend(bounds, index, memory->extend), memory->shift);
	return bounds_tighten(bounds, machine, quantity_add(address, index));
}

/* Reading and writing */

static struct quantity load(const struct step *step, unsigned position)
{
	const struct insn *insn = step->insn;
	struct quantity value = fresh(insn, REG_COUNT + position);

	if (!step->address.is_stack || insn->width > sizeof(uint64_t))
		return value;
	return bounds_load(step->bounds, quantity_add(step->address, quantity_constant(position)),
			   insn->width, value);
}

static struct quantity read_operand(const struct step *step, unsigned reg)
{
	return reg == REG_MEMORY ? load(step, 0) : read_register(step->bounds, step->insn, reg);
}

static struct quantity shifted(const struct step *step, unsigned reg)
{
	return shift_left(bounds_extend(step->bounds, read_operand(step, reg), step->insn->extend),
			  step->insn->shift);
}

static struct quantity operand(const struct step *step)
{
	return quantity_add(shifted(step, step->insn->src2), quantity_constant(step->insn->immediate));
}

/* Code that gets the address of a local may write to it, and to what lies above. */
static void expose(struct bounds *bounds, struct quantity value)
{
	if (value.is_stack)
		bounds->lowest_exposed =
			MIN(bounds->lowest_exposed, value.symbol == ENTRY_SYMBOL ? (int64_t)value.offset : 0);
}

static bool may_be_saved_sp(const struct step *step, struct quantity value)
{
	return step->bounds->trusts_saved_sp &&
	       quantity_same(value, step->bounds->values[step->machine->stack_pointer]);
}

static void write_register(const struct step *step, unsigned reg, struct quantity value)
{
	if (reg < REG_GENERAL_COUNT)
		step->bounds->values[reg] = value;
}

static void store(const struct step *step, unsigned reg, unsigned position)
{
	struct quantity value = read_operand(step, reg);

	if (reg == REG_NONE)
		value = quantity_constant(step->insn->immediate);
	if (!step->address.is_stack || !may_be_saved_sp(step, value))
		expose(step->bounds, value);
	if (step->address.is_stack && step->insn->width <= sizeof(uint64_t))
		bounds_store(step->bounds, quantity_add(step->address, quantity_constant(position)),
			     step->insn->width, value);
}

static void write_memory(const struct step *step)
{
	const struct insn *insn = step->insn;

	if (step->address.is_stack)
		bounds_clobber(step->bounds, step->address,
			       insn->memory.size ? insn->memory.size : UINT32_MAX);
	if (!step->address.is_stack || insn->memory.index != REG_NONE)
		bounds_clobber_exposed(step->bounds);
	if (insn->op != OP_STORE)
		return;
	store(step, insn->src, 0);
	if (insn->src2 != REG_NONE)
		store(step, insn->src2, insn->width);
}

/* Arithmetic */

/* Probes that follow an allocation are placed by the old sp and the size, so both are kept. */
static void note_allocation(const struct step *step, struct quantity from, struct quantity size)
{
	struct quantity sp = step->bounds->values[step->machine->stack_pointer];

	if (!from.is_stack || from.symbol != sp.symbol || size.is_stack || !size.varies)
		return;
	step->bounds->values[VALUE_EARLIER_SP] = sp;
	step->bounds->has_allocated = true;
	step->bounds->values[VALUE_ALLOCATED] = size;
}

static struct quantity mask(const struct step *step, struct quantity value, struct quantity bits)
{
	if (quantity_is_constant(bits) && bits.offset == UINT32_MAX)
		return bounds_extend(step->bounds, value, EXTEND_U32);
	if (quantity_is_constant(bits) && mask_aligns(bits.offset))
		bounds_remember(step->bounds, quantity_and(value, quantity_constant(~bits.offset)));
	return quantity_and(value, bits);
}

static struct quantity selected_side(const struct step *step, unsigned reg, enum insn_condition condition)
{
	struct bounds assumed = *step->bounds;
	struct step side = {&assumed, step->machine, step->insn, step->address};

	bounds_assume(&assumed, step->machine, step->insn, condition);
	return bounds_extend(&assumed, read_operand(&side, reg), truncation(step->insn->width));
}

static struct quantity select_value(const struct step *step)
{
	const struct insn *insn = step->insn;
	struct quantity chosen = selected_side(step, insn->src, insn->condition);
	struct quantity other = selected_side(step, insn->src2, condition_negate(insn->condition));
	struct quantity result = fresh(insn, insn->dst);

	if (chosen.is_stack == other.is_stack) {
		result.range = range_union(chosen.range, other.range);
		result.is_stack = chosen.is_stack;
		result.subtracts = chosen.subtracts || other.subtracts;
	}
	return result;
}

static struct quantity narrow_source(const struct step *step, unsigned reg)
{
	return bounds_extend(step->bounds, read_operand(step, reg), truncation(step->insn->width));
}

static struct quantity divide(const struct step *step)
{
	const struct insn *insn = step->insn;

	if (!quantity_same(read_operand(step, insn->dst2), quantity_constant(0)))
		return fresh(insn, insn->dst);
	return quantity_divide(narrow_source(step, insn->src), narrow_source(step, insn->src2));
}

/* The result, as if the operation were 64 bits wide. */
static struct quantity compute(const struct step *step)
{
	const struct insn *insn = step->insn;

	switch (insn->op) {
	case OP_COPY:
		return shifted(step, insn->src);
	case OP_CONSTANT:
		return quantity_constant(insn->immediate);
	case OP_INSERT:
		return quantity_or(quantity_and(read_operand(step, insn->src),
						quantity_constant(~((uint64_t)UINT16_MAX << insn->shift))),
				   quantity_constant((uint64_t)insn->immediate << insn->shift));
	case OP_ADD:
		return quantity_add(read_operand(step, insn->src), operand(step));
	case OP_SUB:
		note_allocation(step, read_operand(step, insn->src), operand(step));
		return quantity_subtract(read_operand(step, insn->src), operand(step));
	case OP_ADD_SCALED:
		return quantity_add(read_operand(step, insn->src), quantity_of_vectors(insn->immediate));
	case OP_AND:
		return mask(step, read_operand(step, insn->src), operand(step));
	case OP_OR:
		return quantity_or(narrow_source(step, insn->src), operand(step));
	case OP_MULTIPLY:
		return quantity_multiply(read_operand(step, insn->src), operand(step));
	case OP_DIVIDE:
		return divide(step);
	case OP_SHIFT_RIGHT:
		return quantity_and(quantity_shift_right(narrow_source(step, insn->src), insn->shift),
				    quantity_constant(insn->immediate));
	case OP_SELECT:
		return select_value(step);
	default:
		return fresh(insn, insn->dst);
	}
}

static void write_flags(const struct step *step, struct quantity result)
{
	const struct insn *insn = step->insn;
	struct quantity left = insn->op == OP_SUB ? read_operand(step, insn->src) : result;
	struct quantity right = insn->op == OP_SUB ? operand(step) : quantity_constant(0);
	bool compares = (insn->op == OP_SUB || insn->op == OP_AND) && !(insn->attributes & INSN_READS_FLAGS);

	step->bounds->compared_width = compares ? insn->width : 0;
	if (compares) {
		step->bounds->values[VALUE_LEFT] = left;
		step->bounds->values[VALUE_RIGHT] = right;
	}
}

static void forget(const struct step *step, regset registers)
{
	regset_for_each (reg, registers & REGSET_GENERAL)
		write_register(step, reg, fresh(step->insn, reg));
}

static void step_call(const struct step *step, regset preserved)
{
	regset_for_each (reg, step->machine->arguments) {
		struct quantity value = step->bounds->values[reg];

		/* The copy by which sp was saved may linger. If it is an argument, then of a small local. */
		if (may_be_saved_sp(step, value) && bounds_holds(step->bounds, value))
			bounds_clobber(step->bounds, value, step->machine->stack_alignment);
		else
			expose(step->bounds, value);
	}
	bounds_clobber_exposed(step->bounds);
	forget(step, ~preserved);
	step->bounds->compared_width = 0;
}

void bounds_step(struct bounds *bounds, const struct machine *machine, const struct insn *insn,
		 regset preserved)
{
	const struct memory_access *memory = &insn->memory;
	struct step step = {bounds, machine, insn, fresh(insn, REG_MEMORY)};
	struct quantity base = read_register(bounds, insn, memory->base);
	struct quantity result = fresh(insn, insn->dst);
	struct quantity second = fresh(insn, insn->dst2);

	if (insn_is_call(insn)) {
		step_call(&step, preserved);
		return;
	}
	if (insn_is_probe(insn)) {
		bounds->compared_width = 0;
		return;
	}
	if (memory->kind)
		step.address = bounds_address(bounds, machine, insn);
	if (insn->op == OP_LOAD && insn->dst < REG_GENERAL_COUNT) {
		result = bounds_extend(bounds, load(&step, 0), insn->extend);
		if (insn->dst2 != REG_NONE)
			second = bounds_extend(bounds, load(&step, insn->width), insn->extend);
	} else if (insn->op != OP_OTHER && insn->op != OP_LOAD && insn->op != OP_STORE) {
		result = bounds_tighten(bounds, machine, compute(&step));
		result = bounds_extend(bounds, result, truncation(insn->width));
	}
	if (insn->attributes & INSN_WRITES_FLAGS)
		write_flags(&step, result);
	if (memory->kind & ACCESS_WRITE)
		write_memory(&step);
	if (insn->dst == REG_MEMORY && step.address.is_stack)
		bounds_store(bounds, step.address, insn->width, result);
	if (insn->op == OP_SYSTEM_CALL)
		step_call(&step, ~(regset)0);
	forget(&step, insn->writes);
	if (memory->kind && !(memory->kind & ACCESS_STEP_UNKNOWN))
		write_register(&step, memory->writeback,
			       quantity_add(base, quantity_constant(insn->immediate)));
	write_register(&step, insn->dst2, second);
	write_register(&step, insn->dst, result);
}

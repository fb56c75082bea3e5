#include "checks/pauth/numbers.h"

#include "checks/culprit.h"

#define NO_LIMIT UINT64_MAX

void numbers_init(struct numbers *numbers)
{
	*numbers = (struct numbers){.compared = REG_NONE};
	numbers_forget(numbers, REGSET_GENERAL);
}

void numbers_forget(struct numbers *numbers, regset registers)
{
	uint32_t kept = ~(uint32_t)registers;

	regset_for_each (reg, registers & REGSET_GENERAL)
		numbers->most[reg] = UINT32_MAX;
	regset_for_each (copy, numbers->copies)
		if (regset_has(registers, numbers->twin[copy]))
			numbers->copies &= ~(uint32_t)regset_of(copy);
	numbers->exact &= kept;
	numbers->copies &= kept;
	numbers->narrow &= kept;
	numbers->fixed &= kept;
	if (regset_has(registers, numbers->compared))
		numbers->compared = REG_NONE;
}

/* The largest value that `reg` can give once it is extended. */
static uint64_t largest(const struct numbers *numbers, unsigned reg, enum insn_extend extend)
{
	if (reg >= REG_GENERAL_COUNT)
		return NO_LIMIT;

	uint64_t most = numbers->most[reg];

	switch (extend) {
	case EXTEND_NONE:
		return regset_has(numbers->narrow, reg) ? most : NO_LIMIT;
	case EXTEND_U8:
	case EXTEND_U16:
	case EXTEND_U32:
		return MIN(most, extend_value(UINT64_MAX, extend));
	default:
		return extend == EXTEND_S32 && most <= INT32_MAX ? most : NO_LIMIT;
	}
}

/* The largest value that the compared register can have if `condition` holds. */
static uint64_t largest_if(const struct numbers *numbers, enum insn_condition condition)
{
	if (numbers->compared == REG_NONE)
		return NO_LIMIT;
	if (condition == COND_BELOW_OR_EQUAL)
		return numbers->limit;
	return condition == COND_BELOW && numbers->limit ? numbers->limit - 1 : NO_LIMIT;
}

static enum insn_extend read_as(const struct insn *insn)
{
	return insn->extend == EXTEND_NONE && insn->width < sizeof(uint64_t) ? EXTEND_U32 : insn->extend;
}

static uint64_t largest_result(const struct numbers *numbers, const struct insn *insn)
{
	switch (insn->op) {
	case OP_CONSTANT:
	case OP_SHIFT_RIGHT:
		return (uint64_t)insn->immediate;
	case OP_AND:
		return insn->src2 == REG_NONE ? (uint64_t)insn->immediate : NO_LIMIT;
	case OP_COPY:
		return insn->shift ? NO_LIMIT : largest(numbers, insn->src, read_as(insn));
	case OP_LOAD:
		return extend_value(UINT64_MAX, insn->extend);
	case OP_SELECT: /* a hardened jump table clamps its index */
		if (insn->src != numbers->compared || insn->src2 != REG_NONE ||
		    (insn->width == sizeof(uint64_t) && !numbers->compared_whole))
			return NO_LIMIT;
		return largest_if(numbers, insn->condition);
	default:
		return NO_LIMIT;
	}
}

static void note_comparison(struct numbers *numbers, const struct insn *insn)
{
	uint64_t limit = (uint64_t)insn->immediate;

	if (insn->src2 != REG_NONE)
		limit = insn->shift ? NO_LIMIT : largest(numbers, insn->src2, read_as(insn));
	numbers->compared = insn->op == OP_SUB && limit < UINT32_MAX ? insn->src : REG_NONE;
	numbers->compared_whole = insn->width == sizeof(uint64_t);
	numbers->limit = (uint32_t)limit;
}

static bool gives_address(const struct numbers *numbers, const struct insn *insn, uint64_t *address)
{
	*address = insn->op == OP_SUB ? -(uint64_t)insn->immediate : (uint64_t)insn->immediate;
	if (!passes_pointer_on(insn) || !regset_has(numbers->exact, insn->src))
		return insn->op == OP_ADDRESS;
	*address += numbers->address[insn->src];
	return true;
}

static bool gives_fixed(const struct numbers *numbers, const struct insn *insn)
{
	return insn->op == OP_CONSTANT ||
	       ((insn->op == OP_COPY || insn->op == OP_INSERT) && regset_has(numbers->fixed, insn->src));
}

static bool copies_low_half(const struct insn *insn)
{
	return insn->op == OP_COPY && insn->shift == 0 && insn->src < REG_GENERAL_COUNT &&
	       insn->src != insn->dst && extend_value(1U << 16, insn->extend) != 0;
}

void numbers_step(struct numbers *numbers, const struct insn *insn, bool is_fixed_load)
{
	uint32_t dst = (uint32_t)regset_of(insn->dst);
	uint64_t most = largest_result(numbers, insn);
	uint64_t address;
	bool is_exact = gives_address(numbers, insn, &address);
	bool is_fixed = is_fixed_load || gives_fixed(numbers, insn);

	if (insn_is_call(insn))
		numbers->compared = REG_NONE;
	else if (insn->attributes & INSN_WRITES_FLAGS)
		note_comparison(numbers, insn);
	numbers_forget(numbers, insn->writes);
	if (!dst)
		return;
	if (insn->width == sizeof(uint32_t) && insn->op != OP_LOAD && insn->op != OP_OTHER)
		most = MIN(most, UINT32_MAX);
	if (most <= UINT32_MAX) {
		numbers->most[insn->dst] = (uint32_t)most;
		numbers->narrow |= dst;
	}
	if (copies_low_half(insn)) {
		numbers->twin[insn->dst] = insn->src;
		numbers->copies |= dst;
	}
	numbers->address[insn->dst] = address;
	numbers->exact |= is_exact ? dst : 0;
	numbers->fixed |= is_fixed ? dst | (uint32_t)regset_of(insn->dst2) : 0;
}

void numbers_assume(struct numbers *numbers, enum insn_condition condition)
{
	uint64_t most = largest_if(numbers, condition);
	regset limited = regset_of(numbers->compared);

	if (most == NO_LIMIT)
		return;
	if (numbers->compared_whole)
		numbers->narrow |= (uint32_t)limited;
	regset_for_each (copy, numbers->copies)
		if (copy == numbers->compared || numbers->twin[copy] == numbers->compared)
			limited |= regset_of(copy) | regset_of(numbers->twin[copy]);
	regset_for_each (reg, limited)
		numbers->most[reg] = (uint32_t)MIN(numbers->most[reg], most);
}

bool numbers_join(struct numbers *into, const struct numbers *from)
{
	uint32_t exact = from->exact;
	uint32_t copies = from->copies;
	bool changed = false;

	for (unsigned reg = 0; reg < REG_GENERAL_COUNT; reg++) {
		changed |= from->most[reg] > into->most[reg];
		into->most[reg] = MAX(into->most[reg], from->most[reg]);
		if (into->address[reg] != from->address[reg])
			exact &= ~(1U << reg);
		if (into->twin[reg] != from->twin[reg])
			copies &= ~(1U << reg);
	}
	changed |= keep_only(&into->exact, exact);
	changed |= keep_only(&into->copies, copies);
	changed |= keep_only(&into->narrow, from->narrow);
	changed |= keep_only(&into->fixed, from->fixed);
	if (into->compared != REG_NONE && (into->compared != from->compared || into->limit != from->limit ||
					   into->compared_whole != from->compared_whole)) {
		into->compared = REG_NONE;
		changed = true;
	}
	return changed;
}

bool numbers_show_fixed_load(const struct numbers *numbers, const struct object *object,
			     const struct insn *insn)
{
	const struct memory_access *memory = &insn->memory;
	uint64_t first = (uint64_t)memory->offset;

	if (insn->op != OP_LOAD || insn_authenticates(insn) || (memory->kind & ACCESS_WRITE))
		return false;
	if (memory->base != REG_NONE) {
		if (!regset_has(numbers->exact, memory->base))
			return false;
		first += numbers->address[memory->base];
	}
	if (memory->index == REG_NONE)
		return object_is_read_only(object, first, first + memory->size - insn->width);

	uint64_t most = largest(numbers, memory->index, memory->extend);
	uint64_t last = first + (most << memory->shift);

	if (most >= UINT32_MAX || !object_is_read_only(object, first, last))
		return false;
	/* An index that only its type limits may still run far past the table. */
	return (most != UINT8_MAX && most != UINT16_MAX) || object_holds_only_slots(object, first, last);
}

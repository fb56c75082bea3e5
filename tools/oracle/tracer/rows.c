#include "rows.h"

#include <dwarf.h>

#define UNMAPPED_VALUE UINT64_C(0xbad0bad0bad0bad0)

enum {
	MAX_DEPTH = 16
};

struct evaluation {
	uint64_t stack[MAX_DEPTH];
	size_t depth;
	bool failed;
};

static void push(struct evaluation *evaluation, uint64_t value)
{
	if (evaluation->depth == MAX_DEPTH)
		evaluation->failed = true;
	else
		evaluation->stack[evaluation->depth++] = value;
}

static uint64_t pop(struct evaluation *evaluation)
{
	if (evaluation->depth > 0)
		return evaluation->stack[--evaluation->depth];
	evaluation->failed = true;
	return 0;
}

static void push_register(struct evaluation *evaluation, unsigned number, uint64_t offset)
{
	uint64_t value = 0;

	if (!read_register(number, &value))
		evaluation->failed = true;
	push(evaluation, value + offset);
}

static uint64_t load(uint64_t address)
{
	uint64_t value;

	return read_word(address, &value) ? value : UNMAPPED_VALUE;
}

static void apply_binary(struct evaluation *evaluation, unsigned operation)
{
	uint64_t right = pop(evaluation);
	uint64_t left = pop(evaluation);

	switch (operation) {
	case DW_OP_plus:
		push(evaluation, left + right);
		break;
	case DW_OP_minus:
		push(evaluation, left - right);
		break;
	case DW_OP_mul:
		push(evaluation, left * right);
		break;
	case DW_OP_and:
		push(evaluation, left & right);
		break;
	case DW_OP_shl:
		push(evaluation, right < 64 ? left << right : 0);
		break;
	case DW_OP_ge:
		push(evaluation, (int64_t)left >= (int64_t)right);
		break;
	default:
		evaluation->failed = true;
	}
}

static void apply(struct evaluation *evaluation, const Dwarf_Op *operation, uint64_t cfa)
{
	switch (operation->atom) {
	case DW_OP_call_frame_cfa:
		push(evaluation, cfa);
		break;
	case DW_OP_lit0 ... DW_OP_lit31:
		push(evaluation, operation->atom - DW_OP_lit0);
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(evaluation, operation->number);
		break;
	case DW_OP_breg0 ... DW_OP_breg31:
		push_register(evaluation, operation->atom - DW_OP_breg0, operation->number);
		break;
	case DW_OP_bregx:
		push_register(evaluation, operation->number, operation->number2);
		break;
	case DW_OP_regx:
		push_register(evaluation, operation->number, 0);
		break;
	case DW_OP_plus_uconst:
		push(evaluation, pop(evaluation) + operation->number);
		break;
	case DW_OP_deref:
		push(evaluation, load(pop(evaluation)));
		break;
	case DW_OP_drop:
		pop(evaluation);
		break;
	case DW_OP_stack_value:
		break;
	default:
		apply_binary(evaluation, operation->atom);
	}
}

static bool evaluate(const Dwarf_Op *operations, size_t count, uint64_t cfa, uint64_t *result)
{
	struct evaluation evaluation = {0};

	for (size_t i = 0; i < count; i++)
		apply(&evaluation, &operations[i], cfa);
	*result = pop(&evaluation);
	return !evaluation.failed;
}

/* A register that has no rule, or is undefined, keeps its value: that is what libgcc does. */
static bool recover(Dwarf_Frame *row, unsigned number, uint64_t cfa, uint64_t *value)
{
	Dwarf_Op room[3];
	Dwarf_Op *operations;
	size_t count;

	if (dwarf_frame_register(row, number, room, &operations, &count) != 0)
		return false;
	if (count == 0)
		return read_register(number, value);
	if (!evaluate(operations, count, cfa, value))
		return false;

	unsigned last = operations[count - 1].atom;

	if (last != DW_OP_stack_value && last != DW_OP_regx)
		*value = load(*value);
	return true;
}

static bool is_undefined(Dwarf_Frame *row, unsigned number)
{
	Dwarf_Op room[3];
	Dwarf_Op *operations;
	size_t count;

	return dwarf_frame_register(row, number, room, &operations, &count) == 0 && count == 0 && operations;
}

enum unwound row_unwind(Dwarf_Frame *row, struct caller_state *caller)
{
	int return_column = dwarf_frame_info(row, NULL, NULL, NULL);
	Dwarf_Op *operations;
	size_t count;

	if (is_undefined(row, return_column))
		return UNWOUND_OUTERMOST;
	if (dwarf_frame_cfa(row, &operations, &count) != 0 || !evaluate(operations, count, 0, &caller->cfa) ||
	    !recover(row, return_column, caller->cfa, &caller->return_address))
		return UNWOUND_UNSUPPORTED;
	for (size_t i = 0; i < machine.preserved_count; i++)
		if (!recover(row, machine.preserved[i].number, caller->cfa, &caller->preserved[i]))
			return UNWOUND_UNSUPPORTED;
	return UNWOUND;
}

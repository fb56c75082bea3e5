#include "checks/unwind/evaluate.h"

#include "cfi/expression.h"

enum {
	MOST_VALUES = 8,
	/* A register counts the vector length in units of 8 bytes, and a frame_value in units of 16. */
	GRANULES_PER_UNIT = 2,
	PC_MASK = 0xfff, /* loading keeps only these bits, and the stubs' rule wants no more */
};

static const struct frame_value UNKNOWN = {.base = FRAME_UNKNOWN};
static const struct frame_value ZERO = {.base = FRAME_CONSTANT};

static struct frame_value register_value(struct evaluation *evaluation, uint64_t column)
{
	const struct machine *machine = evaluation->machine;

	if (column && column == machine->vector_length_column)
		return frame_value_add(ZERO, 0, GRANULES_PER_UNIT);
	if (column == machine->pc_column) {
		evaluation->reads_pc = true;
		return frame_value_add(ZERO, (int64_t)(evaluation->pc & PC_MASK), 0);
	}
	if (column >= REG_GENERAL_COUNT)
		return UNKNOWN;
	evaluation->reads_restored_register |= regset_has(evaluation->frame->intact, column);
	return evaluation->frame->registers[column];
}

static bool is_plain_number(struct frame_value value)
{
	return value.base == FRAME_CONSTANT && value.scaled == 0;
}

static bool is_binary(uint8_t opcode)
{
	return opcode == DW_OP_plus || opcode == DW_OP_minus || opcode == DW_OP_mul || opcode == DW_OP_and ||
	       opcode == DW_OP_ge || opcode == DW_OP_shl;
}

static struct frame_value combine(uint8_t opcode, struct frame_value left, struct frame_value right)
{
	bool swaps = (opcode == DW_OP_plus && left.base == FRAME_CONSTANT) ||
		     (opcode == DW_OP_mul && is_plain_number(left));
	struct frame_value value = swaps ? right : left;
	struct frame_value amount = swaps ? left : right;

	if (amount.base != FRAME_CONSTANT)
		return UNKNOWN;
	if (opcode == DW_OP_plus)
		return frame_value_add(value, amount.offset, amount.scaled);
	if (opcode == DW_OP_minus)
		return frame_value_add(value, -(int64_t)amount.offset, -amount.scaled);
	if (opcode == DW_OP_mul && value.base == FRAME_CONSTANT && is_plain_number(amount))
		return frame_value_add(ZERO, (int64_t)value.offset * amount.offset,
				       (int64_t)value.scaled * amount.offset);
	if (!is_plain_number(left) || !is_plain_number(right))
		return UNKNOWN;
	if (opcode == DW_OP_and)
		return frame_value_add(ZERO, left.offset & right.offset, 0);
	if (opcode == DW_OP_ge)
		return frame_value_add(ZERO, left.offset >= right.offset, 0);
	if (opcode == DW_OP_shl && right.offset >= 0 && right.offset < 32)
		return frame_value_add(ZERO, left.offset * ((int64_t)1 << right.offset), 0);
	return UNKNOWN;
}

struct frame_value unwind_evaluate(struct evaluation *evaluation, const struct cfi_rule *rule,
				   bool starts_with_cfa)
{
	const struct cfi_target *target = evaluation->target;
	struct cursor cursor = cursor_over(cfi_rule_expression(rule), target->big_endian);
	struct frame_value stack[MOST_VALUES] = {{.base = FRAME_CFA}};
	size_t count = starts_with_cfa;
	struct cfi_operation operation;

	while (cfi_expression_next(&cursor, target->pointer_size, &operation)) {
		uint8_t opcode = operation.opcode;
		bool pushes = opcode == DW_OP_bregx || (opcode >= DW_OP_const1u && opcode <= DW_OP_consts);

		if (pushes && count < MOST_VALUES) {
			struct frame_value base =
				operation.has_register ? register_value(evaluation, operation.reg) : ZERO;

			stack[count++] = frame_value_add(base, operation.operand, 0);
		} else if (opcode == DW_OP_deref && count) {
			struct frame_value address = stack[count - 1];

			stack[count - 1] = frame_load(evaluation->frame, address);
			evaluation->reads_empty_slot |=
				frame_value_is_place(address) && stack[count - 1].base == FRAME_UNKNOWN;
		} else if (opcode == DW_OP_drop && count) {
			count--;
		} else if (opcode == DW_OP_plus_uconst && count) {
			stack[count - 1] = frame_value_add(stack[count - 1], operation.operand, 0);
		} else if (is_binary(opcode) && count > 1) {
			count--;
			stack[count - 1] = combine(opcode, stack[count - 1], stack[count]);
		} else {
			return UNKNOWN;
		}
	}
	return count && !cursor.failed ? stack[count - 1] : UNKNOWN;
}

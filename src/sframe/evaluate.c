#include "sframe/evaluate.h"

#include "cfi/expression.h"

enum {
	STACK_SIZE = 16,
	MOST_OPERATIONS = 1024, /* an expression can loop */
	WORD_BITS = 64,
};

struct evaluation {
	struct sframe_stepper *stepper;
	struct cursor program;
	size_t depth;
	uint64_t stack[STACK_SIZE];
};

static void push(struct evaluation *evaluation, uint64_t value)
{
	if (evaluation->depth < STACK_SIZE)
		evaluation->stack[evaluation->depth++] = value;
	else
		cursor_fail(&evaluation->program);
}

/* `below` counts from the top. */
static uint64_t peek(struct evaluation *evaluation, uint64_t below)
{
	if (below < evaluation->depth)
		return evaluation->stack[evaluation->depth - 1 - below];
	cursor_fail(&evaluation->program);
	return 0;
}

static uint64_t pop(struct evaluation *evaluation)
{
	uint64_t value = peek(evaluation, 0);

	evaluation->depth -= evaluation->depth > 0;
	return value;
}

/* Moves the top item down, beneath `count` others. */
static void sink(struct evaluation *evaluation, size_t count)
{
	uint64_t top = peek(evaluation, 0);

	peek(evaluation, count);
	if (evaluation->program.failed)
		return;

	uint64_t *lowest = &evaluation->stack[evaluation->depth - 1 - count];

	memmove(lowest + 1, lowest, count * sizeof *lowest);
	*lowest = top;
}

/* False for a division that has no result, and for an operation of another kind. */
static bool combine(uint8_t opcode, uint64_t left, uint64_t right, uint64_t *result)
{
	int64_t signed_left = (int64_t)left;
	int64_t signed_right = (int64_t)right;

	switch (opcode) {
	case DW_OP_and:
		*result = left & right;
		return true;
	case DW_OP_or:
		*result = left | right;
		return true;
	case DW_OP_xor:
		*result = left ^ right;
		return true;
	case DW_OP_plus:
		*result = left + right;
		return true;
	case DW_OP_minus:
		*result = left - right;
		return true;
	case DW_OP_mul:
		*result = left * right;
		return true;
	case DW_OP_div:
		if (right)
			*result = signed_right == -1 ? -left : (uint64_t)(signed_left / signed_right);
		return right != 0;
	case DW_OP_mod:
		if (right)
			*result = left % right;
		return right != 0;
	case DW_OP_shl:
		*result = right < WORD_BITS ? left << right : 0;
		return true;
	case DW_OP_shr:
		*result = right < WORD_BITS ? left >> right : 0;
		return true;
	case DW_OP_shra:
		*result = (uint64_t)(signed_left >> MIN(right, WORD_BITS - 1));
		return true;
	case DW_OP_eq:
	case DW_OP_ne:
		*result = (left == right) == (opcode == DW_OP_eq);
		return true;
	case DW_OP_lt:
	case DW_OP_ge:
		*result = (signed_left < signed_right) == (opcode == DW_OP_lt);
		return true;
	case DW_OP_gt:
	case DW_OP_le:
		*result = (signed_left > signed_right) == (opcode == DW_OP_gt);
		return true;
	default:
		return false;
	}
}

static void apply_binary(struct evaluation *evaluation, uint8_t opcode)
{
	uint64_t right = pop(evaluation);
	uint64_t left = pop(evaluation);
	uint64_t result;

	if (combine(opcode, left, right, &result))
		push(evaluation, result);
	else
		cursor_fail(&evaluation->program);
}

static void dereference(struct evaluation *evaluation, uint64_t size)
{
	uint64_t address = pop(evaluation);

	if (size == 0 || size > sizeof(uint64_t))
		cursor_fail(&evaluation->program);
	if (evaluation->program.failed)
		return;

	uint64_t word = sframe_load(evaluation->stepper, address);
	unsigned spare_bits = WORD_BITS - 8 * size;

	push(evaluation,
	     evaluation->stepper->abi->big_endian ? word >> spare_bits : word << spare_bits >> spare_bits);
}

static uint64_t register_operand(struct sframe_stepper *stepper, uint64_t reg)
{
	/* Where there is no link register, that column is the program counter. */
	if (stepper->abi->fixed_ra_offset && reg == stepper->abi->ra)
		return stepper->frame->pc;
	return sframe_register_value(stepper, MIN(reg, CFI_REGISTER_COUNT));
}

static void apply(struct evaluation *evaluation, const struct cfi_operation *operation)
{
	uint64_t operand = (uint64_t)operation->operand;

	switch (operation->opcode) {
	case DW_OP_nop:
		break;
	case DW_OP_const1u ... DW_OP_consts:
		push(evaluation, operand);
		break;
	case DW_OP_regx:
	case DW_OP_bregx:
		push(evaluation, register_operand(evaluation->stepper, operation->reg) + operand);
		break;
	case DW_OP_deref:
	case DW_OP_deref_size:
		dereference(evaluation, operation->has_operand ? operand : sizeof(uint64_t));
		break;
	case DW_OP_dup:
	case DW_OP_pick:
		push(evaluation, peek(evaluation, operand));
		break;
	case DW_OP_over:
		push(evaluation, peek(evaluation, 1));
		break;
	case DW_OP_drop:
		pop(evaluation);
		break;
	case DW_OP_swap:
	case DW_OP_rot:
		sink(evaluation, operation->opcode == DW_OP_swap ? 1 : 2);
		break;
	case DW_OP_plus_uconst:
		push(evaluation, pop(evaluation) + operand);
		break;
	case DW_OP_not:
		push(evaluation, ~pop(evaluation));
		break;
	case DW_OP_abs:
	case DW_OP_neg:
		if (operation->opcode == DW_OP_neg || (int64_t)peek(evaluation, 0) < 0)
			push(evaluation, -pop(evaluation));
		break;
	case DW_OP_bra:
	case DW_OP_skip:
		if (operation->opcode == DW_OP_skip || pop(evaluation))
			cursor_seek(&evaluation->program, evaluation->program.offset + operand);
		break;
	default:
		apply_binary(evaluation, operation->opcode);
	}
}

/* `cfa` starts the stack, unless it is NULL. */
static uint64_t evaluate(struct sframe_stepper *stepper, const struct cfi_rule *rule, const uint64_t *cfa)
{
	struct evaluation evaluation = {
		.stepper = stepper,
		.program = cursor_over(cfi_rule_expression(rule), stepper->abi->big_endian),
	};
	struct cfi_operation operation;

	if (cfa)
		push(&evaluation, *cfa);
	for (size_t done = 0; cfi_expression_next(&evaluation.program, sizeof(uint64_t), &operation);
	     done++) {
		apply(&evaluation, &operation);
		if (done == MOST_OPERATIONS)
			cursor_fail(&evaluation.program);
	}

	uint64_t result = pop(&evaluation);

	if (evaluation.program.failed)
		sframe_stepper_fail(stepper, ELFVET_SFRAME_NO_ROW);
	return result;
}

uint64_t sframe_evaluate_cfa(struct sframe_stepper *stepper, struct cfi_rule rule)
{
	if (rule.kind == CFI_RULE_REGISTER)
		return sframe_register_value(stepper, rule.reg) + rule.offset;
	if (rule.kind == CFI_RULE_VAL_EXPRESSION)
		return evaluate(stepper, &rule, NULL);
	sframe_stepper_fail(stepper, ELFVET_SFRAME_NO_ROW);
	return 0;
}

uint64_t sframe_evaluate_register(struct sframe_stepper *stepper, struct cfi_rule rule, unsigned reg,
				  uint64_t cfa)
{
	switch (rule.kind) {
	case CFI_RULE_OFFSET:
		return sframe_load(stepper, cfa + rule.offset);
	case CFI_RULE_VAL_OFFSET:
		return cfa + rule.offset;
	case CFI_RULE_REGISTER:
		return sframe_register_value(stepper, rule.reg);
	case CFI_RULE_EXPRESSION:
		return sframe_load(stepper, evaluate(stepper, &rule, &cfa));
	case CFI_RULE_VAL_EXPRESSION:
		return evaluate(stepper, &rule, &cfa);
	default:
		return sframe_register_value(stepper, reg);
	}
}

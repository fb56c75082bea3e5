/*
 * Decodes the instructions of a CIE or FDE, with their many encodings reduced to a few actions. It is
 * inline and allocates nothing, so it serves both rows.h and a backtrace in a signal handler.
 */
#pragma once

#include "cfi/rows.h"

enum {
	/* Every row that keeps an expression may print or compare it again. Real ones are under 100. */
	CFI_MAX_EXPRESSION_SIZE = 1024,
	CFI_PRIMARY_OPCODE_MASK = 0xc0,
	CFI_PRIMARY_OPERAND_MASK = 0x3f,
};

enum cfi_action {
	CFI_DO_NOTHING,
	CFI_DO_ADVANCE,      /* by `number` bytes */
	CFI_DO_SET_LOCATION, /* to `number` */
	CFI_DO_SET_RULE,     /* of `reg` */
	CFI_DO_RESTORE_RULE, /* of `reg` */
	CFI_DO_REMEMBER_STATE,
	CFI_DO_RESTORE_STATE,
	CFI_DO_SET_CFA,
	CFI_DO_SET_CFA_REGISTER, /* to `base` */
	CFI_DO_SET_CFA_OFFSET,   /* to `offset` */
	CFI_DO_SET_ARGS_SIZE,    /* to `number` */
	CFI_DO_NEGATE_RA_STATE,  /* also DW_CFA_GNU_window_save */
	CFI_DO_NEGATE_RA_STATE_WITH_PC,
	CFI_DO_SET_RA_STATE, /* to `number`; it was signed `offset` bytes from here */
};

struct cfi_instruction {
	enum cfi_action action;
	unsigned reg;
	uint64_t number;
	/* The parts of a rule. A struct cfi_rule would not stay in registers, and halve the speed. */
	enum cfi_rule_kind kind;
	unsigned base;
	int64_t offset;
	struct span expression;
	const char *damage; /* constant text, or NULL if it is sound or only cut short */
};

static inline struct cfi_rule cfi_instruction_rule(const struct cfi_instruction *instruction)
{
	if (instruction->kind == CFI_RULE_EXPRESSION || instruction->kind == CFI_RULE_VAL_EXPRESSION)
		return (struct cfi_rule){.kind = instruction->kind,
					 .expression = instruction->expression.data,
					 .expression_size = (uint32_t)instruction->expression.size};
	return (struct cfi_rule){
		.kind = instruction->kind, .reg = instruction->base, .offset = instruction->offset};
}

static inline void cfi_instruction_fail(struct cursor *cursor, struct cfi_instruction *instruction,
					const char *cause)
{
	if (!cursor->failed)
		instruction->damage = cause;
	cursor_fail(cursor);
}

static inline uint16_t cfi_read_register(struct cursor *cursor, struct cfi_instruction *instruction)
{
	uint64_t reg = cursor_uleb128(cursor);

	if (reg < CFI_REGISTER_COUNT)
		return (uint16_t)reg;
	cfi_instruction_fail(cursor, instruction, "a register number is out of range");
	return 0;
}

static inline void cfi_read_expression(struct cursor *cursor, struct cfi_instruction *instruction)
{
	instruction->expression = cursor_bytes(cursor, cursor_uleb128(cursor));
	if (instruction->expression.size > CFI_MAX_EXPRESSION_SIZE)
		cfi_instruction_fail(cursor, instruction, "an expression is longer than 1024 bytes");
}

/* Wraps on overflow, as unwinders do. */
static inline int64_t cfi_scale(const struct cfi_cie *cie, uint64_t factored)
{
	return (int64_t)(factored * (uint64_t)cie->data_alignment);
}

/* The operands that follow the register in an instruction that sets its rule. */
static inline enum cfi_rule_kind cfi_read_rule(struct cursor *cursor, const struct cfi_cie *cie,
					       uint8_t opcode, struct cfi_instruction *instruction)
{
	switch (opcode) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		instruction->offset =
			cfi_scale(cie, cursor_leb128(cursor, opcode == DW_CFA_offset_extended_sf));
		return CFI_RULE_OFFSET;
	case DW_CFA_GNU_negative_offset_extended:
		instruction->offset = cfi_scale(cie, -cursor_uleb128(cursor));
		return CFI_RULE_OFFSET;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		instruction->offset = cfi_scale(cie, cursor_leb128(cursor, opcode == DW_CFA_val_offset_sf));
		return CFI_RULE_VAL_OFFSET;
	case DW_CFA_register:
		instruction->base = cfi_read_register(cursor, instruction);
		return CFI_RULE_REGISTER;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		cfi_read_expression(cursor, instruction);
		return opcode == DW_CFA_expression ? CFI_RULE_EXPRESSION : CFI_RULE_VAL_EXPRESSION;
	case DW_CFA_same_value:
		return CFI_RULE_SAME_VALUE;
	default:
		return CFI_RULE_UNDEFINED;
	}
}

static inline enum cfi_action cfi_read_cfa(struct cursor *cursor, const struct cfi_cie *cie, uint8_t opcode,
					   struct cfi_instruction *instruction)
{
	bool sets_register = opcode != DW_CFA_def_cfa_offset && opcode != DW_CFA_def_cfa_offset_sf;

	instruction->kind = CFI_RULE_REGISTER;
	if (sets_register)
		instruction->base = cfi_read_register(cursor, instruction);
	if (opcode == DW_CFA_def_cfa_register)
		return CFI_DO_SET_CFA_REGISTER;
	if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
		instruction->offset = (int64_t)cursor_uleb128(cursor);
	else
		instruction->offset = cfi_scale(cie, cursor_sleb128(cursor));
	return sets_register ? CFI_DO_SET_CFA : CFI_DO_SET_CFA_OFFSET;
}

static inline enum cfi_action cfi_advance_by(const struct cfi_cie *cie, uint64_t factored,
					     struct cfi_instruction *instruction)
{
	if (__builtin_mul_overflow(factored, cie->code_alignment, &instruction->number))
		instruction->number = UINT64_MAX;
	return CFI_DO_ADVANCE;
}

static inline enum cfi_action cfi_read_extended(struct cfi_reader *program, const struct cfi_cie *cie,
						uint8_t opcode, struct cfi_instruction *instruction)
{
	struct cursor *cursor = &program->cursor;

	switch (opcode) {
	case DW_CFA_nop:
		return CFI_DO_NOTHING;
	case DW_CFA_set_loc:
		instruction->number = cfi_read_pointer(program, cie->address_encoding);
		return CFI_DO_SET_LOCATION;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		return cfi_advance_by(cie, cursor_unsigned(cursor, 1U << (opcode - DW_CFA_advance_loc1)),
				      instruction);
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
	case DW_CFA_GNU_negative_offset_extended:
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
	case DW_CFA_register:
	case DW_CFA_expression:
	case DW_CFA_val_expression:
	case DW_CFA_same_value:
	case DW_CFA_undefined:
		instruction->reg = cfi_read_register(cursor, instruction);
		instruction->kind = cfi_read_rule(cursor, cie, opcode, instruction);
		return CFI_DO_SET_RULE;
	case DW_CFA_restore_extended:
		instruction->reg = cfi_read_register(cursor, instruction);
		return CFI_DO_RESTORE_RULE;
	case DW_CFA_remember_state:
		return CFI_DO_REMEMBER_STATE;
	case DW_CFA_restore_state:
		return CFI_DO_RESTORE_STATE;
	case DW_CFA_def_cfa:
	case DW_CFA_def_cfa_sf:
	case DW_CFA_def_cfa_register:
	case DW_CFA_def_cfa_offset:
	case DW_CFA_def_cfa_offset_sf:
		return cfi_read_cfa(cursor, cie, opcode, instruction);
	case DW_CFA_def_cfa_expression:
		instruction->kind = CFI_RULE_VAL_EXPRESSION;
		cfi_read_expression(cursor, instruction);
		return CFI_DO_SET_CFA;
	case DW_CFA_GNU_args_size:
		instruction->number = cursor_uleb128(cursor);
		return CFI_DO_SET_ARGS_SIZE;
	case CFI_NEGATE_RA_STATE:
		return CFI_DO_NEGATE_RA_STATE;
	case CFI_NEGATE_RA_STATE_WITH_PC:
		return CFI_DO_NEGATE_RA_STATE_WITH_PC;
	case CFI_SET_RA_STATE:
		instruction->number = cursor_uleb128(cursor);
		instruction->offset = (int64_t)((uint64_t)cursor_sleb128(cursor) * cie->code_alignment);
		return CFI_DO_SET_RA_STATE;
	default:
		cfi_instruction_fail(cursor, instruction, "an instruction is unknown");
		return CFI_DO_NOTHING;
	}
}

/*
 * Damage fails the cursor; the instruction is then meaningless, but safe to carry out. Call this from a
 * `flatten` function, where the switch on the opcode and that on the action become one.
 */
static inline struct cfi_instruction cfi_read_instruction(struct cfi_reader *program,
							  const struct cfi_cie *cie)
{
	struct cfi_instruction instruction = {0};
	uint8_t opcode = cursor_u8(&program->cursor);
	uint8_t operand = opcode & CFI_PRIMARY_OPERAND_MASK;

	switch (opcode & CFI_PRIMARY_OPCODE_MASK) {
	case DW_CFA_advance_loc:
		instruction.action = cfi_advance_by(cie, operand, &instruction);
		break;
	case DW_CFA_offset:
		instruction.action = CFI_DO_SET_RULE;
		instruction.reg = operand;
		instruction.kind = CFI_RULE_OFFSET;
		instruction.offset = cfi_scale(cie, cursor_uleb128(&program->cursor));
		break;
	case DW_CFA_restore:
		instruction.action = CFI_DO_RESTORE_RULE;
		instruction.reg = operand;
		break;
	default:
		instruction.action = cfi_read_extended(program, cie, opcode, &instruction);
	}
	return instruction;
}

/*
 * Carries out one of the three actions on the CFA. `register_cfa` is its last rule that was no expression.
 *
 * DWARF forbids changing half of the rule while the CFA is an expression, but hand-written code does
 * it. As in libgcc, a new register then takes up the last offset, and a new offset is only kept.
 */
static inline void cfi_define_cfa(struct cfi_rule *cfa, struct cfi_rule *register_cfa,
				  const struct cfi_instruction *instruction)
{
	if (instruction->kind == CFI_RULE_VAL_EXPRESSION) {
		*cfa = cfi_instruction_rule(instruction);
		return;
	}
	if (instruction->action != CFI_DO_SET_CFA_OFFSET)
		register_cfa->reg = instruction->base;
	if (instruction->action != CFI_DO_SET_CFA_REGISTER)
		register_cfa->offset = instruction->offset;
	if (instruction->action != CFI_DO_SET_CFA_OFFSET || cfa->kind == CFI_RULE_REGISTER)
		*cfa = (struct cfi_rule){
			.kind = CFI_RULE_REGISTER, .reg = register_cfa->reg, .offset = register_cfa->offset};
}

/* Some compilers give the signing state as an ordinary rule for its pseudo-register. */
static inline enum cfi_ra_state cfi_ra_state_of_rule(const struct cfi_rule *rule)
{
	if (rule->kind == CFI_RULE_NONE || rule->kind == CFI_RULE_UNDEFINED)
		return CFI_RA_UNSIGNED;
	if (rule->kind != CFI_RULE_VAL_EXPRESSION || rule->expression_size != 1)
		return CFI_RA_COMPUTED;
	if (rule->expression[0] == DW_OP_lit0)
		return CFI_RA_UNSIGNED;
	return rule->expression[0] == DW_OP_lit1 ? CFI_RA_SIGNED : CFI_RA_COMPUTED;
}

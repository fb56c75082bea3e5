/* Effects of branches, pointer authentication and system instructions. Offsets count words. */
#pragma once

#include "isa/aarch64/effects_data.h"

static inline void jump(struct insn *insn, int64_t offset)
{
	insn->flow = FLOW_JUMP;
	insn->immediate = pc_relative(insn, offset * WORD_SIZE);
}

static inline void call(struct insn *insn, int64_t offset)
{
	jump(insn, offset);
	insn->flow = FLOW_CALL;
	writes(insn, LR);
}

static inline void branch(struct insn *insn, int64_t offset)
{
	jump(insn, offset);
	insn->flow = FLOW_BRANCH;
}

static inline void compares(struct insn *insn, enum insn_condition condition, unsigned width, unsigned reg,
			    unsigned value)
{
	insn->condition = condition;
	insn->width = width;
	insn->src = reg;
	insn->compared = value;
	reads(insn, reg);
}

/* cb<cc>, cbb<cc> and cbh<cc> with two registers. */
static inline void compares_registers(struct insn *insn, unsigned code, unsigned width, unsigned reg,
				      unsigned other)
{
	static const enum insn_condition conditions[8] = {
		COND_GREATER,        COND_GREATER_OR_EQUAL, COND_ABOVE,
		COND_ABOVE_OR_EQUAL, [6] = COND_EQUAL,      COND_NOT_EQUAL,
	};

	compares(insn, conditions[code], width, reg, 0);
	operand(insn, other, 0);
}

static inline void compares_immediate(struct insn *insn, unsigned code, unsigned width, unsigned reg,
				      unsigned value)
{
	static const enum insn_condition conditions[8] = {
		COND_GREATER, COND_LESS, COND_ABOVE, COND_BELOW, [6] = COND_EQUAL, COND_NOT_EQUAL,
	};

	compares(insn, conditions[code], width, reg, value);
}

static inline void jump_to(struct insn *insn, unsigned reg)
{
	insn->flow = FLOW_INDIRECT_JUMP;
	insn->target_reg = reg;
	reads(insn, reg);
}

static inline void call_to(struct insn *insn, unsigned reg)
{
	jump_to(insn, reg);
	insn->flow = FLOW_INDIRECT_CALL;
	writes(insn, LR);
}

static inline void return_to(struct insn *insn, unsigned reg)
{
	jump_to(insn, reg);
	insn->flow = FLOW_RETURN;
}

static inline void trap(struct insn *insn, unsigned code)
{
	insn->flow = FLOW_TRAP;
	insn->immediate = code;
}

/* Linux takes the call's number in x8 and its arguments in x0 to x5, and answers in x0. */
static inline void system_call(struct insn *insn, unsigned code)
{
	insn->op = OP_SYSTEM_CALL;
	insn->immediate = code;
	reads_all(insn, general_list(X0, 6) | regset_of(X8));
	writes(insn, X0);
}

static inline void nop(struct insn *insn)
{
	insn->op = OP_NOP;
}

static inline void moves_shadow_stack(struct insn *insn)
{
	insn->op = OP_SHADOW_STACK;
}

static inline void accepts_calls(struct insn *insn)
{
	insn->pad |= LANDS_CALL | LANDS_LINKER_JUMP;
}

static inline void landing_pad(struct insn *insn, bool for_calls, bool for_jumps)
{
	insn->op = OP_PAD;
	if (for_calls)
		accepts_calls(insn);
	if (for_jumps)
		insn->pad |= LANDS_JUMP | LANDS_LINKER_JUMP;
}

static inline enum insn_key instruction_key(bool is_b)
{
	return is_b ? KEY_IB : KEY_IA;
}

static inline enum insn_key data_key(bool is_b)
{
	return is_b ? KEY_DB : KEY_DA;
}

static inline void sign(struct insn *insn, enum insn_key key, unsigned reg, unsigned modifier)
{
	operation(insn, OP_SIGN, 1, reg, reg);
	operand(insn, modifier, 0);
	insn->key = key;
}

static inline void authenticate(struct insn *insn, enum insn_key key, unsigned reg, unsigned modifier)
{
	sign(insn, key, reg, modifier);
	insn->op = OP_AUTHENTICATE;
}

static inline void strip(struct insn *insn, unsigned reg)
{
	operation(insn, OP_STRIP, 1, reg, reg);
}

/* For a branch or load that checks its pointer before using it. */
static inline void checked_with(struct insn *insn, enum insn_key key, unsigned modifier)
{
	insn->attributes |= INSN_AUTHENTICATES;
	insn->key = key;
	operand(insn, modifier, 0);
}

/* PAuth_LR's second modifier: the address of the instruction that signed the pointer. */
static inline void pc_modifier(struct insn *insn)
{
	insn->attributes |= INSN_PC_MODIFIER;
}

static inline void signed_at(struct insn *insn, int64_t offset)
{
	pc_modifier(insn);
	insn->immediate = pc_relative(insn, offset * WORD_SIZE);
}

static inline void signed_at_register(struct insn *insn, unsigned reg)
{
	pc_modifier(insn);
	reads(insn, reg);
}

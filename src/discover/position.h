/*
 * Where the stack and frame pointers are, relative to the stack pointer at entry. It follows only
 * constant adjustments, which is enough to tell a tail call from a jump within a frame. The checks
 * that need more use analysis/frame.
 */
#pragma once

#include "isa/machine.h"

#define STACK_UNKNOWN INT32_MIN

struct stack_position {
	int32_t sp;
	int32_t fp;
};

#define STACK_AT_ENTRY ((struct stack_position){0, STACK_UNKNOWN})

/* The position of `reg` plus `offset`, or STACK_UNKNOWN. */
static inline int32_t stack_position_of(const struct machine *machine, struct stack_position position,
					unsigned reg, int64_t offset)
{
	int32_t base = STACK_UNKNOWN;
	int32_t sum;

	if (reg == machine->stack_pointer)
		base = position.sp;
	else if (reg == machine->frame_pointer)
		base = position.fp;
	return base == STACK_UNKNOWN || __builtin_add_overflow(base, offset, &sum) ? STACK_UNKNOWN : sum;
}

/* What an instruction that writes `reg` leaves there. */
static inline int32_t stack_position_written(const struct machine *machine, struct stack_position position,
					     const struct insn *insn, unsigned reg)
{
	const struct memory_access *memory = &insn->memory;

	if (memory->kind && memory->writeback == reg && !(memory->kind & ACCESS_STEP_UNKNOWN))
		return stack_position_of(machine, position, memory->base, insn->immediate);
	if (insn->dst != reg || insn->src2 != REG_NONE || insn->width != sizeof(uint64_t))
		return STACK_UNKNOWN;
	if (insn->op == OP_COPY && insn->extend == EXTEND_NONE && insn->shift == 0)
		return stack_position_of(machine, position, insn->src, 0);
	if (insn->op == OP_ADD || insn->op == OP_SUB)
		return stack_position_of(machine, position, insn->src,
					 insn->op == OP_ADD ? insn->immediate : -insn->immediate);
	return STACK_UNKNOWN;
}

static inline void stack_position_step(const struct machine *machine, struct stack_position *position,
				       const struct insn *insn)
{
	struct stack_position before = *position;

	if (insn->writes >> machine->stack_pointer & 1)
		position->sp = stack_position_written(machine, before, insn, machine->stack_pointer);
	if (insn->writes >> machine->frame_pointer & 1)
		position->fp = stack_position_written(machine, before, insn, machine->frame_pointer);
}

/* How far one path has got with its frame. */
struct position {
	struct stack_position stack;
	bool is_signed; /* the link register was signed, and has not been authenticated since */
};

static inline void position_step(const struct machine *machine, struct position *position,
				 const struct insn *insn)
{
	stack_position_step(machine, &position->stack, insn);
	if ((insn->op == OP_SIGN || insn->op == OP_AUTHENTICATE) && insn->dst == machine->link_register)
		position->is_signed = insn->op == OP_SIGN;
}

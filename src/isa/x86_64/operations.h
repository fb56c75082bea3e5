/* What an x86-64 instruction does, whether its operands were read by the table of forms or by Zydis. */
#pragma once

#include "isa/x86_64/x86_64.h"

/* Instructions that the record describes alike have one of these. */
enum __attribute__((packed)) action {
	DO_OTHER,
	DO_NOP,
	DO_ENDBR,
	DO_SHADOW_STACK,
	DO_PUSH,
	DO_POP,
	DO_LEAVE,
	DO_ENTER, /* `immediate` is how far it moves %rsp after its push */
	DO_SYSCALL,
	DO_INT_80,
	DO_DIRECT_TRANSFER,
	DO_INDIRECT_TRANSFER,
	DO_STOP, /* `immediate` is what `ret $8` pops as well, or the vector of a trap */

	/* From here on the first operand takes a result, or is compared. */
	FIRST_DATA_ACTION,
	DO_MOVE = FIRST_DATA_ACTION,
	DO_MOVE_SIGNED,
	DO_CMOV,
	DO_LEA,
	DO_ADD,
	DO_SUB,
	DO_COMPARE,
	DO_AND,
	DO_OR,
	DO_XOR,
	DO_INC,
	DO_DEC,
	DO_NEG,
	DO_SHL,
	DO_SHR,
	DO_IMUL,
	DO_IMUL_BY_CONSTANT,
	DO_DIV,
};

/* In Intel's order. Each is a general register, REG_MEMORY or REG_NONE; an immediate counts as neither. */
struct operands {
	int64_t immediate;
	const struct memory_access *address; /* that lea computes */
	uint8_t first;
	uint8_t second;
	uint8_t size; /* in bytes, of the first operand or the stack slot */
	uint8_t second_size;
	bool writes_first;
	enum insn_condition condition;
};

/* Fills in `op` and its operands, once the length, the attributes, the registers and the access are known. */
void x86_64_describe(enum action action, const struct operands *operands, struct insn *insn);

/* The condition of jcc and cmovcc, from the low four bits of the opcode. */
static inline enum insn_condition x86_64_condition(unsigned opcode)
{
	static const enum insn_condition conditions[16] = {
		[0x2] = COND_BELOW,     [0x3] = COND_ABOVE_OR_EQUAL,   [0x4] = COND_EQUAL,
		[0x5] = COND_NOT_EQUAL, [0x6] = COND_BELOW_OR_EQUAL,   [0x7] = COND_ABOVE,
		[0xc] = COND_LESS,      [0xd] = COND_GREATER_OR_EQUAL, [0xe] = COND_LESS_OR_EQUAL,
		[0xf] = COND_GREATER,
	};

	return conditions[opcode & 0xf];
}

/* %fs takes the base's place, so the base becomes the index if there is none. */
static inline void add_thread_pointer(struct memory_access *memory)
{
	if (memory->index == REG_NONE)
		memory->index = memory->base;
	else if (memory->base != REG_NONE)
		memory->kind |= ACCESS_SCATTERED;
	memory->base = REG_THREAD;
}

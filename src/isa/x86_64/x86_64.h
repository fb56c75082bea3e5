/* What the files of the x86-64 decoder share. */
#pragma once

#include "isa/machine.h"

#define BREAKPOINT_VECTOR 3 /* of int3 */

/* In DWARF order, which is not the order of the encoding. */
enum {
	RAX,
	RDX,
	RCX,
	RBX,
	RSI,
	RDI,
	RBP,
	RSP,
	R8,
	R9,
	R10,
	R11,
	R12,
	R13,
	R14,
	R15,
	GENERAL_COUNT
};

void x86_64_decode(const uint8_t *bytes, size_t available, uint64_t address, struct insn *insn);
struct insn_outline x86_64_outline(const uint8_t *bytes, size_t available, uint64_t address);
size_t x86_64_padding_length(const uint8_t *bytes, size_t available);

extern const struct mover x86_64_mover;
extern const struct matcher x86_64_matcher;

/* The same answers, for any instruction. Those above ask them about the forms that forms.c does not list. */
void x86_64_decode_by_zydis(const uint8_t *bytes, size_t available, uint64_t address, struct insn *insn);
struct insn_outline x86_64_outline_by_zydis(const uint8_t *bytes, size_t available, uint64_t address);
size_t x86_64_nop_length_by_zydis(const uint8_t *bytes, size_t available);

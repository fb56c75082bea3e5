/* What the files of the x86-64 decoder share. */
#pragma once

#include "isa/machine.h"

#include <Zydis/Zydis.h>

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

/* An instruction as Zydis describes it: the written operands, then the implied ones. */
struct decoded {
	ZydisDecodedInstruction instruction;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* ZydisDecoderDecodeInstruction(), extended to some vector instructions that Zydis lacks. */
bool x86_64_read_instruction(const ZydisDecoder *decoder, ZydisDecoderContext *context, const uint8_t *bytes,
			     size_t available, ZydisDecodedInstruction *instruction);

/* The general register that `reg` is part of, or REG_NONE. */
unsigned x86_64_general(ZydisRegister reg);

/* Where control goes after `instruction`, which may have been decoded in Zydis's minimal mode. */
struct insn_outline x86_64_flow(const ZydisDecodedInstruction *instruction, uint64_t address);

/* Fills in `op` and its operands, once the registers and the memory access are known. */
void x86_64_describe_operation(const struct decoded *decoded, struct insn *insn);

/* The condition of jcc and cmovcc, from the low four bits of the opcode. */
enum insn_condition x86_64_condition(unsigned opcode);

void x86_64_decode(const uint8_t *bytes, size_t available, uint64_t address, struct insn *insn);
struct insn_outline x86_64_outline(const uint8_t *bytes, size_t available, uint64_t address);
size_t x86_64_padding_length(const uint8_t *bytes, size_t available);

static inline bool x86_64_is_padding_nop(const ZydisDecodedInstruction *instruction)
{
	return instruction->mnemonic == ZYDIS_MNEMONIC_NOP &&
	       (instruction->opcode == 0x90 || instruction->opcode == 0x1f);
}

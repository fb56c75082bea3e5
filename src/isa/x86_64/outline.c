/*
 * Lengths and control flow without operands. Even Zydis's minimal mode costs half of a full decode,
 * so the few opcodes that make up nearly all compiled code are measured from a table here.
 */
#include "isa/x86_64/x86_64.h"

#include <endian.h>
#include <string.h>

/* What follows an opcode. Zero leaves the instruction to Zydis. */
enum {
	IMMEDIATE_BYTES = 7,
	PLAIN = 1 << 3,
	MODRM = 1 << 4,
	MEMORY_ONLY = 1 << 5,
	EXTENSION_0_ONLY = 1 << 6,
	WIDENS = 1 << 7, /* REX.W makes the immediate 8 bytes */
};

enum {
	ESCAPED = 0x100
}; /* added to an opcode that follows 0f */

/* An arithmetic row: four ModRM forms, then two with the accumulator and an immediate. */
#define ARITHMETIC(first) [(first)...(first) + 3] = MODRM, PLAIN + 1, PLAIN + 4

static const uint8_t forms[2 * ESCAPED] = {
	ARITHMETIC(0x00),                                /* add */
	ARITHMETIC(0x08),                                /* or */
	ARITHMETIC(0x10),                                /* adc */
	ARITHMETIC(0x18),                                /* sbb */
	ARITHMETIC(0x20),                                /* and */
	ARITHMETIC(0x28),                                /* sub */
	ARITHMETIC(0x30),                                /* xor */
	ARITHMETIC(0x38),                                /* cmp */
	[0x50 ... 0x5f] = PLAIN,                         /* push, pop */
	[0x63] = MODRM,                                  /* movsxd */
	[0x70 ... 0x7f] = PLAIN + 1,                     /* jcc */
	[0x80] = MODRM + 1,                              /* arithmetic with an immediate */
	[0x81] = MODRM + 4,                              /* likewise */
	[0x83] = MODRM + 1,                              /* likewise */
	[0x84 ... 0x8b] = MODRM,                         /* test, xchg, mov */
	[0x8d] = MODRM + MEMORY_ONLY,                    /* lea */
	[0x90 ... 0x99] = PLAIN,                         /* nop, xchg, cdqe, cqo */
	[0xa8] = PLAIN + 1,                              /* test */
	[0xb0 ... 0xb7] = PLAIN + 1,                     /* mov */
	[0xb8 ... 0xbf] = PLAIN + WIDENS + 4,            /* mov */
	[0xc0 ... 0xc1] = MODRM + 1,                     /* shifts */
	[0xc3] = PLAIN,                                  /* ret */
	[0xc6] = MODRM + EXTENSION_0_ONLY + 1,           /* mov */
	[0xc7] = MODRM + EXTENSION_0_ONLY + 4,           /* mov */
	[0xd0 ... 0xd3] = MODRM,                         /* shifts */
	[0xe8 ... 0xe9] = PLAIN + 4,                     /* call, jmp */
	[0xeb] = PLAIN + 1,                              /* jmp */
	[0xf6] = MODRM + EXTENSION_0_ONLY + 1,           /* test */
	[ESCAPED + 0x10 ... ESCAPED + 0x11] = MODRM,     /* movups */
	[ESCAPED + 0x1f] = MODRM,                        /* nop */
	[ESCAPED + 0x28 ... ESCAPED + 0x29] = MODRM,     /* movaps */
	[ESCAPED + 0x40 ... ESCAPED + 0x4f] = MODRM,     /* cmovcc */
	[ESCAPED + 0x57] = MODRM,                        /* xorps */
	[ESCAPED + 0x80 ... ESCAPED + 0x8f] = PLAIN + 4, /* jcc */
	[ESCAPED + 0x90 ... ESCAPED + 0x9f] = MODRM,     /* setcc */
	[ESCAPED + 0xaf] = MODRM,                        /* imul */
	[ESCAPED + 0xb6 ... ESCAPED + 0xb7] = MODRM,     /* movzx */
	[ESCAPED + 0xbe ... ESCAPED + 0xbf] = MODRM,     /* movsx */
};

/* Of the opcodes in `forms`; the rest are FLOW_NEXT. */
static const enum insn_flow flows[2 * ESCAPED] = {
	[0x70 ... 0x7f] = FLOW_BRANCH,
	[0xc3] = FLOW_RETURN,
	[0xe8] = FLOW_CALL,
	[0xe9] = FLOW_JUMP,
	[0xeb] = FLOW_JUMP,
	[ESCAPED + 0x80 ... ESCAPED + 0x8f] = FLOW_BRANCH,
};

static bool is_direct(enum insn_flow flow)
{
	return flow == FLOW_JUMP || flow == FLOW_BRANCH || flow == FLOW_CALL;
}

/* The bytes that the ModRM byte, the SIB byte and the displacement take together. */
static unsigned addressing_length(const uint8_t *modrm)
{
	static const uint8_t displacement_bytes[4] = {0, 1, 4, 0};
	unsigned mod = modrm[0] >> 6;
	bool has_sib = mod != 3 && (modrm[0] & 7) == 4;
	bool has_no_base = mod == 0 && (modrm[has_sib] & 7) == 5;

	return 1 + has_sib + displacement_bytes[mod] + 4 * has_no_base;
}

static int64_t read_displacement(const uint8_t *bytes, unsigned size)
{
	uint32_t wide;

	memcpy(&wide, bytes, sizeof(wide));
	return size == 1 ? (int8_t)bytes[0] : (int32_t)le32toh(wide);
}

/* The outline of a common instruction, or a length of 0. May read the longest instruction's length. */
static struct insn_outline common_outline(const uint8_t *bytes, uint64_t address)
{
	bool has_rex = (bytes[0] & 0xf0) == 0x40;
	bool has_rex_w = (bytes[0] & 0xf8) == 0x48;
	bool is_escaped = bytes[has_rex] == 0x0f;
	unsigned length = has_rex + is_escaped + 1;
	unsigned opcode = bytes[length - 1] + is_escaped * ESCAPED;
	unsigned form = forms[opcode];
	const uint8_t *rest = bytes + length;

	if (form == 0 || ((form & MEMORY_ONLY) && rest[0] >> 6 == 3) ||
	    ((form & EXTENSION_0_ONLY) && (rest[0] & 0x38) != 0))
		return (struct insn_outline){0};

	length += (form & MODRM) ? addressing_length(rest) : 0;
	length += (form & WIDENS) && has_rex_w ? 8 : form & IMMEDIATE_BYTES;

	struct insn_outline outline = {.length = length, .flow = flows[opcode]};

	if (is_direct(outline.flow))
		outline.target = address + length + read_displacement(rest, form & IMMEDIATE_BYTES);
	return outline;
}

static enum insn_flow flow_of(const ZydisDecodedInstruction *instruction)
{
	bool is_relative = instruction->raw.imm[0].is_relative;

	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_JMP:
		return is_relative ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_CALL:
		return is_relative ? FLOW_CALL : FLOW_INDIRECT_CALL;
	case ZYDIS_MNEMONIC_RET: /* ca and cb are far returns */
		return instruction->opcode < 0xca ? FLOW_RETURN : FLOW_TRAP;
	case ZYDIS_MNEMONIC_INT:
		return instruction->raw.imm[0].value.u == 3 ? FLOW_TRAP : FLOW_NEXT;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_RSM:
	case ZYDIS_MNEMONIC_SYSEXIT:
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_UIRET:
		return FLOW_TRAP;
	default: /* jcc, jrcxz, loop and xbegin have relative operands */
		return is_relative ? FLOW_BRANCH : FLOW_NEXT;
	}
}

struct insn_outline x86_64_flow(const ZydisDecodedInstruction *instruction, uint64_t address)
{
	struct insn_outline outline = {.length = instruction->length, .flow = flow_of(instruction)};

	if (is_direct(outline.flow))
		outline.target = address + instruction->length + instruction->raw.imm[0].value.u;
	return outline;
}

static bool decode_minimal(const uint8_t *bytes, size_t available, ZydisDecodedInstruction *instruction)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	return x86_64_read_instruction(&decoder, NULL, bytes, available, instruction);
}

struct insn_outline x86_64_outline(const uint8_t *bytes, size_t available, uint64_t address)
{
	ZydisDecodedInstruction instruction;

	if (available >= ZYDIS_MAX_INSTRUCTION_LENGTH) {
		struct insn_outline outline = common_outline(bytes, address);

		if (outline.length != 0)
			return outline;
	}
	if (!decode_minimal(bytes, available, &instruction))
		return (struct insn_outline){.length = 1, .flow = FLOW_UNKNOWN};
	return x86_64_flow(&instruction, address);
}

size_t x86_64_padding_length(const uint8_t *bytes, size_t available)
{
	const uint8_t int3 = 0xcc;
	ZydisDecodedInstruction instruction;

	if (available == 0)
		return 0;
	if (bytes[0] == 0 || bytes[0] == int3)
		return 1;
	/* Most instructions are told from a nop by the table alone. */
	if (available >= ZYDIS_MAX_INSTRUCTION_LENGTH && common_outline(bytes, 0).length &&
	    !memchr(bytes, 0x90, 2) && !memchr(bytes, 0x1f, 3))
		return 0;
	if (decode_minimal(bytes, available, &instruction) && x86_64_is_padding_nop(&instruction))
		return instruction.length;
	return 0;
}

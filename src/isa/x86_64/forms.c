/*
 * Part of the opcode maps in appendix A of Intel's manual, volume 2. A form that is missing costs only time.
 * tests/isa/unit_isa.c holds every form against Zydis.
 */
#include "isa/x86_64/forms.h"

/* clang-format off */
/* NOLINTBEGIN(bugprone-branch-clone): both operands of a form may have one size */

/* Operands, by the manual's names: a field and a size. */
#define NONE NO_FIELD, NO_SIZE
#define Eb   IN_RM, BYTE
#define Ew   IN_RM, WORD
#define Ed   IN_RM, DOUBLEWORD
#define Eq   IN_RM, QUADWORD
#define Ev   IN_RM, FULL
#define M    IN_RM, NO_SIZE /* an address that is not accessed */
#define Gb   IN_REG, BYTE
#define Gv   IN_REG, FULL
#define Zb   IN_OPCODE, BYTE
#define Zq   IN_OPCODE, QUADWORD
#define Zv   IN_OPCODE, FULL
#define AL   ALWAYS_RAX, BYTE
#define rAX  ALWAYS_RAX, FULL
#define hAX  ALWAYS_RAX, HALF
#define CL   ALWAYS_RCX, BYTE
#define rDX  ALWAYS_RDX, FULL
#define V    NO_FIELD, VECTOR_128
#define Wd   IN_RM_OR_VECTOR, DOUBLEWORD
#define Wq   IN_RM_OR_VECTOR, QUADWORD
#define Wx   IN_RM_OR_VECTOR, VECTOR_128
#define SLOT NO_FIELD, QUADWORD /* of the stack */

#define Ib     .immediate_size = BYTE
#define Iz     .immediate_size = FULL_UP_TO_4
#define Iv     .immediate_size = FULL
#define I(the) .implied_immediate = (the)

/* Instructions: the action, the use of the first operand, the attributes, and the HAS_* that they refuse. */
#define READ   ACCESS_READ
#define WRITE  ACCESS_WRITE
#define UPDATE (ACCESS_READ | ACCESS_WRITE)

#define ADD      DO_ADD,              UPDATE, INSN_WRITES_FLAGS, 0
#define OR       DO_OR,               UPDATE, INSN_WRITES_FLAGS, 0
#define ADC      DO_OTHER,            UPDATE, INSN_READS_FLAGS | INSN_WRITES_FLAGS, 0
#define SBB      ADC
#define AND      DO_AND,              UPDATE, INSN_WRITES_FLAGS, 0
#define SUB      DO_SUB,              UPDATE, INSN_WRITES_FLAGS, 0
#define XOR      DO_XOR,              UPDATE, INSN_WRITES_FLAGS, 0
#define CMP      DO_COMPARE,          READ,   INSN_WRITES_FLAGS, 0
#define TEST     DO_AND,              READ,   INSN_WRITES_FLAGS, 0
#define INC      DO_INC,              UPDATE, INSN_WRITES_FLAGS, 0
#define DEC      DO_DEC,              UPDATE, INSN_WRITES_FLAGS, 0
#define NEG      DO_NEG,              UPDATE, INSN_WRITES_FLAGS, 0
#define SHL      DO_SHL,              UPDATE, INSN_WRITES_FLAGS, 0
#define SHR      DO_SHR,              UPDATE, INSN_WRITES_FLAGS, 0
#define ROTATE   DO_OTHER,            UPDATE, INSN_WRITES_FLAGS, 0
#define SAR      ROTATE
#define IMUL     DO_IMUL,             UPDATE, INSN_WRITES_FLAGS, 0
#define IMUL_BY  DO_IMUL_BY_CONSTANT, WRITE,  INSN_WRITES_FLAGS, 0
#define NOT      DO_OTHER,            UPDATE, 0, 0
#define BSWAP    NOT
#define BT       DO_OTHER,            READ,   INSN_WRITES_FLAGS, HAS_MEMORY
#define MOV      DO_MOVE,             WRITE,  0, 0
#define MOVSX    DO_MOVE_SIGNED,      WRITE,  0, 0
#define MOVSXD   DO_MOVE_SIGNED,      WRITE,  0, HAS_16_BIT_OPERANDS
#define CMOV     DO_CMOV,             UPDATE, INSN_READS_FLAGS, 0
#define SETCC    DO_OTHER,            WRITE,  INSN_READS_FLAGS, 0
#define CDQ      DO_OTHER,            WRITE,  0, 0
#define LEA      DO_LEA,              WRITE,  0, HAS_NO_MEMORY
#define PUSH     DO_PUSH,             READ,   0, HAS_16_BIT_OPERANDS
#define POP      DO_POP,              WRITE,  0, HAS_16_BIT_OPERANDS
#define LEAVE    DO_LEAVE,            0,      0, HAS_16_BIT_OPERANDS
#define NOP      DO_NOP,              0,      0, HAS_REX
#define ENDBR    DO_ENDBR,            0,      0, HAS_OTHER_MODRM_THAN_ENDBR
#define SSE      DO_OTHER,            WRITE,  0, 0
#define SSE_REG  DO_OTHER,            WRITE,  0, HAS_MEMORY
#define COMIS    DO_OTHER,            READ,   INSN_WRITES_FLAGS, 0
#define JCC      DO_DIRECT_TRANSFER,  0,      INSN_PC_RELATIVE | INSN_READS_FLAGS, HAS_16_BIT_OPERANDS
#define DIRECT   DO_DIRECT_TRANSFER,  0,      INSN_PC_RELATIVE, HAS_16_BIT_OPERANDS
#define INDIRECT DO_INDIRECT_TRANSFER, READ,  0, HAS_16_BIT_OPERANDS
#define STOP     DO_STOP,             0,      0, HAS_16_BIT_OPERANDS

/* F(INSTRUCTION, OPERAND, OPERAND), and then perhaps an immediate and a flow. */
#define F(...) FORM(__VA_ARGS__)
#define FORM(what, use, attribute_bits, refused, field_1, size_1, field_2, size_2, ...) {          \
	.allowed = (uint8_t)~(refused),                                                            \
	.has_modrm = IS_RM(field_1) || IS_RM(field_2),                                             \
	.action = (what), .attributes = (attribute_bits), .first_use = (use),                      \
	.first = (field_1), .first_size = (size_1), .second = (field_2), .second_size = (size_2),  \
	.access = IS_RM(field_1) ? (use) : (size_2) == NO_SIZE ? 0 : READ,                         \
	.access_size = IS_RM(field_1) ? (size_1) : (size_2),                                       \
	__VA_ARGS__                                                                                \
}
#define IS_RM(field) ((field) == IN_RM || (field) == IN_RM_OR_VECTOR)

#define ARITHMETIC(row, ...)                                                                       \
	[row] = F(__VA_ARGS__, Eb, Gb), F(__VA_ARGS__, Ev, Gv), F(__VA_ARGS__, Gb, Eb),            \
	F(__VA_ARGS__, Gv, Ev), F(__VA_ARGS__, AL, NONE, Ib), F(__VA_ARGS__, rAX, NONE, Iz)

enum {
	GROUP_80 = 1, GROUP_81, GROUP_83, GROUP_C0, GROUP_C1, GROUP_C6, GROUP_C7, GROUP_D0, GROUP_D1, GROUP_D3,
	GROUP_F6, GROUP_F7, GROUP_FE, GROUP_FF, GROUP_0F_BA, GROUP_0F_72, GROUP_0F_73,
};

#define ARITHMETIC_GROUP(...) {                                                                    \
	F(ADD, __VA_ARGS__), F(OR, __VA_ARGS__),  F(ADC, __VA_ARGS__), F(SBB, __VA_ARGS__),        \
	F(AND, __VA_ARGS__), F(SUB, __VA_ARGS__), F(XOR, __VA_ARGS__), F(CMP, __VA_ARGS__),        \
}
#define SHIFT_GROUP(...) {                                                                         \
	[0 ... 1] = F(ROTATE, __VA_ARGS__), [4] = F(SHL, __VA_ARGS__), [5] = F(SHR, __VA_ARGS__),  \
	[7] = F(SAR, __VA_ARGS__),                                                                 \
}

const struct form x86_64_groups[][8] = {
	[GROUP_80] = ARITHMETIC_GROUP(Eb, NONE, Ib),
	[GROUP_81] = ARITHMETIC_GROUP(Ev, NONE, Iz),
	[GROUP_83] = ARITHMETIC_GROUP(Ev, NONE, Ib),
	[GROUP_C0] = SHIFT_GROUP(Eb, NONE, Ib),
	[GROUP_C1] = SHIFT_GROUP(Ev, NONE, Ib),
	[GROUP_C6] = {F(MOV, Eb, NONE, Ib)},
	[GROUP_C7] = {F(MOV, Ev, NONE, Iz)},
	[GROUP_D0] = SHIFT_GROUP(Eb, NONE, I(1)),
	[GROUP_D1] = SHIFT_GROUP(Ev, NONE, I(1)),
	[GROUP_D3] = SHIFT_GROUP(Ev, CL),
	[GROUP_F6] = {F(TEST, Eb, NONE, Ib), [2] = F(NOT, Eb, NONE), [3] = F(NEG, Eb, NONE)},
	[GROUP_F7] = {F(TEST, Ev, NONE, Iz), [2] = F(NOT, Ev, NONE), [3] = F(NEG, Ev, NONE)},
	[GROUP_FE] = {F(INC, Eb, NONE), F(DEC, Eb, NONE)},
	[GROUP_FF] = {
		[0] = F(INC, Ev, NONE),
		[1] = F(DEC, Ev, NONE),
		[2] = F(INDIRECT, Eq, NONE, .flow = FLOW_INDIRECT_CALL),
		[4] = F(INDIRECT, Eq, NONE, .flow = FLOW_INDIRECT_JUMP),
		[6] = F(PUSH, Eq, NONE),
	},
	[GROUP_0F_BA] = {[4] = F(BT, Ev, NONE, Ib)},
	/* Shifts of a vector. */
	[GROUP_0F_72] = {[2] = F(SSE_REG, Wx, NONE, Ib), [4] = F(SSE_REG, Wx, NONE, Ib), [6] = F(SSE_REG, Wx, NONE, Ib)},
	[GROUP_0F_73] = {[2 ... 3] = F(SSE_REG, Wx, NONE, Ib), [6 ... 7] = F(SSE_REG, Wx, NONE, Ib)},
};

/* What the four SSE maps share, for packed and scalar operands. */
#define FLOATING_POINT(...)                                                                        \
	[0x10] = F(SSE, V, __VA_ARGS__),          /* mov */                                        \
	[0x11] = F(SSE, __VA_ARGS__, V),                                                           \
	[0x58 ... 0x59] = F(SSE, V, __VA_ARGS__), /* add, mul */                                   \
	[0x5c ... 0x5f] = F(SSE, V, __VA_ARGS__)  /* sub, min, div, max */

const struct form x86_64_forms[MAP_COUNT][256] = {
	[MAP_ONE_BYTE] = {
		ARITHMETIC(0x00, ADD), ARITHMETIC(0x08, OR),  ARITHMETIC(0x10, ADC), ARITHMETIC(0x18, SBB),
		ARITHMETIC(0x20, AND), ARITHMETIC(0x28, SUB), ARITHMETIC(0x30, XOR), ARITHMETIC(0x38, CMP),
		[0x50 ... 0x57] = F(PUSH, Zq, NONE),
		[0x58 ... 0x5f] = F(POP, Zq, NONE),
		[0x63] = F(MOVSXD, Gv, Ed),
		[0x68] = F(PUSH, SLOT, NONE, Iz),
		[0x69] = F(IMUL_BY, Gv, Ev, Iz),
		[0x6a] = F(PUSH, SLOT, NONE, Ib),
		[0x6b] = F(IMUL_BY, Gv, Ev, Ib),
		[0x70 ... 0x7f] = F(JCC, NONE, NONE, Ib, .flow = FLOW_BRANCH),
		[0x80] = {.group = GROUP_80},
		[0x81] = {.group = GROUP_81},
		[0x83] = {.group = GROUP_83},
		[0x84] = F(TEST, Eb, Gb),
		[0x85] = F(TEST, Ev, Gv),
		[0x88] = F(MOV, Eb, Gb),
		[0x89] = F(MOV, Ev, Gv),
		[0x8a] = F(MOV, Gb, Eb),
		[0x8b] = F(MOV, Gv, Ev),
		[0x8d] = F(LEA, Gv, M),
		[0x90] = F(NOP, NONE, NONE),
		[0x98] = F(MOVSX, rAX, hAX),
		[0x99] = F(CDQ, rDX, rAX),
		[0xa8] = F(TEST, AL, NONE, Ib),
		[0xa9] = F(TEST, rAX, NONE, Iz),
		[0xb0 ... 0xb7] = F(MOV, Zb, NONE, Ib),
		[0xb8 ... 0xbf] = F(MOV, Zv, NONE, Iv),
		[0xc0] = {.group = GROUP_C0},
		[0xc1] = {.group = GROUP_C1},
		[0xc3] = F(STOP, NONE, NONE, .flow = FLOW_RETURN),
		[0xc6] = {.group = GROUP_C6},
		[0xc7] = {.group = GROUP_C7},
		[0xc9] = F(LEAVE, SLOT, NONE),
		[0xcc] = F(STOP, NONE, NONE, I(BREAKPOINT_VECTOR), .flow = FLOW_TRAP),
		[0xd0] = {.group = GROUP_D0},
		[0xd1] = {.group = GROUP_D1},
		[0xd3] = {.group = GROUP_D3},
		[0xe8] = F(DIRECT, NONE, NONE, Iz, .flow = FLOW_CALL),
		[0xe9] = F(DIRECT, NONE, NONE, Iz, .flow = FLOW_JUMP),
		[0xeb] = F(DIRECT, NONE, NONE, Ib, .flow = FLOW_JUMP),
		[0xf6] = {.group = GROUP_F6},
		[0xf7] = {.group = GROUP_F7},
		[0xfe] = {.group = GROUP_FE},
		[0xff] = {.group = GROUP_FF},
	},
	[MAP_0F] = {
		FLOATING_POINT(Wx),
		[0x0b] = F(STOP, NONE, NONE, .flow = FLOW_TRAP), /* ud2 */
		[0x14 ... 0x15] = F(SSE, V, Wx),                 /* unpcklps, unpckhps */
		[0x16] = F(SSE, V, Wq),                          /* movhps */
		[0x1f] = F(NOP, M, NONE),
		[0x28] = F(SSE, V, Wx),                          /* movaps */
		[0x29] = F(SSE, Wx, V),
		[0x2e ... 0x2f] = F(COMIS, V, Wd),
		[0x40 ... 0x4f] = F(CMOV, Gv, Ev),
		[0x54 ... 0x57] = F(SSE, V, Wx),                 /* andps to xorps */
		[0x80 ... 0x8f] = F(JCC, NONE, NONE, Iz, .flow = FLOW_BRANCH),
		[0x90 ... 0x9f] = F(SETCC, Eb, NONE),
		[0xa3] = F(BT, Ev, Gv),
		[0xaf] = F(IMUL, Gv, Ev),
		[0xb6] = F(MOV, Gv, Eb),
		[0xb7] = F(MOV, Gv, Ew),
		[0xba] = {.group = GROUP_0F_BA},
		[0xbe] = F(MOVSX, Gv, Eb),
		[0xbf] = F(MOVSX, Gv, Ew),
		[0xc6] = F(SSE, V, Wx, Ib),                      /* shufps */
		[0xc8 ... 0xcf] = F(BSWAP, Zv, NONE),
	},
	[MAP_66_0F] = {
		FLOATING_POINT(Wx),
		[0x14 ... 0x15] = F(SSE, V, Wx), /* unpcklpd, unpckhpd */
		[0x1f] = F(NOP, M, NONE),
		[0x28] = F(SSE, V, Wx),          /* movapd */
		[0x29] = F(SSE, Wx, V),
		[0x2e ... 0x2f] = F(COMIS, V, Wq),
		[0x54 ... 0x57] = F(SSE, V, Wx), /* andpd to xorpd */
		[0x60 ... 0x6d] = F(SSE, V, Wx), /* punpcklbw to punpckhqdq */
		[0x6e] = F(SSE, V, Ev),          /* movd, movq */
		[0x6f] = F(SSE, V, Wx),          /* movdqa */
		[0x70] = F(SSE, V, Wx, Ib),      /* pshufd */
		[0x71 ... 0x72] = {.group = GROUP_0F_72},
		[0x73] = {.group = GROUP_0F_73},
		[0x74 ... 0x76] = F(SSE, V, Wx), /* pcmpeq */
		[0x7e] = F(SSE, Ev, V),          /* movd, movq */
		[0x7f] = F(SSE, Wx, V),          /* movdqa */
		[0xd1 ... 0xd5] = F(SSE, V, Wx), /* psrlw to pmullw */
		[0xd6] = F(SSE, Wq, V),          /* movq */
		[0xd8 ... 0xe5] = F(SSE, V, Wx), /* psubusb to pmulhw */
		[0xe8 ... 0xef] = F(SSE, V, Wx), /* psubsb to pxor */
		[0xf1 ... 0xf6] = F(SSE, V, Wx), /* psllw to psadbw */
		[0xf8 ... 0xfe] = F(SSE, V, Wx), /* psubb to paddd */
	},
	[MAP_F3_0F] = {
		FLOATING_POINT(Wd),
		[0x1e] = F(ENDBR, M, NONE),
		[0x2a] = F(SSE, V, Ev), /* cvtsi2ss */
		[0x6f] = F(SSE, V, Wx), /* movdqu */
		[0x7e] = F(SSE, V, Wq), /* movq */
		[0x7f] = F(SSE, Wx, V), /* movdqu */
	},
	[MAP_F2_0F] = {
		FLOATING_POINT(Wq),
		[0x2a] = F(SSE, V, Ev), /* cvtsi2sd */
	},
};

/* NOLINTEND(bugprone-branch-clone) */
/* clang-format on */

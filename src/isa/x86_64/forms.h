/* The encodings that make up nearly all compiled x86-64 code. Zydis reads the rest, several times slower. */
#pragma once

#include "isa/x86_64/operations.h"

/* Where an operand is named. */
enum __attribute__((packed)) field {
	NO_FIELD,        /* there is no such operand, or it is a vector register */
	IN_RM,           /* a general register or memory */
	IN_RM_OR_VECTOR, /* a vector register or memory */
	IN_REG,
	IN_OPCODE,
	ALWAYS_RAX,
	ALWAYS_RCX,
	ALWAYS_RDX,
	FIELD_COUNT
};

enum __attribute__((packed)) size_code {
	NO_SIZE,
	BYTE,
	WORD,
	DOUBLEWORD,
	QUADWORD,
	VECTOR_128,
	FULL,         /* the operand size: 2 bytes after 66, 8 with REX.W, or else 4 */
	FULL_UP_TO_4, /* the same, but never 8 */
	HALF,
	SIZE_CODE_COUNT
};

/* What the bytes around an opcode are like. */
enum {
	HAS_MEMORY = 1 << 0,
	HAS_NO_MEMORY = 1 << 1,
	HAS_REX = 1 << 2,
	HAS_16_BIT_OPERANDS = 1 << 3,
	HAS_OTHER_MODRM_THAN_ENDBR = 1 << 4,
};

struct form {
	_Alignas(16) uint8_t allowed; /* HAS_*; 0 if the form is not listed */
	uint8_t group; /* if not 0, ModRM.reg selects the form in this row of `x86_64_groups` */
	bool has_modrm;
	enum action action;
	enum insn_flow flow;
	uint8_t attributes; /* INSN_* */
	uint8_t first_use;  /* ACCESS_READ, ACCESS_WRITE or both. The second operand is only read. */
	uint8_t access;     /* of the memory operand, if there is one */
	enum field first;
	enum field second;
	enum size_code first_size;
	enum size_code second_size;
	enum size_code access_size;
	enum size_code immediate_size;
	uint8_t implied_immediate;
};

enum opcode_map {
	MAP_ONE_BYTE,
	MAP_0F,
	MAP_66_0F,
	MAP_F3_0F,
	MAP_F2_0F,
	MAP_COUNT
};

extern const struct form x86_64_forms[MAP_COUNT][256];
extern const struct form x86_64_groups[][8];

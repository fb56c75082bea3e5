/*
 * The SFrame format: a header, one fixed-size record for each function, then unaligned rows.
 *
 *     header            magic:2 version:1 flags:1 abi:1 fixed_fp:1 fixed_ra:1 auxiliary_size:1
 *                       function_count:4 row_count:4 rows_size:4 records_offset:4 rows_offset:4
 *     record, v1        start:4 size:4 rows_offset:4 row_count:4 info:1
 *     record, v2        the same, then repeat_size:1 padding:2
 *     record, v3        start:8 size:4 rows_offset:4
 *     before v3's rows  row_count:2 info:1 type:1 repeat_size:1
 *     row               offset:1|2|4 info:1, then up to 15 words of 1, 2 or 4 bytes
 */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	SFRAME_SEGMENT_TYPE = 0x6474e554, /* PT_GNU_SFRAME */
	SFRAME_SECTION_TYPE = 0x6ffffff4, /* SHT_GNU_SFRAME */

	SFRAME_MAGIC = 0xdee2,
	SFRAME_LATEST_VERSION = 3,
	SFRAME_HEADER_SIZE = 28,
	SFRAME_V3_ATTRIBUTES_SIZE = 5,
	SFRAME_V1_REPEAT_SIZE = 16, /* version 1 does not store it, and has it only for PLTs */

	/* The header's flags. */
	SFRAME_SORTED = 1,
	SFRAME_FRAME_POINTER = 2,
	SFRAME_PC_RELATIVE = 4,

	/* A function's info byte. */
	SFRAME_OFFSET_SIZE_MASK = 0x0f, /* log2 of the size of its rows' offsets */
	SFRAME_REPEATS = 0x10,
	SFRAME_B_KEY = 0x20,
	SFRAME_SIGNAL = 0x80,
	/* Its type byte. */
	SFRAME_TYPE_MASK = 0x1f,
	SFRAME_TYPE_FLEXIBLE = 1,

	/* A row's info byte. */
	SFRAME_CFA_FROM_SP = 0x01,
	SFRAME_WORD_COUNT_SHIFT = 1,
	SFRAME_WORD_SIZE_SHIFT = 5,
	SFRAME_WORDS_MASK = 0x7e, /* both of those fields */
	SFRAME_RA_SIGNED = 0x80,

	/* The control word of a flexible rule. 0 stands for no rule, and has no offset after it. */
	SFRAME_FROM_REGISTER = 1,
	SFRAME_LOADS = 2,
	SFRAME_REGISTER_SHIFT = 3,

	/* On s390x the CFA lies this far above the caller's stack pointer, and its offset is scaled. */
	SFRAME_S390X_CFA_BIAS = 160,
	SFRAME_S390X_CFA_SCALE = 8,
};

enum sframe_abi_id {
	SFRAME_ABI_AARCH64_BIG = 1,
	SFRAME_ABI_AARCH64 = 2,
	SFRAME_ABI_X86_64 = 3,
	SFRAME_ABI_S390X = 4,
};

struct sframe_abi {
	const char *name;
	enum sframe_abi_id id;
	uint16_t machine;         /* EM_* */
	uint16_t sp, fp, ra;      /* DWARF register numbers */
	uint16_t ra_state_column; /* if return addresses can be signed */
	bool big_endian;
	int8_t fixed_ra_offset; /* where a call stores the return address; 0 if in the register `ra` */
	uint8_t cfa_bias;       /* the CFA less the caller's stack pointer */

	bool has_odd_registers;  /* in version 2, an odd word of a row names a register */
	bool has_ra_padding;     /* a zero stands for the return address in a row that saves only fp */
	bool saves_sp;           /* prologues store the stack pointer along with the other registers */
	bool has_plt_expression; /* linkers give a whole PLT one DWARF expression */
};

/* For messages. */
#define SFRAME_MACHINES "x86-64, AArch64 and s390x"

/* Initialisers, so that the backtrace can have its machine's as constants. */
#define SFRAME_AARCH64                                                                                       \
	{                                                                                                    \
		.name = "aarch64", .id = SFRAME_ABI_AARCH64, .machine = EM_AARCH64, .sp = 31, .fp = 29,      \
		.ra = 30, .ra_state_column = 34                                                              \
	}
#define SFRAME_X86_64                                                                                        \
	{                                                                                                    \
		.name = "x86-64", .id = SFRAME_ABI_X86_64, .machine = EM_X86_64, .sp = 7, .fp = 6, .ra = 16, \
		.fixed_ra_offset = -8, .has_plt_expression = true                                            \
	}

/* Both give NULL for what SFrame does not cover. */
const struct sframe_abi *sframe_abi_by_id(unsigned id);
const struct sframe_abi *sframe_abi_by_machine(unsigned machine, bool big_endian);

static inline int sframe_cfa_scale(const struct sframe_abi *abi)
{
	return abi->id == SFRAME_ABI_S390X ? SFRAME_S390X_CFA_SCALE : 1;
}

static inline size_t sframe_record_size(unsigned version)
{
	static const uint8_t sizes[] = {[1] = 17, [2] = 20, [3] = 16};

	return sizes[version];
}

static inline size_t sframe_start_size(unsigned version)
{
	return version == 3 ? 8 : 4;
}

static inline unsigned sframe_word_count(uint8_t row_info)
{
	return row_info >> SFRAME_WORD_COUNT_SHIFT & 0xf;
}

static inline unsigned sframe_word_size_log2(uint8_t row_info)
{
	return row_info >> SFRAME_WORD_SIZE_SHIFT & 3;
}

/* The AArch64 machine table, for the standard procedure call convention on Linux. */
#include "isa/aarch64/aarch64.h"

#include "base/util.h"

#include <elf.h>

#define REGISTER_RANGE(first, last) (((regset)2 << (last)) - ((regset)1 << (first)))

/* <elf.h> may be too old for this. Its first word is a platform, where 0 means none. */
#define PROPERTY_PAUTH 0xc0000001
#define FEATURE_GCS 4
#define SECTION_ATTRIBUTES 0x70000003
#define FEATURE_ATTRIBUTES "aeabi_feature_and_bits"

enum {
	DWARF_PC = 32,
	DWARF_VG = 46,
	DWARF_V0 = 64,
	DWARF_Z0 = 96,
	VECTOR_COUNT = 32
};

/* The commonest forms. The encoding tables stay the authority: a test holds these against them. */
static const struct number_field number_fields[] = {
	{0x7c000000, 0x14000000, 0, 26, 2, NUMBER_FROM_PC},    /* b, bl */
	{0x7e000000, 0x34000000, 5, 19, 2, NUMBER_FROM_PC},    /* cbz, cbnz */
	{0x7e000000, 0x36000000, 5, 14, 2, NUMBER_FROM_PC},    /* tbz, tbnz */
	{0xff000000, 0x54000000, 5, 19, 2, NUMBER_FROM_PC},    /* b.cond */
	{0x9f000000, 0x90000000, 5, 19, 14, NUMBER_FROM_PAGE}, /* adrp */
	{0x7fe00000, 0x52800000, 5, 16, 0, NUMBER_CONSTANT},   /* movz */
	{0x7fe00000, 0x72800000, 5, 16, 0, NUMBER_CONSTANT},   /* movk */
	{0x7fe00000, 0x72a00000, 5, 16, 0, NUMBER_CONSTANT},   /* movk, lsl #16 */
	{0x3fc00000, 0x31000000, 10, 12, 0, NUMBER_CONSTANT},  /* adds, subs, cmp */
	{0x7fc00000, 0x51000000, 10, 12, 0, NUMBER_CONSTANT},  /* sub */
	{0x7fe00000, 0x11200000, 10, 11, 0, NUMBER_CONSTANT},  /* add of 2048 or more, which is never mov */
	{0xff800000, 0x39000000, 10, 12, 0, NUMBER_OFFSET},    /* ldrb, strb */
	{0xff800000, 0x79000000, 10, 12, 1, NUMBER_OFFSET},    /* ldrh, strh */
	{0xfb800000, 0xb9000000, 10, 12, 2, NUMBER_OFFSET},    /* ldr and str of w and s */
	{0xfb800000, 0xf9000000, 10, 12, 3, NUMBER_OFFSET},    /* ldr and str of x and d */
	{0xff800000, 0x3d800000, 10, 12, 4, NUMBER_OFFSET},    /* ldr and str of q */
	{0xff800000, 0x29000000, 15, 7, 2, NUMBER_SIGNED_OFFSET}, /* ldp and stp of w */
	{0xff800000, 0xa9000000, 15, 7, 3, NUMBER_SIGNED_OFFSET}, /* ldp and stp of x */
	{0xff800000, 0xad000000, 15, 7, 4, NUMBER_SIGNED_OFFSET}, /* ldp and stp of q */
	{0},
};

static size_t padding_length(const uint8_t *bytes, size_t available)
{
	/* Zeros, nop, and what -mharden-sls puts after a return: dsb sy, isb, sb. */
	static const uint32_t fillers[] = {0, 0xd503201f, 0xd5033f9f, 0xd5033fdf, 0xd50330ff};

	for (size_t i = 0; available >= WORD_SIZE && i < ARRAY_LENGTH(fillers); i++)
		if (read_word(bytes) == fillers[i])
			return WORD_SIZE;
	return 0;
}

/* __builtin_debugtrap() is `brk #0xf000`. */
static bool is_breakpoint(const struct insn *trap)
{
	return trap->immediate == 0xf000;
}

/* `ic ivau`, without which the processor need not see code that was just written. */
static bool builds_trampoline(const struct insn *insn, const uint8_t *bytes)
{
	return insn->flow == FLOW_NEXT && (read_word(bytes) & ~0x1fU) == 0xd50b7520;
}

static unsigned landing_kind(const struct insn *branch)
{
	if (branch->flow == FLOW_INDIRECT_CALL)
		return LANDS_CALL;
	if (branch->flow != FLOW_INDIRECT_JUMP)
		return 0;
	return branch->target_reg == X16 || branch->target_reg == X17 ? LANDS_LINKER_JUMP : LANDS_JUMP;
}

static const char *register_name(unsigned reg)
{
	static const char names[REG_COUNT][4] = {
		"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10", "x11", "x12",
		"x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25",
		"x26", "x27", "x28", "x29", "x30", "sp",  "v0",  "v1",  "v2",  "v3",  "v4",  "v5",  "v6",
		"v7",  "v8",  "v9",  "v10", "v11", "v12", "v13", "v14", "v15", "v16", "v17", "v18", "v19",
		"v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31",
	};

	if (reg < REG_COUNT)
		return names[reg];
	/* An operand that names register 31 as the zero register is decoded to one of these. */
	return reg == REG_ZERO || reg == REG_NONE ? "xzr" : "?";
}

static unsigned register_from_dwarf(unsigned dwarf_number)
{
	if (dwarf_number < REG_GENERAL_COUNT)
		return dwarf_number;
	if (dwarf_number >= DWARF_V0 && dwarf_number < DWARF_Z0 + VECTOR_COUNT)
		return REG_VECTOR_0 + dwarf_number % VECTOR_COUNT;
	return REG_NONE;
}

const struct machine machine_aarch64 = {
	.name = "aarch64",
	.elf_machine = EM_AARCH64,
	.marks[PROTECTION_PAC_RET] = {GNU_PROPERTY_AARCH64_FEATURE_1_AND, GNU_PROPERTY_AARCH64_FEATURE_1_PAC,
				      false, FEATURE_ATTRIBUTES, 1},
	.marks[PROTECTION_BTI] = {GNU_PROPERTY_AARCH64_FEATURE_1_AND, GNU_PROPERTY_AARCH64_FEATURE_1_BTI,
				  true, FEATURE_ATTRIBUTES, 0},
	.marks[PROTECTION_PAUTH] = {PROPERTY_PAUTH, UINT64_MAX, false, "aeabi_pauthabi", 1},
	.marks[PROTECTION_GCS] = {GNU_PROPERTY_AARCH64_FEATURE_1_AND, FEATURE_GCS, true, FEATURE_ATTRIBUTES,
				  2},
	.attribute_section_type = SECTION_ATTRIBUTES,

	.insn_alignment = WORD_SIZE,
	.fixed_length = WORD_SIZE,
	.call_lengths = {WORD_SIZE},
	.start_alignment = WORD_SIZE,
	.farthest_immediate = 4095,
	.has_outlined_frames = true,

	.stack_pointer = SP,
	.frame_pointer = FP,
	.link_register = LR,
	.shadow_stack_register = X18,
	.stack_alignment = 16,
	.callee_saved = REGISTER_RANGE(19, FP) | REGISTER_RANGE(SP, SP) |
			REGISTER_RANGE(REG_VECTOR_0 + 8, REG_VECTOR_0 + 15),
	.arguments = REGISTER_RANGE(X0, X8), /* x8 points to a large result */
	.results = REGISTER_RANGE(X0, 1),
	.first_argument = X0,
	.linker_registers = REGISTER_RANGE(X16, X17),

	.system_call_register = X8,
	.final_system_calls = {93, 94},
	.signal_return_call = 139,
	.clone_calls = {220, 435},

	.default_guard_size = 64 * 1024,
	.caller_probe_slack = 1024,
	.probe_overshoot = 1024,

	.decode = aarch64_decode,
	.outline = aarch64_outline,
	.straight_length = aarch64_straight_length,
	.number_fields = number_fields,
	.padding_length = padding_length,
	.is_breakpoint = is_breakpoint,
	.builds_trampoline = builds_trampoline,
	.landing_kind = landing_kind,
	.register_name = register_name,
	.register_from_dwarf = register_from_dwarf,
	.first_vector_columns = {DWARF_V0, DWARF_Z0},
	.vector_length_column = DWARF_VG,
	.pc_column = DWARF_PC,
};

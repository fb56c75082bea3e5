/* The few AArch64 encodings that the rewriter makes or changes. */
#include "isa/encoder.h"

#include "isa/aarch64/aarch64.h"

#define WORD_B UINT32_C(0x14000000)
#define ADRP_REACH (INT64_C(4) << 30)

enum {
	ADR_REACH = 1 << 20,
	ADRP_MARGIN = 1 << 30, /* more than the new code can add */
	/* Cortex-A53 erratum 843419 needs an adrp in the last two words of a page. */
	ERRATUM_WINDOW = 2 * WORD_SIZE,
	/* Words that an adr can grow by: two nops, and an add after the adrp. */
	ADDRESS_GROWTH = 3,
};

_Static_assert(1 + ADDRESS_GROWTH <= MAX_COPY_WORDS, "the longest copy fits");

static bool word_is_jump_or_call(uint32_t word)
{
	return (word & 0x7c000000) == WORD_B;
}

/* b.cond and bc.cond */
static bool word_tests_flags(uint32_t word)
{
	return (word & 0xff000000) == 0x54000000;
}

static bool word_tests_bit(uint32_t word)
{
	return (word & 0x7e000000) == 0x36000000;
}

/* Whether a conditional branch has an opposite. b.al has none, and cb<cc> is not handled. */
static bool word_is_invertible(uint32_t word)
{
	return word_tests_flags(word) ? bits(word, 1, 3) != 7 : (word & 0x7c000000) == 0x34000000;
}

static uint32_t word_inverted(uint32_t word)
{
	return word ^ (word_tests_flags(word) ? 1 : 1 << 24);
}

static unsigned branch_offset_width(uint32_t word)
{
	if (word_is_jump_or_call(word))
		return 26;
	return word_tests_bit(word) ? 14 : 19;
}

static int64_t branch_reach(uint32_t word)
{
	return (int64_t)WORD_SIZE << (branch_offset_width(word) - 1);
}

static uint32_t branch_to(uint32_t word, uint64_t from, uint64_t to)
{
	unsigned position = word_is_jump_or_call(word) ? 0 : 5;
	uint32_t mask = ((1U << branch_offset_width(word)) - 1) << position;

	return (word & ~mask) | ((uint32_t)((to - from) / WORD_SIZE) << position & mask);
}

/* adr and adrp */
static bool word_makes_address(uint32_t word)
{
	return (word & 0x1f000000) == 0x10000000;
}

static uint32_t encode_adr(unsigned reg, uint64_t distance)
{
	return 0x10000000 | (uint32_t)(distance & 3) << 29 | (uint32_t)(distance >> 2 & 0x7ffff) << 5 | reg;
}

static uint32_t encode_adrp(unsigned reg, uint64_t from, uint64_t to)
{
	return 0x80000000 | encode_adr(reg, to / ADDRESS_PAGE_SIZE - from / ADDRESS_PAGE_SIZE);
}

static uint32_t encode_add_page_offset(unsigned reg, uint64_t address)
{
	return 0x91000000 | (uint32_t)(address % ADDRESS_PAGE_SIZE) << 10 | reg << 5 | reg;
}

static bool can_move(const struct insn *insn, uint32_t word, uint64_t address)
{
	if (word_makes_address(word))
		return insn->dst < SP && within_reach(address, insn_target(insn), ADRP_REACH - ADRP_MARGIN);
	return word_is_jump_or_call(word) || (insn->flow == FLOW_BRANCH && word_is_invertible(word));
}

static size_t make_page(unsigned reg, uint64_t value, uint64_t address, uint32_t *words)
{
	size_t count = 0;

	for (; address % ADDRESS_PAGE_SIZE >= ADDRESS_PAGE_SIZE - ERRATUM_WINDOW; address += WORD_SIZE)
		words[count++] = WORD_NOP;
	words[count++] = encode_adrp(reg, address, value);
	return count;
}

static size_t make_address(unsigned reg, uint64_t value, uint64_t address, uint32_t words[MAX_COPY_WORDS])
{
	if (within_reach(address, value, ADR_REACH)) {
		words[0] = encode_adr(reg, value - address);
		return 1;
	}

	size_t count = make_page(reg, value, address, words);

	words[count] = encode_add_page_offset(reg, value);
	return count + 1;
}

static size_t copy_address(uint32_t word, uint64_t from, uint64_t to, uint32_t *words)
{
	uint32_t stored = htole32(word);
	struct insn insn;

	aarch64_decode((const uint8_t *)&stored, WORD_SIZE, from, &insn);
	return (insn.attributes & INSN_PAGE ? make_page : make_address)(insn.dst, insn_target(&insn), to,
									words);
}

static size_t copy(uint32_t word, uint64_t from, uint64_t to, uint32_t words[MAX_COPY_WORDS])
{
	if (word_makes_address(word))
		return copy_address(word, from, to, words);
	words[0] = word;
	return 1;
}

static bool word_accesses_memory(uint32_t word)
{
	return (word & 0x0a000000) == 0x08000000;
}

/* The 64-bit madd, msub and their long forms, but not mul, which adds xzr. */
static bool word_multiplies_and_adds(uint32_t word)
{
	return (word & 0xff000000) == 0x9b000000 && bits(word, 10, 5) != 31;
}

/* Cortex-A53 erratum 835769 needs a multiply-add right after a memory access. */
static bool must_separate(uint32_t first, uint32_t second)
{
	return word_accesses_memory(first) && word_multiplies_and_adds(second);
}

static uint32_t encode_bti(unsigned kinds)
{
	return 0xd503241f | (kinds & LANDS_CALL ? 0x40 : 0) | (kinds & LANDS_JUMP ? 0x80 : 0);
}

static uint32_t encode_mov(unsigned to, unsigned from)
{
	return 0xaa0003e0 | from << 16 | to;
}

static uint32_t encode_br(unsigned reg)
{
	return 0xd61f0000 | reg << 5;
}

/* The shifted and the extended form keep the amount in the same place. */
static uint32_t add_doubled(uint32_t addition, unsigned to, unsigned from)
{
	return ((addition & ~0x3ffU) + (1 << 10)) | from << 5 | to;
}

const struct encoder aarch64_encoder = {
	.jump = WORD_B,
	.sign = 0xd503233f,         /* paciasp */
	.authenticate = 0xd50323bf, /* autiasp */
	.pad = encode_bti,
	.copy_register = encode_mov,
	.jump_to_register = encode_br,
	.add_doubled = add_doubled,
	.make_address = make_address,
	.reach = branch_reach,
	.retarget = branch_to,
	.invert = word_inverted,
	.can_move = can_move,
	.copy = copy,
	.must_separate = must_separate,
};

/* Written apart from encoder.c on purpose, so that a mistake there is not repeated here. */
#include "isa/recognizer.h"

#include "isa/aarch64/aarch64.h"
#include "isa/matcher.h"

enum {
	ERRATUM_PAGE_SIZE = 4096,
	ERRATUM_FIRST_OFFSET = 0xff8,
};

/* nop and bti */
static bool is_idle(uint32_t word)
{
	return word == WORD_NOP || (word & ~0xc0U) == 0xd503241f;
}

static bool step_silently(uint32_t word, uint64_t *address)
{
	bool is_jump = bits(word, 26, 6) == 0x05;

	if (is_jump)
		*address += signed_bits(word, 0, 26) * WORD_SIZE;
	else if (is_idle(word))
		*address += WORD_SIZE;
	return is_jump || is_idle(word);
}

static enum test_relation compare_tests(uint32_t branch, uint32_t other)
{
	bool tests_flags = bits(branch, 24, 8) == 0x54;
	bool tests_zero = bits(branch, 25, 6) == 0x1a;
	bool tests_bit = bits(branch, 25, 6) == 0x1b;
	bool is_always = tests_flags && bits(branch, 1, 3) == 7;
	uint32_t offset_field = tests_bit ? 0x0007ffe0 : 0x00ffffe0;
	uint32_t difference = (branch ^ other) & ~offset_field;

	if (!(tests_flags || tests_zero || tests_bit) || is_always)
		return TESTS_DIFFER;
	if (difference == (tests_flags ? 1 : 1 << 24))
		return TESTS_ARE_OPPOSITE;
	return difference ? TESTS_DIFFER : TESTS_AGREE;
}

static bool adds_page_offset(uint32_t word, unsigned reg, uint64_t offset)
{
	return offset < 1 << 12 && word == (0x91000000 | (uint32_t)offset << 10 | reg << 5 | reg);
}

static const char *erratum_at(const struct insn *insn)
{
	if ((insn->attributes & INSN_PAGE) && insn->address % ERRATUM_PAGE_SIZE >= ERRATUM_FIRST_OFFSET)
		return "an adrp stands where Cortex-A53 erratum 843419 can strike";
	return NULL;
}

/* adr, adrp and the literal loads */
static bool uses_address(uint32_t word)
{
	return (word & 0x1f000000) == 0x10000000 || (word & 0x3b000000) == 0x18000000;
}

static size_t addressless_length(const uint8_t *bytes, size_t available)
{
	size_t length = 0;

	while (length + WORD_SIZE <= available && !uses_address(read_word(bytes + length)))
		length += WORD_SIZE;
	return length;
}

const struct recognizer aarch64_recognizer = {
	.nop = WORD_NOP,
	.sign = WORD_NOP | 25 << 5,
	.authenticate = WORD_NOP | 29 << 5,
	.is_idle = is_idle,
	.step_silently = step_silently,
	.compare_tests = compare_tests,
	.adds_page_offset = adds_page_offset,
	.erratum_at = erratum_at,
	.addressless_length = addressless_length,
};

/* b.al and b.nv are not. */
static bool is_plain_branch(struct span bytes)
{
	uint32_t word = read_word(bytes.data);

	return bits(word, 26, 6) == 0x05 || compare_tests(word, word) == TESTS_AGREE;
}

static enum test_relation compare_tests_in(struct span branch, struct span other)
{
	return compare_tests(read_word(branch.data), read_word(other.data));
}

static bool is_same_call(struct span call, struct span other)
{
	return bits(read_word(call.data), 26, 6) == bits(read_word(other.data), 26, 6);
}

const struct matcher aarch64_matcher = {
	.all_flags = 0xf,
	.patch_size = WORD_SIZE,
	.rseq_signature = 0xd428bc00,
	.above_or_equal = {(const uint8_t[]){2, 0, 0, 0x54}, WORD_SIZE},
	.is_plain_branch = is_plain_branch,
	.compare_tests = compare_tests_in,
	.is_same_call = is_same_call,
};

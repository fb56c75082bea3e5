/* Control flow alone. Common words take no data-dependent jump, which is most of a full decode's cost. */
#include "isa/aarch64/aarch64.h"

/* What a word's top byte says. The default is an instruction that does not branch. */
struct shape {
	enum insn_flow flow; /* FLOW_UNKNOWN if the other bytes decide */
	uint8_t offset_position;
	uint8_t offset_width;
};

static const struct shape shapes[256] = {
	[0x00] = {FLOW_UNKNOWN, 0, 0},          /* udf */
	[0x14 ... 0x17] = {FLOW_JUMP, 0, 26},   /* b */
	[0x34 ... 0x35] = {FLOW_BRANCH, 5, 19}, /* cbz, cbnz */
	[0x36 ... 0x37] = {FLOW_BRANCH, 5, 14}, /* tbz, tbnz */
	[0x54] = {FLOW_BRANCH, 5, 19},          /* b.cond */
	[0x55] = {FLOW_UNKNOWN, 0, 0},          /* retaasppc */
	[0x74 ... 0x75] = {FLOW_UNKNOWN, 0, 0}, /* cb<cc> */
	[0x94 ... 0x97] = {FLOW_CALL, 0, 26},   /* bl */
	[0xb4 ... 0xb5] = {FLOW_BRANCH, 5, 19}, /* cbz, cbnz */
	[0xb6 ... 0xb7] = {FLOW_BRANCH, 5, 14}, /* tbz, tbnz */
	[0xd4] = {FLOW_UNKNOWN, 0, 0},          /* exceptions */
	[0xd6 ... 0xd7] = {FLOW_UNKNOWN, 0, 0}, /* indirect branches */
	[0xf4 ... 0xf5] = {FLOW_UNKNOWN, 0, 0}, /* cb<cc> */
};

static bool is_branch_always(uint32_t word)
{
	return (word & 0xff00000e) == 0x5400000e;
}

static struct insn_outline outline_by_decoding(const uint8_t *bytes, size_t available, uint64_t address)
{
	struct insn insn;

	aarch64_decode(bytes, available, address, &insn);

	bool is_direct = insn.flow == FLOW_JUMP || insn.flow == FLOW_BRANCH;

	return (struct insn_outline){is_direct ? insn_target(&insn) : 0, WORD_SIZE, insn.flow};
}

struct insn_outline aarch64_outline(const uint8_t *bytes, size_t available, uint64_t address)
{
	uint32_t word = available < WORD_SIZE ? 0 : read_word(bytes);
	struct shape shape = shapes[word >> 24];

	if (shape.flow == FLOW_UNKNOWN || is_branch_always(word))
		return outline_by_decoding(bytes, available, address);

	/* Masked rather than tested: the target is zero for FLOW_NEXT. */
	uint64_t mask = -(uint64_t)(shape.flow != FLOW_NEXT);
	int64_t offset = signed_bits(word, shape.offset_position, shape.offset_width + !mask);

	return (struct insn_outline){(address + offset * WORD_SIZE) & mask, WORD_SIZE, shape.flow};
}

size_t aarch64_straight_length(const uint8_t *bytes, size_t available)
{
	size_t length = 0;

	while (length + WORD_SIZE <= available && shapes[read_word(bytes + length) >> 24].flow == FLOW_NEXT)
		length += WORD_SIZE;
	return length;
}

/* Control flow alone. Common words take no data-dependent jump, which is most of a full decode's cost. */
#include "isa/aarch64/aarch64.h"

/* By a word's top byte. The default is FLOW_NEXT; with FLOW_UNKNOWN the other bytes decide. */
static const enum insn_flow flows[256] = {
	[0x00] = FLOW_UNKNOWN,          /* udf */
	[0x14 ... 0x17] = FLOW_JUMP,    /* b */
	[0x34 ... 0x37] = FLOW_BRANCH,  /* cbz, cbnz, tbz, tbnz */
	[0x54] = FLOW_BRANCH,           /* b.cond */
	[0x55] = FLOW_UNKNOWN,          /* retaasppc */
	[0x74 ... 0x75] = FLOW_UNKNOWN, /* cb<cc> */
	[0x94 ... 0x97] = FLOW_CALL,    /* bl */
	[0xb4 ... 0xb7] = FLOW_BRANCH,  /* cbz, cbnz, tbz, tbnz */
	[0xd4] = FLOW_UNKNOWN,          /* exceptions */
	[0xd6 ... 0xd7] = FLOW_UNKNOWN, /* indirect branches */
	[0xf4 ... 0xf5] = FLOW_UNKNOWN, /* cb<cc> */
};

const struct offset_field aarch64_offset_fields[256] = {
	[0x14 ... 0x17] = {0, 26, 2, 0}, /* b */
	[0x34 ... 0x35] = {5, 19, 2, 0}, /* cbz, cbnz */
	[0x36 ... 0x37] = {5, 14, 2, 0}, /* tbz, tbnz */
	[0x54] = {5, 19, 2, 0},          /* b.cond */
	[0x90] = {5, 19, 14, 12},        /* adrp, whose top byte has two more bits of the offset */
	[0x94 ... 0x97] = {0, 26, 2, 0}, /* bl */
	[0xb0] = {5, 19, 14, 12},        /* adrp */
	[0xb4 ... 0xb5] = {5, 19, 2, 0}, /* cbz, cbnz */
	[0xb6 ... 0xb7] = {5, 14, 2, 0}, /* tbz, tbnz */
	[0xd0] = {5, 19, 14, 12},        /* adrp */
	[0xf0] = {5, 19, 14, 12},        /* adrp */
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
	enum insn_flow flow = flows[word >> 24];
	struct offset_field field = aarch64_offset_fields[word >> 24];

	if (flow == FLOW_UNKNOWN || is_branch_always(word))
		return outline_by_decoding(bytes, available, address);

	/* Masked rather than tested: the target is zero for FLOW_NEXT. */
	uint64_t mask = -(uint64_t)(flow != FLOW_NEXT);
	int64_t offset = signed_bits(word, field.position, field.width + !mask);

	return (struct insn_outline){(address + offset * WORD_SIZE) & mask, WORD_SIZE, flow};
}

size_t aarch64_straight_length(const uint8_t *bytes, size_t available)
{
	size_t length = 0;

	while (length + WORD_SIZE <= available && flows[read_word(bytes + length) >> 24] == FLOW_NEXT)
		length += WORD_SIZE;
	return length;
}

/* The few x86-64 encodings that the rewriter makes or changes. */
#include "isa/mover.h"

#include "base/cursor.h"
#include "isa/encoder.h"
#include "isa/x86_64/stand_ins.h"
#include "isa/x86_64/x86_64.h"

#define NEAR_REACH (INT64_C(1) << 31)

enum {
	SHORT_REACH = 128,
	SHORT_LENGTH = 2,
	DISTANCE_SIZE = 4,
	OPERAND_MARGIN = 1 << 29, /* more than the new code can add */
	RED_ZONE = 128,
};

enum {
	ESCAPE = 0x0f,
	NOTRACK = 0x3e,
	SHORT_JCC = 0x70,
	NEAR_JCC = 0x80,
	NEAR_JMP = 0xe9,
	SHORT_JMP = 0xeb,
	INT3 = 0xcc,
	REX = 0x40,
	REX_WIDE = 0x48,
};

static const uint8_t startup[] = {
#include "isa/x86_64/counting_startup.inc"
};

#define PUT(code, ...)                                                                                       \
	buffer_append(code, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

/* The condition's number, or -1 for jrcxz, loop and xbegin. Any prefix of a jcc is only a hint. */
static int condition_of(struct span branch)
{
	const uint8_t *end = branch.data + branch.size;

	if (branch.size >= 2 + DISTANCE_SIZE && end[-6] == ESCAPE && (end[-5] & 0xf0) == NEAR_JCC)
		return end[-5] & 0xf;
	return branch.size <= SHORT_LENGTH + 1 && (end[-2] & 0xf0) == SHORT_JCC ? end[-2] & 0xf : -1;
}

/* Where the instruction holds its distance from %rip; 0 if it holds none. */
static size_t find_distance(struct span bytes)
{
	ZydisDecoder decoder;
	ZydisDecodedInstruction instruction;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (!x86_64_read_instruction(&decoder, NULL, bytes.data, bytes.size, &instruction) ||
	    !(instruction.attributes & ZYDIS_ATTRIB_IS_RELATIVE) || instruction.address_width != 64 ||
	    !(instruction.attributes & ZYDIS_ATTRIB_HAS_MODRM) || instruction.raw.modrm.mod != 0)
		return 0;
	return instruction.raw.modrm.offset + 1;
}

static int64_t distance_at(const uint8_t *bytes)
{
	return (int32_t)load_unsigned(bytes, DISTANCE_SIZE, false);
}

static bool can_move(const struct insn *insn, struct span bytes, uint64_t address)
{
	if (flow_is_direct(insn->flow))
		return insn->flow != FLOW_BRANCH || condition_of(bytes) >= 0;

	size_t place = find_distance(bytes);

	return place && within_reach(address, insn_end(insn) + distance_at(bytes.data + place),
				     NEAR_REACH - OPERAND_MARGIN);
}

static void copy(struct buffer *code, uint64_t address, struct span bytes, uint64_t origin)
{
	size_t start = code->bytes.count;
	size_t place = find_distance(bytes);

	buffer_append(code, bytes.data, bytes.size);
	buffer_patch(code, start + place, DISTANCE_SIZE, distance_at(bytes.data + place) + origin - address);
}

/* The prefixes stay: linkers pad the calls that they have relaxed. */
static void call(struct buffer *code, uint64_t address, struct span old, uint64_t target)
{
	buffer_append(code, old.data, old.size - DISTANCE_SIZE);
	buffer_integer(code, DISTANCE_SIZE, target - (address + old.size));
}

static size_t branch_length(struct branch branch)
{
	return branch.is_short ? SHORT_LENGTH : (branch.test.size ? 2 : 1) + DISTANCE_SIZE;
}

static void put_branch(struct buffer *code, uint64_t address, struct branch branch, uint64_t target)
{
	if (!branch.test.size)
		PUT(code, branch.is_short ? SHORT_JMP : NEAR_JMP);
	else if (branch.is_short)
		PUT(code, SHORT_JCC | (condition_of(branch.test) ^ branch.inverts));
	else
		PUT(code, ESCAPE, NEAR_JCC | (condition_of(branch.test) ^ branch.inverts));
	buffer_integer(code, branch.is_short ? 1 : DISTANCE_SIZE, target - (address + branch_length(branch)));
}

static bool reaches(uint64_t address, struct branch branch, uint64_t target)
{
	return within_reach(address + branch_length(branch), target,
			    branch.is_short ? SHORT_REACH : NEAR_REACH);
}

/* The register's number in an instruction. Its top bit goes into the REX prefix. */
static unsigned number_of(unsigned reg)
{
	static const uint8_t numbers[] = {
		[RAX] = 0, [RCX] = 1, [RDX] = 2, [RBX] = 3, [RSP] = 4, [RBP] = 5, [RSI] = 6, [RDI] = 7};

	return reg < R8 ? numbers[reg] : reg;
}

/* cmp $count, %index */
static void compare_index(struct buffer *code, const struct insn *load, uint32_t count)
{
	unsigned index = number_of(load->memory.index);
	bool is_small = count <= INT8_MAX;

	PUT(code, REX_WIDE | index >> 3, is_small ? 0x83 : 0x81, 0xf8 | (index & 7));
	buffer_integer(code, is_small ? 1 : 4, count);
}

/* An opcode whose operands are the ModRM field `reg` and the memory that `memory` describes. */
static void put_indexed(struct buffer *code, unsigned rex, uint8_t opcode, unsigned reg,
			struct memory_access memory)
{
	enum {
		WITH_SIB = 4,
		NO_BASE = 5,
	};
	bool has_base = memory.base != REG_NONE;
	unsigned base = has_base ? number_of(memory.base) : NO_BASE;
	unsigned index = number_of(memory.index);
	bool is_small = has_base && memory.offset == (int8_t)memory.offset;
	unsigned mode = is_small ? 1 : has_base ? 2 : 0;

	rex |= reg >> 3 << 2 | index >> 3 << 1 | base >> 3;
	if (rex != REX)
		PUT(code, rex);
	PUT(code, opcode, mode << 6 | (reg & 7) << 3 | WITH_SIB,
	    memory.shift << 6 | (index & 7) << 3 | (base & 7));
	buffer_integer(code, is_small ? 1 : 4, memory.offset);
}

static void load_entry(struct buffer *code, const struct insn *load, unsigned entry_size, int64_t offset)
{
	enum {
		MOVSLQ = 0x63,
		MOV = 0x8b,
		GROUP_FF = 0xff,
		JMP_IN_GROUP = 4,
	};
	struct memory_access entry = {
		.offset = offset,
		.base = load->memory.base,
		.index = load->memory.index,
		.shift = __builtin_ctz(entry_size),
	};

	if (load->attributes & INSN_UNTRACKED)
		PUT(code, NOTRACK);
	if (load->flow == FLOW_INDIRECT_JUMP)
		put_indexed(code, REX, GROUP_FF, JMP_IN_GROUP, entry);
	else
		put_indexed(code, REX_WIDE, entry_size == 4 ? MOVSLQ : MOV, number_of(load->dst), entry);
}

/* lea (%left,%right), %sum */
static void add(struct buffer *code, unsigned sum, unsigned left, unsigned right)
{
	put_indexed(code, REX_WIDE, 0x8d, number_of(sum),
		    (struct memory_access){.base = left, .index = right});
}

/* lock incq counter(%rip) */
static void increment(struct buffer *code, uint64_t address, uint64_t counter)
{
	PUT(code, 0xf0, REX_WIDE, 0xff, 0x05);
	buffer_integer(code, DISTANCE_SIZE, counter - (address + 4 + DISTANCE_SIZE));
}

static size_t count(struct buffer *code, uint64_t address, uint64_t counter, bool keeps_flags,
		    struct counter_part parts[MOST_COUNTER_PARTS])
{
	if (!keeps_flags) {
		increment(code, address, counter);
		parts[0] = (struct counter_part){8, 0};
		return 1;
	}
	PUT(code, REX_WIDE, 0x8d, 0x64, 0x24, 0x80); /* lea -128(%rsp), %rsp */
	parts[0] = (struct counter_part){5, 0};
	PUT(code, 0x9c); /* pushf */
	parts[1] = (struct counter_part){1, RED_ZONE};
	increment(code, address + parts[0].size + parts[1].size, counter);
	PUT(code, 0x9d); /* popf */
	parts[2] = (struct counter_part){9, RED_ZONE + 8};
	PUT(code, REX_WIDE, 0x8d, 0xa4, 0x24, RED_ZONE, 0, 0, 0); /* lea 128(%rsp), %rsp */
	parts[3] = (struct counter_part){8, RED_ZONE};
	return 4;
}

const struct mover x86_64_mover = {
	.reach = NEAR_REACH - OPERAND_MARGIN,
	.nop = {(const uint8_t[]){0x90}, 1},
	.filler = INT3,
	.can_move = can_move,
	.copy = copy,
	.call = call,
	.branch = put_branch,
	.reaches = reaches,
	.compare_index = compare_index,
	.test_above_or_equal = {(const uint8_t[]){SHORT_JCC | 3, 0}, SHORT_LENGTH},
	.load_entry = load_entry,
	.add = add,
	.count = count,
	.counting_changes_flags = true,
	.counting_startup = {startup, sizeof startup},
};

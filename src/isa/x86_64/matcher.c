/* Written apart from mover.c on purpose, so that a mistake there is not repeated here. */
#include "isa/matcher.h"

#include "isa/x86_64/stand_ins.h"
#include "isa/x86_64/x86_64.h"

enum {
	NEAR_DISTANCE_SIZE = 4
};

static bool read_instruction(struct span bytes, ZydisDecodedInstruction *instruction)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return x86_64_read_instruction(&decoder, NULL, bytes.data, bytes.size, instruction);
}

/* The two hints of a branch's direction, and bnd. AMD and Intel differ on an operand size prefix. */
static struct span without_hint(struct span bytes)
{
	bool has_hint =
		bytes.size > 1 && (bytes.data[0] == 0x2e || bytes.data[0] == 0x3e || bytes.data[0] == 0xf2);

	return span_slice(bytes, has_hint, bytes.size - has_hint);
}

/* The low bits of a jcc's opcode; -1 for any other instruction. */
static int test_of(struct span bytes)
{
	bytes = without_hint(bytes);
	if (bytes.size == 2 && bytes.data[0] >> 4 == 7)
		return bytes.data[0] % 16;
	return bytes.size == 6 && bytes.data[0] == 0x0f && bytes.data[1] >> 4 == 8 ? bytes.data[1] % 16 : -1;
}

static bool is_plain_branch(struct span bytes)
{
	uint8_t opcode = without_hint(bytes).data[0];

	return opcode == 0xe9 || opcode == 0xeb || test_of(bytes) >= 0;
}

static enum test_relation compare_tests(struct span branch, struct span other)
{
	if (test_of(branch) < 0 || test_of(other) < 0 || test_of(branch) / 2 != test_of(other) / 2)
		return TESTS_DIFFER;
	return test_of(branch) == test_of(other) ? TESTS_AGREE : TESTS_ARE_OPPOSITE;
}

/* A shift by %cl and a repeated comparison leave the flags alone when their count is 0. */
static bool has_run_time_count(const ZydisDecodedInstruction *instruction)
{
	if (instruction->opcode_map == ZYDIS_OPCODE_MAP_0F)
		return instruction->opcode == 0xa5 || instruction->opcode == 0xad;
	return instruction->opcode == 0xd2 || instruction->opcode == 0xd3 ||
	       instruction->meta.category == ZYDIS_CATEGORY_STRINGOP;
}

static struct flag_use flag_use(struct span bytes)
{
	ZydisDecodedInstruction instruction;

	if (!read_instruction(bytes, &instruction))
		return (struct flag_use){STATUS_FLAGS, 0};

	const ZydisAccessedFlags *flags = instruction.cpu_flags;
	uint32_t written = flags->modified | flags->set_0 | flags->set_1 | flags->undefined;

	return (struct flag_use){flags->tested, has_run_time_count(&instruction) ? 0 : written};
}

static bool is_same_call(struct span call, struct span other)
{
	return call.size == other.size && memcmp(call.data, other.data, call.size - NEAR_DISTANCE_SIZE) == 0;
}

static bool is_moved_operand(struct span old, struct span new, uint64_t distance)
{
	ZydisDecodedInstruction before;
	ZydisDecodedInstruction after;

	if (old.size != new.size || !read_instruction(old, &before) || !read_instruction(new, &after) ||
	    before.address_width != 64 || before.raw.disp.size != 8 * NEAR_DISTANCE_SIZE)
		return false;

	size_t rest = before.raw.disp.offset + NEAR_DISTANCE_SIZE;

	return memcmp(old.data, new.data, before.raw.disp.offset) == 0 &&
	       memcmp(old.data + rest, new.data + rest, old.size - rest) == 0 &&
	       (uint64_t)before.raw.disp.value == after.raw.disp.value + distance;
}

const struct matcher x86_64_matcher = {
	.all_flags = STATUS_FLAGS,
	.patch_size = 1 + NEAR_DISTANCE_SIZE,
	.rseq_signature = 0x53053053,
	.above_or_equal = {(const uint8_t[]){0x73, 0}, 2},
	.is_plain_branch = is_plain_branch,
	.compare_tests = compare_tests,
	.flag_use = flag_use,
	.is_same_call = is_same_call,
	.is_moved_operand = is_moved_operand,
};

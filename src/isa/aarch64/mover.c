/* Moves AArch64 code with the words of encoder.c, and adds those of jump tables and counters. */
#include "isa/mover.h"

#include "isa/aarch64/aarch64.h"
#include "isa/encoder.h"

enum {
	LARGEST_IMMEDIATE = 4095,
	IMMEDIATE_BITS = 12,
	COUNTER_FRAME = 32,
};

static const uint8_t startup[] = {
#include "isa/aarch64/counting_startup.inc"
};

static const struct encoder *const encoder = &aarch64_encoder;

static void put(struct buffer *code, uint32_t word)
{
	buffer_integer(code, WORD_SIZE, word);
}

static void put_words(struct buffer *code, const uint32_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		put(code, words[i]);
}

static bool can_move(const struct insn *insn, struct span bytes, uint64_t address)
{
	return encoder->can_move(insn, read_word(bytes.data), address);
}

static void copy(struct buffer *code, uint64_t address, struct span bytes, uint64_t origin)
{
	uint32_t words[MAX_COPY_WORDS];

	put_words(code, words, encoder->copy(read_word(bytes.data), origin, address, words));
}

static void call(struct buffer *code, uint64_t address, struct span old, uint64_t target)
{
	put(code, encoder->retarget(read_word(old.data), address, target));
}

static uint32_t word_of(struct branch branch)
{
	if (!branch.test.size)
		return encoder->jump;
	return branch.inverts ? encoder->invert(read_word(branch.test.data)) : read_word(branch.test.data);
}

static void put_branch(struct buffer *code, uint64_t address, struct branch branch, uint64_t target)
{
	put(code, encoder->retarget(word_of(branch), address, target));
}

static bool reaches(uint64_t address, struct branch branch, uint64_t target)
{
	return within_reach(address, target, encoder->reach(word_of(branch)));
}

static bool must_separate(struct span code, struct span next)
{
	return code.size &&
	       encoder->must_separate(read_word(code.data + code.size - WORD_SIZE), read_word(next.data));
}

/* cmp index, #count */
static void compare_index(struct buffer *code, const struct insn *load, uint32_t count)
{
	uint32_t is_wide = load->memory.extend == EXTEND_NONE;

	put(code, 0x7100001f | is_wide << 31 | count << 10 | (uint32_t)load->memory.index << 5);
}

/* The entry's register is the only one that is free, so the address is added up in it. */
static void load_entry(struct buffer *code, const struct insn *load, unsigned entry_size, int64_t offset)
{
	const struct memory_access *memory = &load->memory;
	uint32_t entry = load->dst;
	uint32_t add_index = memory->extend == EXTEND_NONE ? 0x8b000000 : 0x8b204000; /* lsl or uxtw */
	uint32_t shift = __builtin_ctz(entry_size);
	uint32_t within_page = offset % (1 << IMMEDIATE_BITS);

	put(code,
	    add_index | (uint32_t)memory->index << 16 | shift << 10 | (uint32_t)memory->base << 5 | entry);
	for (int64_t pages = offset >> IMMEDIATE_BITS; pages > 0; pages -= LARGEST_IMMEDIATE)
		put(code, 0x91400000 | MIN(pages, LARGEST_IMMEDIATE) << 10 | entry << 5 | entry);
	if (within_page % entry_size) {
		put(code, 0x91000000 | within_page << 10 | entry << 5 | entry);
		within_page = 0;
	}
	/* ldrsw or ldr */
	put(code,
	    (entry_size == 4 ? 0xb9800000 : 0xf9400000) | within_page >> shift << 10 | entry << 5 | entry);
}

static void add(struct buffer *code, unsigned sum, unsigned left, unsigned right)
{
	put(code, 0x8b000000 | right << 16 | left << 5 | sum);
}

/* Armv8.0 has no atomic addition. */
static size_t count(struct buffer *code, uint64_t address, uint64_t counter,
		    bool keeps_flags __attribute__((unused)), struct counter_part parts[MOST_COUNTER_PARTS])
{
	static const uint32_t save[] = {
		0xa9be07e0, /* stp x0, x1, [sp, #-32]! */
		0xf9000be2, /* str x2, [sp, #16] */
	};
	static const uint32_t increment_and_restore[] = {
		0xc85f7c01, /* ldxr x1, [x0] */
		0x91000421, /* add x1, x1, #1 */
		0xc8027c01, /* stxr w2, x1, [x0] */
		0x35ffffa2, /* cbnz w2, .-12 */
		0xf9400be2, /* ldr x2, [sp, #16] */
		0xa8c207e0, /* ldp x0, x1, [sp], #32 */
	};
	size_t start = code->bytes.count;
	uint32_t words[MAX_COPY_WORDS];

	put_words(code, save, ARRAY_LENGTH(save));
	put_words(code, words, encoder->make_address(X0, counter, address + sizeof save, words));
	put_words(code, increment_and_restore, ARRAY_LENGTH(increment_and_restore));
	parts[0] = (struct counter_part){WORD_SIZE, 0};
	parts[1] = (struct counter_part){code->bytes.count - start - WORD_SIZE, COUNTER_FRAME};
	return 2;
}

const struct mover aarch64_mover = {
	.reach = 128 << 20,
	.nop = {(const uint8_t[]){0x1f, 0x20, 0x03, 0xd5}, WORD_SIZE},
	.can_move = can_move,
	.copy = copy,
	.call = call,
	.branch = put_branch,
	.reaches = reaches,
	.must_separate = must_separate,
	.compare_index = compare_index,
	.test_above_or_equal = {(const uint8_t[]){0x02, 0x00, 0x00, 0x54}, WORD_SIZE},
	.load_entry = load_entry,
	.add = add,
	.count = count,
	.counting_startup = {startup, sizeof startup},
};

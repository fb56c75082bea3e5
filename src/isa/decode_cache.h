/*
 * Decodes the words of a fixed-width machine as machine->decode() does, but remembers those that it has
 * seen. Compiled code repeats few words often, and copying a record is several times cheaper than working
 * it out. Words that differ only in a number field share a record. One thread uses a cache at a time.
 */
#pragma once

#include "base/cursor.h"
#include "isa/machine.h"

enum {
	CACHED_WORD_SIZE = 4,
	/* 4096 records fit a core's own cache, and hold about seven words in eight. */
	RECORD_INDEX_BITS = 12,
	RECORD_COUNT = 1 << RECORD_INDEX_BITS,
	RECIPE_INDEX_BITS = 11,
	RECIPE_COUNT = 1 << RECIPE_INDEX_BITS,
};

/* A number_field, or the lack of one, in a form that can be applied without a test. */
struct number_recipe {
	uint32_t other_bits;
	uint8_t up;            /* shifts the number to the top of 64 bits */
	uint8_t down;          /* and back, which extends its sign and scales it */
	uint8_t member;        /* its offset in struct insn */
	uint64_t address_mask; /* the bits of the instruction's address that are added too */
};

/* Sums an instruction up in bits of the user's own. It must not look at addresses. */
typedef uint32_t insn_marker(const void *context, const struct insn *insn);

struct record_tag {
	uint32_t key; /* a word with the number 0 */
	uint32_t marks;
};

struct decode_cache {
	/*
	 * A record is its tag's word, decoded at address 0. The tags stand apart so that they stay close to
	 * the core: only they are branched on. The last record is for a word that cannot be kept.
	 */
	_Alignas(sizeof(struct insn)) struct insn records[RECORD_COUNT + 1];
	struct record_tag tags[RECORD_COUNT + 1];
	struct number_recipe recipes[RECIPE_COUNT]; /* by a word's top bits */
	const struct machine *machine;
	insn_marker *mark;
	const void *mark_context;
};

/* NULL if the machine has no number fields. Release it with memory_free(). */
struct decode_cache *decode_cache_create(const struct machine *machine, insn_marker *mark,
					 const void *mark_context);

/* For decode_cached() alone. Gives the index of the record that it has filled in. */
size_t decode_cache_fill(struct decode_cache *cache, size_t index, uint32_t key, uint64_t address)
	__attribute__((noinline));

static inline const struct number_recipe *decode_cache_recipe(const struct decode_cache *cache, uint32_t word)
{
	return &cache->recipes[word >> (32 - RECIPE_INDEX_BITS)];
}

/* Returns the instruction's marks. */
static inline uint32_t decode_cached(struct decode_cache *cache, const uint8_t *bytes, uint64_t address,
				     struct insn *insn)
{
	uint32_t word = (uint32_t)load_unsigned(bytes, CACHED_WORD_SIZE, false);
	const struct number_recipe *recipe = decode_cache_recipe(cache, word);
	uint32_t key = word & recipe->other_bits;
	uint64_t number = (uint64_t)((int64_t)((uint64_t)(word ^ key) << recipe->up) >> recipe->down);
	uint64_t added = number + (address & recipe->address_mask);
	size_t member = recipe->member;
	size_t index = (key * UINT32_C(0x9e3779b1)) >> (32 - RECORD_INDEX_BITS);

	if (__builtin_expect(cache->tags[index].key != key, false))
		index = decode_cache_fill(cache, index, key, address);

	const struct insn *record = &cache->records[index];
	uint64_t sum = *(const uint64_t *)((const char *)record + member) + added;

	*insn = *record;
	insn->address = address;
	*(uint64_t *)((char *)insn + member) = sum;
	return cache->tags[index].marks;
}

/*
 * Decodes the words of a fixed-width machine as machine->decode() does, but remembers those that it has
 * seen. Compiled code repeats few words often, and copying a record is several times cheaper than working
 * it out. Branches that differ only in their offsets share a record. One thread uses a cache at a time.
 */
#pragma once

#include "base/cursor.h"
#include "isa/machine.h"

enum {
	CACHED_WORD_SIZE = 4,
	/* 4096 records fit a core's own cache, and hold about four words in five. */
	CACHE_INDEX_BITS = 12,
};

/* An offset_field, in a form that can be applied to any word without a test. */
struct offset_recipe {
	uint64_t to_top; /* a factor that moves the field to the top of 64 bits */
	uint64_t origin_mask;
	uint32_t other_bits;
	uint32_t back_down; /* a shift that leaves the offset in bytes */
};

/* Sums an instruction up in bits of the user's own. It must not look at addresses. */
typedef uint32_t insn_marker(const void *context, const struct insn *insn);

struct decode_cache {
	const struct machine *machine;
	insn_marker *mark;
	const void *mark_context;
	struct offset_recipe recipes[256]; /* by a word's top byte */
	/* Decoded with no offset at address 0, and with marks << 32 | word in place of the address. */
	struct insn *records;
	uint32_t index_mask;
	struct insn uncached;
};

/*
 * `records` stays NULL if the machine has no offset fields, and the cache must not be used then.
 * `insn_count` is about how many instructions there are to decode; it limits the cache's size.
 */
void decode_cache_init(struct decode_cache *cache, const struct machine *machine, insn_marker *mark,
		       const void *mark_context, size_t insn_count);
void decode_cache_deinit(struct decode_cache *cache);

/* For decode_cached() alone. Gives `record`, filled in, or another that holds for this address only. */
const struct insn *decode_cache_fill(struct decode_cache *cache, struct insn *record, uint32_t key,
				     uint64_t address);

/* Returns the instruction's marks. */
static inline uint32_t decode_cached(struct decode_cache *cache, const uint8_t *bytes, uint64_t address,
				     struct insn *insn)
{
	uint32_t word = (uint32_t)load_unsigned(bytes, CACHED_WORD_SIZE, false);
	const struct offset_recipe *recipe = &cache->recipes[word >> 24];
	uint32_t key = word & recipe->other_bits;
	uint64_t offset = (uint64_t)((int64_t)((word ^ key) * recipe->to_top) >> recipe->back_down);
	uint64_t moved_by = (address & recipe->origin_mask) + offset;
	uint32_t hash = (key * UINT32_C(0x9e3779b1)) >> (32 - CACHE_INDEX_BITS);
	struct insn *place = &cache->records[hash & cache->index_mask];
	const struct insn *record = __builtin_expect((uint32_t)place->address == key, true)
					    ? place
					    : decode_cache_fill(cache, place, key, address);

	*insn = *record;
	insn->address = address;
	insn->immediate = (int64_t)((uint64_t)record->immediate + moved_by);
	return (uint32_t)(record->address >> 32);
}

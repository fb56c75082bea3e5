#include "isa/decode_cache.h"

#include "base/memory.h"

#include <stdlib.h>

enum {
	LEAST_RECORDS = 16,
	MOST_RECORDS = 1 << CACHE_INDEX_BITS,
	INSNS_PER_RECORD = 8,
};

static struct offset_recipe recipe_for(struct offset_field field)
{
	if (field.width == 0)
		return (struct offset_recipe){.other_bits = UINT32_MAX};
	return (struct offset_recipe){
		.to_top = UINT64_C(1) << (64 - field.position - field.width),
		.origin_mask = UINT64_MAX << field.origin_alignment,
		.other_bits = ~(((UINT32_C(1) << field.width) - 1) << field.position),
		.back_down = 64 - field.width - field.scale,
	};
}

void decode_cache_init(struct decode_cache *cache, const struct machine *machine, insn_marker *mark,
		       const void *mark_context, size_t insn_count)
{
	size_t count = LEAST_RECORDS;

	cache->machine = machine;
	cache->mark = mark;
	cache->mark_context = mark_context;
	cache->records = NULL;
	if (!machine->offset_fields)
		return;
	for (size_t top = 0; top < ARRAY_LENGTH(cache->recipes); top++)
		cache->recipes[top] = recipe_for(machine->offset_fields[top]);
	while (count < MOST_RECORDS && count * INSNS_PER_RECORD < insn_count)
		count *= 2;
	cache->index_mask = (uint32_t)count - 1;
	cache->records = aligned_alloc(sizeof(struct insn), count * sizeof(struct insn));
	if (!cache->records)
		memory_exhausted();
	/* The word 0 belongs in the first record, so it marks each of the others as free. */
	for (size_t i = 0; i < count; i++)
		cache->records[i].address = 0;
	decode_cache_fill(cache, cache->records, 0, 0);
}

void decode_cache_deinit(struct decode_cache *cache)
{
	free(cache->records);
	cache->records = NULL;
}

static void decode_word(const struct decode_cache *cache, uint32_t word, uint64_t address,
			struct insn *record)
{
	uint32_t bytes = htole32(word);

	cache->machine->decode((const uint8_t *)&bytes, sizeof bytes, address, record);
	record->address = (uint64_t)cache->mark(cache->mark_context, record) << 32 | word;
}

const struct insn *decode_cache_fill(struct decode_cache *cache, struct insn *record, uint32_t key,
				     uint64_t address)
{
	decode_word(cache, key, 0, record);
	if (cache->machine->offset_fields[key >> 24].width || !(record->attributes & INSN_PC_RELATIVE))
		return record;
	/* The rare forms whose offset is not in the table, such as literal loads, are decoded each time. */
	decode_word(cache, 0, 0, record);
	decode_word(cache, key, address, &cache->uncached);
	return &cache->uncached;
}

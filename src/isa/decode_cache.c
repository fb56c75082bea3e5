#include "isa/decode_cache.h"

#include "base/memory.h"

#include <stdlib.h>

enum {
	LEAST_RECORDS = 16,
	MOST_RECORDS = 1 << CACHE_INDEX_BITS,
	INSNS_PER_RECORD = 8,
};

static struct number_recipe recipe_for(const struct number_field *field)
{
	bool is_unsigned = field->use == NUMBER_CONSTANT || field->use == NUMBER_OFFSET;
	bool is_offset = field->use == NUMBER_OFFSET || field->use == NUMBER_SIGNED_OFFSET;
	unsigned width_with_sign = field->width + is_unsigned;
	struct number_recipe recipe = {
		.other_bits = ~(((UINT32_C(1) << field->width) - 1) << field->position),
		.up = 64 - field->position - width_with_sign,
		.down = 64 - width_with_sign - field->scale,
		.member = is_offset ? offsetof(struct insn, memory.offset) : offsetof(struct insn, immediate),
	};

	if (field->use == NUMBER_FROM_PC)
		recipe.address_mask = UINT64_MAX;
	else if (field->use == NUMBER_FROM_PAGE)
		recipe.address_mask = -(uint64_t)ADDRESS_PAGE_SIZE;
	return recipe;
}

static void write_recipes(struct decode_cache *cache)
{
	for (uint32_t i = 0; i < ARRAY_LENGTH(cache->recipes); i++)
		cache->recipes[i] = (struct number_recipe){.other_bits = UINT32_MAX};
	for (const struct number_field *field = cache->machine->number_fields; field->mask; field++) {
		struct number_recipe recipe = recipe_for(field);

		for (uint32_t i = field->match >> (32 - RECIPE_INDEX_BITS); i < ARRAY_LENGTH(cache->recipes);
		     i++)
			if ((i << (32 - RECIPE_INDEX_BITS) & field->mask) == field->match)
				cache->recipes[i] = recipe;
	}
}

void decode_cache_init(struct decode_cache *cache, const struct machine *machine, insn_marker *mark,
		       const void *mark_context, size_t insn_count)
{
	size_t count = LEAST_RECORDS;

	cache->machine = machine;
	cache->mark = mark;
	cache->mark_context = mark_context;
	cache->records = NULL;
	cache->tags = NULL;
	if (!machine->number_fields)
		return;
	write_recipes(cache);
	while (count < MOST_RECORDS && count * INSNS_PER_RECORD < insn_count)
		count *= 2;
	cache->index_mask = (uint32_t)count - 1;
	cache->tags = memory_zeroed(count + 1, sizeof *cache->tags);
	cache->records = aligned_alloc(sizeof(struct insn), (count + 1) * sizeof(struct insn));
	if (!cache->records)
		memory_exhausted();
	/* The word 0 belongs in the first record, so as a key it marks each of the others as free. */
	decode_cache_fill(cache, 0, 0, 0);
}

void decode_cache_deinit(struct decode_cache *cache)
{
	free(cache->tags);
	free(cache->records);
}

static void fill_record(struct decode_cache *cache, size_t index, uint32_t word, uint64_t address)
{
	uint32_t bytes = htole32(word);

	cache->machine->decode((const uint8_t *)&bytes, sizeof bytes, address, &cache->records[index]);
	cache->tags[index] =
		(struct record_tag){word, cache->mark(cache->mark_context, &cache->records[index])};
}

size_t decode_cache_fill(struct decode_cache *cache, size_t index, uint32_t key, uint64_t address)
{
	size_t spare = (size_t)cache->index_mask + 1;

	fill_record(cache, index, key, 0);
	if (!(cache->records[index].attributes & INSN_PC_RELATIVE) ||
	    decode_cache_recipe(cache, key)->address_mask)
		return index;
	/* Rare forms depend on their address with no number field, as literal loads do. */
	fill_record(cache, index, 0, 0);
	fill_record(cache, spare, key, address);
	return spare;
}

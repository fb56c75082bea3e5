#include "isa/decode_cache.h"

#include "base/memory.h"

#include <stdlib.h>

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

static void write_recipes(struct number_recipe *recipes, const struct number_field *fields)
{
	const unsigned shift = 32 - RECIPE_INDEX_BITS;

	for (uint32_t i = 0; i < RECIPE_COUNT; i++)
		recipes[i] = (struct number_recipe){.other_bits = UINT32_MAX,
						    .member = offsetof(struct insn, immediate)};
	for (const struct number_field *field = fields; field->mask; field++) {
		struct number_recipe recipe = recipe_for(field);

		for (uint32_t i = field->match >> shift; i <= (field->match | ~field->mask) >> shift; i++)
			if ((i << shift & field->mask) == field->match)
				recipes[i] = recipe;
	}
}

struct decode_cache *decode_cache_create(const struct machine *machine, insn_marker *mark,
					 const void *mark_context)
{
	if (!machine->number_fields)
		return NULL;

	struct decode_cache *cache = memory_aligned(_Alignof(struct decode_cache), sizeof *cache);

	cache->machine = machine;
	cache->mark = mark;
	cache->mark_context = mark_context;
	write_recipes(cache->recipes, machine->number_fields);
	/* The word 0 belongs in the first record, so as a key it marks each of the others as free. */
	memset(cache->tags, 0, sizeof cache->tags);
	decode_cache_fill(cache, 0, 0, 0);
	return cache;
}

static void fill_record(struct decode_cache *cache, size_t index, uint32_t word, uint64_t address)
{
	struct insn *record = &cache->records[index];
	uint32_t bytes = htole32(word);

	cache->machine->decode((const uint8_t *)&bytes, sizeof bytes, address, record);
	cache->tags[index] = (struct record_tag){word, cache->mark(cache->mark_context, record)};
}

size_t decode_cache_fill(struct decode_cache *cache, size_t index, uint32_t key, uint64_t address)
{
	fill_record(cache, index, key, 0);
	if (!(cache->records[index].attributes & INSN_PC_RELATIVE) ||
	    decode_cache_recipe(cache, key)->address_mask)
		return index;
	/* Rare forms depend on their address with no number field, as literal loads do. */
	fill_record(cache, index, 0, 0);
	fill_record(cache, RECORD_COUNT, key, address);
	return RECORD_COUNT;
}

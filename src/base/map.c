#include "base/map.h"

#include "base/memory.h"

enum {
	SMALL_CAPACITY = 256
};

struct map_slot {
	uint64_t key;
	uint64_t value;
	uint64_t generation;
};

static struct map_slot *probe(const struct map *map, uint64_t key)
{
	uint64_t mixed = (key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15);
	size_t index = mixed >> (64 - __builtin_ctzll(map->capacity));

	while (map->slots[index].generation == map->generation && map->slots[index].key != key)
		index = (index + 1) & (map->capacity - 1);
	return &map->slots[index];
}

static void grow(struct map *map)
{
	size_t capacity = map->capacity ? map->capacity * 2 : 64;
	struct map grown = {memory_zeroed(capacity, sizeof(struct map_slot)), capacity, map->count, 1};

	for (size_t i = 0; i < map->capacity; i++) {
		const struct map_slot *old = &map->slots[i];

		if (old->generation == map->generation)
			*probe(&grown, old->key) = (struct map_slot){old->key, old->value, grown.generation};
	}
	memory_free(map->slots);
	*map = grown;
}

uint64_t *map_find(const struct map *map, uint64_t key)
{
	if (map->count == 0)
		return NULL;

	struct map_slot *slot = probe(map, key);

	return slot->generation == map->generation ? &slot->value : NULL;
}

uint64_t *map_insert(struct map *map, uint64_t key)
{
	if (map->count * 2 >= map->capacity)
		grow(map);

	struct map_slot *slot = probe(map, key);

	if (slot->generation != map->generation) {
		*slot = (struct map_slot){key, 0, map->generation};
		map->count++;
	}
	return &slot->value;
}

void map_clear(struct map *map)
{
	/* A few keys in a table that has grown large would each miss the cache. */
	if (map->capacity > SMALL_CAPACITY && map->count < map->capacity / SMALL_CAPACITY) {
		map_deinit(map);
		return;
	}
	map->generation++;
	map->count = 0;
}

void map_deinit(struct map *map)
{
	memory_free(map->slots);
	*map = (struct map){0};
}

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		seed = (seed ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
	return seed;
}

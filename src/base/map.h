/* A hash map from 64-bit keys to 64-bit values. A zeroed map is empty and ready. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct map {
	struct map_slot *slots;
	size_t capacity;
	size_t count;
	uint64_t generation; /* slots of another generation are free, which makes clearing cheap */
};

/* The value of `key`, or NULL. The pointer holds until the next insertion. */
uint64_t *map_find(const struct map *map, uint64_t key);
/* The same, but a missing key is added with the value 0. */
uint64_t *map_insert(struct map *map, uint64_t key);
void map_clear(struct map *map);
void map_deinit(struct map *map);

/* FNV-1a. It is the same in every release, so stored fingerprints may use it. */
#define HASH_SEED UINT64_C(0xcbf29ce484222325)
uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size);

static inline uint64_t hash_string(const char *text)
{
	return hash_bytes(HASH_SEED, text, strlen(text));
}

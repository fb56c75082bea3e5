/* Sorting and searching arrays whose items begin with a uint64_t key, usually an address. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Stable, and linear in `count`. `item_size` is a multiple of 8. */
void sorted_sort(void *items, size_t count, size_t item_size);

static inline uint64_t sorted_key(const void *items, size_t index, size_t item_size)
{
	return *(const uint64_t *)((const char *)items + index * item_size);
}

/* sorted_sort() for an array that is usually short, and so not worth its start. */
static inline void sorted_sort_few(void *items, size_t count, size_t item_size)
{
	enum {
		FEW = 32,
		LARGEST_ITEM = 32
	};
	char *bytes = items;
	char moved[LARGEST_ITEM];

	if (count > FEW || item_size > sizeof moved) {
		sorted_sort(items, count, item_size);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		uint64_t key = sorted_key(items, i, item_size);
		size_t place = i;

		memcpy(moved, bytes + i * item_size, item_size);
		for (; place && sorted_key(items, place - 1, item_size) > key; place--)
			memcpy(bytes + place * item_size, bytes + (place - 1) * item_size, item_size);
		memcpy(bytes + place * item_size, moved, item_size);
	}
}

/* The number of items whose key is below `key`: the index of the first that is not. */
static inline size_t sorted_count_below(const void *items, size_t count, size_t item_size, uint64_t key)
{
	size_t first = 0;

	if (count == 0)
		return 0;
	while (count > 1) {
		size_t half = count / 2;

		first += sorted_key(items, first + half, item_size) < key ? half : 0;
		count -= half;
	}
	return first + (sorted_key(items, first, item_size) < key);
}

/* The last item whose key is at most `key`, or NULL. */
static inline const void *sorted_floor(const void *items, size_t count, size_t item_size, uint64_t key)
{
	size_t at_most = key == UINT64_MAX ? count : sorted_count_below(items, count, item_size, key + 1);

	return at_most ? (const char *)items + (at_most - 1) * item_size : NULL;
}

/* The first item with exactly this key, or NULL. */
static inline const void *sorted_find(const void *items, size_t count, size_t item_size, uint64_t key)
{
	size_t index = sorted_count_below(items, count, item_size, key);

	if (index == count || sorted_key(items, index, item_size) != key)
		return NULL;
	return (const char *)items + index * item_size;
}

/* Spreads a vector over the first three arguments above: `sorted_find(SORTED(&starts), address)`. */
#define SORTED(vector) (vector)->items, (vector)->count, sizeof(*(vector)->items)

/*
 * For a large array that is searched often, and neither moves nor changes. It cuts the keys' range into
 * equal buckets of a few items each, so a search touches little memory.
 */
struct sorted_index {
	const void *items;
	size_t count;
	size_t item_size;
	uint64_t lowest;
	unsigned shift; /* a bucket has 1 << shift keys */
	size_t bucket_count;
	size_t *before; /* for each bucket, how many items come before it */
};

void sorted_index_init(struct sorted_index *index, const void *items, size_t count, size_t item_size);
void sorted_index_deinit(struct sorted_index *index);
/* As sorted_count_below() and sorted_find(). A zeroed index is one of no items. */
size_t sorted_index_count_below(const struct sorted_index *index, uint64_t key);
const void *sorted_index_find(const struct sorted_index *index, uint64_t key);

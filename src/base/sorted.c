#include "base/sorted.h"

#include "base/memory.h"
#include "base/util.h"

#include <stdlib.h>

enum {
	MOST_DIGIT_BITS = 11,
	LEAST_DIGIT_BITS = 4,
	ITEMS_PER_BUCKET = 2,
};

/* Items of `width` words each, of which the first is the key. */
struct items {
	uint64_t *words;
	size_t count;
	size_t width;
};

static uint64_t *item_at(struct items items, size_t index)
{
	return &items.words[index * items.width];
}

/* Items are a few words long, for which a call of memcpy() costs more than the copying. */
static void copy_item(uint64_t *to, const uint64_t *from, size_t width)
{
	for (size_t i = 0; i < width; i++)
		to[i] = from[i];
}

static unsigned bit_length(uint64_t number)
{
	return number ? 64 - (unsigned)__builtin_clzll(number) : 0;
}

static size_t count_in_order(struct items items)
{
	size_t count = MIN(items.count, 1);

	while (count < items.count && *item_at(items, count - 1) <= *item_at(items, count))
		count++;
	return count;
}

static uint64_t differing_key_bits(struct items items)
{
	uint64_t differing = 0;

	for (size_t i = 1; i < items.count; i++)
		differing |= *item_at(items, i) ^ *item_at(items, 0);
	return differing;
}

static void distribute(struct items to, struct items from, unsigned shift, unsigned digit_bits)
{
	size_t next[(1 << MOST_DIGIT_BITS) + 1];
	size_t largest = ((size_t)1 << digit_bits) - 1;

	memset(next, 0, (largest + 2) * sizeof *next);
	for (size_t i = 0; i < from.count; i++)
		next[(*item_at(from, i) >> shift & largest) + 1]++;
	for (size_t digit = 1; digit <= largest; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < from.count; i++)
		copy_item(item_at(to, next[*item_at(from, i) >> shift & largest]++), item_at(from, i),
			  from.width);
}

/* Gives whichever of the two arrays ends up with the result. */
static struct items radix_sort(struct items items, struct items spare)
{
	unsigned digit_bits = MAX(MIN(bit_length(items.count), MOST_DIGIT_BITS), LEAST_DIGIT_BITS);

	for (uint64_t differing = differing_key_bits(items); differing;) {
		unsigned shift = (unsigned)__builtin_ctzll(differing);
		struct items filled = spare;

		distribute(filled, items, shift, digit_bits);
		differing &= ~(((UINT64_C(1) << digit_bits) - 1) << shift);
		spare = items;
		items = filled;
	}
	return items;
}

/* `all` starts with sorted items, and has room for the sorted `rest` after them. */
static void merge_from_end(struct items all, struct items rest)
{
	size_t head_count = all.count - rest.count;

	while (rest.count) {
		uint64_t *place = item_at(all, head_count + rest.count - 1);
		bool takes_head =
			head_count && *item_at(all, head_count - 1) > *item_at(rest, rest.count - 1);

		copy_item(place, takes_head ? item_at(all, --head_count) : item_at(rest, --rest.count),
			  all.width);
	}
}

/* Keeps at the start of `all` each item that is in order with those kept, and moves the others to `strays`.
 */
static void take_strays(struct items all, size_t in_order, struct items *strays)
{
	for (size_t i = in_order; i < all.count; i++) {
		if (*item_at(all, i) >= *item_at(all, in_order - 1))
			copy_item(item_at(all, in_order++), item_at(all, i), all.width);
		else
			copy_item(item_at(*strays, strays->count++), item_at(all, i), all.width);
	}
}

/*
 * qsort's calls through a pointer would cost more than the rest of discovery. The tables of an ELF file
 * are mostly in order, so only the items that are not get sorted.
 */
void sorted_sort(void *items, size_t count, size_t item_size)
{
	struct items all = {items, count, item_size / sizeof(uint64_t)};
	size_t in_order = count_in_order(all);

	if (in_order == count)
		return;

	AUTO_FREE uint64_t *stray_words = memory_resize(NULL, count - in_order, item_size);
	struct items strays = {stray_words, 0, all.width};

	take_strays(all, in_order, &strays);

	struct items vacated = {item_at(all, count - strays.count), strays.count, all.width};

	if (radix_sort(strays, vacated).words != strays.words)
		memcpy(strays.words, vacated.words, strays.count * item_size);
	merge_from_end(all, strays);
}

void sorted_index_init(struct sorted_index *index, const void *items, size_t count, size_t item_size)
{
	*index = (struct sorted_index){.items = items, .count = count, .item_size = item_size};
	if (count == 0)
		return;
	index->lowest = sorted_key(items, 0, item_size);

	uint64_t span = sorted_key(items, count - 1, item_size) - index->lowest;

	index->shift = MIN(bit_length(span / (count / ITEMS_PER_BUCKET + 1)), 63);
	index->bucket_count = (span >> index->shift) + 1;
	index->before = memory_zeroed(index->bucket_count + 1, sizeof *index->before);
	for (size_t i = 0; i < count; i++)
		index->before[((sorted_key(items, i, item_size) - index->lowest) >> index->shift) + 1]++;
	for (size_t bucket = 1; bucket <= index->bucket_count; bucket++)
		index->before[bucket] += index->before[bucket - 1];
}

void sorted_index_deinit(struct sorted_index *index)
{
	memory_free(index->before);
	*index = (struct sorted_index){0};
}

size_t sorted_index_count_below(const struct sorted_index *index, uint64_t key)
{
	uint64_t bucket = (key - index->lowest) >> index->shift;

	if (key <= index->lowest)
		return 0;
	if (bucket >= index->bucket_count)
		return index->count;

	size_t first = index->before[bucket];

	return first + sorted_count_below((const char *)index->items + first * index->item_size,
					  index->before[bucket + 1] - first, index->item_size, key);
}

const void *sorted_index_find(const struct sorted_index *index, uint64_t key)
{
	size_t place = sorted_index_count_below(index, key);

	if (place == index->count || sorted_key(index->items, place, index->item_size) != key)
		return NULL;
	return (const char *)index->items + place * index->item_size;
}

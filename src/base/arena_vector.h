/* A VECTOR() whose items lie in an arena, so that it needs no release. Never mix the two kinds of push. */
#pragma once

#include "base/arena.h"
#include "base/vector.h"

static inline void *arena_grow(struct arena *arena, const void *items, size_t *capacity, size_t item_size)
{
	size_t count = *capacity;

	*capacity = 2 * count + 16;

	void *grown = arena_allocate(arena, *capacity, item_size);

	return count ? memcpy(grown, items, count * item_size) : grown;
}

#define arena_push(arena, vector, ...)                                                                       \
	do {                                                                                                 \
		if ((vector)->count == (vector)->capacity)                                                   \
			(vector)->items = arena_grow(arena, (vector)->items, &(vector)->capacity,            \
						     vector_item_size(vector));                              \
		(vector)->items[(vector)->count] = (__VA_ARGS__);                                            \
		(vector)->count++;                                                                           \
	} while (0)

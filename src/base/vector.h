/*
 * A growing array of any type: `VECTOR(struct row) rows = {0};`. Growth moves the items, so hold
 * indices rather than pointers across a push. The macros evaluate `vector` and counts more than once.
 */
#pragma once

#include "base/memory.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define VECTOR(type)                                                                                         \
	struct {                                                                                             \
		__typeof__(type) *items;                                                                     \
		size_t count;                                                                                \
		size_t capacity;                                                                             \
	}

__attribute__((cold)) void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

#define vector_item_size(vector) sizeof(__typeof__(*(vector)->items))

/* Makes room for `extra` more items. */
#define vector_reserve(vector, extra)                                                                        \
	((vector)->count + (extra) > (vector)->capacity                                                      \
		 ? (void)((vector)->items =                                                                  \
				  vector_grow((vector)->items, &(vector)->capacity,                          \
					      (vector)->count + (extra), vector_item_size(vector)))          \
		 : (void)0)

/* Static analysers cannot see that a vector with room has items. */
#define vector_assume_items(vector) ((vector)->items ? (void)0 : __builtin_unreachable())

/* Adds one uninitialised item and gives its address. */
#define vector_add(vector)                                                                                   \
	(vector_reserve(vector, 1), vector_assume_items(vector), &(vector)->items[(vector)->count++])

#define vector_push(vector, ...)                                                                             \
	do {                                                                                                 \
		__typeof__(*(vector)->items) pushed_item = (__VA_ARGS__);                                    \
		*vector_add(vector) = pushed_item;                                                           \
	} while (0)

/* Copies `added` items to the end. The spare one gives memcpy a destination even when there are none. */
#define vector_append(vector, source, added)                                                                 \
	do {                                                                                                 \
		vector_reserve(vector, (added) + 1);                                                         \
		memcpy((vector)->items + (vector)->count, source, vector_item_size(vector) * (added));       \
		(vector)->count += (added);                                                                  \
	} while (0)

#define vector_pop(vector) ((vector)->items[--(vector)->count])
#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

/* Declares `item` as a pointer to each element in turn. The loop must not grow the vector. */
#define vector_for_each(item, vector)                                                                        \
	for (__typeof__(*(vector)->items) *(item) = (vector)->items;                                         \
	     (item) && (item) < (vector)->items + (vector)->count; (item)++)

#define vector_sort(vector, compare)                                                                         \
	((vector)->count > 1 ? qsort((vector)->items, (vector)->count, vector_item_size(vector), compare)    \
			     : (void)0)

#define vector_deinit(vector)                                                                                \
	(memory_free((vector)->items), (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)

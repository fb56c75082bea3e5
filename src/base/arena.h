/* Memory that is handed out in pieces and released all at once. One thread uses an arena at a time. */
#pragma once

#include "base/memory.h"
#include "base/poison.h"
#include "base/util.h"

#include <stdarg.h>
#include <stddef.h>

/* A zeroed arena is empty and ready. */
struct arena {
	struct arena_chunk *newest;
	char *next; /* the free part of the newest chunk */
	size_t room;
};

/* For arena_allocate() alone. */
__attribute__((cold)) void arena_add_chunk(struct arena *arena, size_t needed);

/* Uninitialised, and aligned for any type. Inline, since each function of a program takes dozens. */
__attribute__((returns_nonnull)) static inline void *arena_allocate(struct arena *arena, size_t count,
								    size_t size)
{
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4)
		memory_exhausted();

	size_t padded = align_up(bytes, _Alignof(max_align_t));

	if (padded >= arena->room)
		arena_add_chunk(arena, padded);

	void *piece = arena->next;

	arena->next += padded;
	arena->room -= padded;
	UNPOISON(piece, bytes);
	return piece;
}

__attribute__((returns_nonnull)) static inline void *arena_zeroed(struct arena *arena, size_t count,
								  size_t size)
{
	return memset(arena_allocate(arena, count, size), 0, count * size);
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size);
char *arena_string(struct arena *arena, const char *text);
char *arena_format(struct arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *arena_vformat(struct arena *arena, const char *format, va_list arguments);

#define arena_new(arena, type, count) ((type *)arena_zeroed(arena, count, sizeof(type)))

/* The bytes that it holds, used or not. */
size_t arena_size(const struct arena *arena);

/* Makes the pieces of `from` belong to `arena`, and leaves `from` empty. */
void arena_adopt(struct arena *arena, struct arena *from);

/* Releases every piece, but keeps the largest chunk for the next round. */
void arena_reset(struct arena *arena);
void arena_deinit(struct arena *arena);

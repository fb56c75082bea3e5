#include "base/arena.h"

enum {
	FIRST_CHUNK_SIZE = 16 * 1024
};

struct arena_chunk {
	struct arena_chunk *older;
	size_t size;
	_Alignas(max_align_t) char bytes[];
};

void arena_add_chunk(struct arena *arena, size_t needed)
{
	size_t size = MAX(needed, arena->newest ? arena->newest->size * 2 : FIRST_CHUNK_SIZE);
	struct arena_chunk *chunk = memory_resize(NULL, 1, sizeof *chunk + size);

	chunk->older = arena->newest;
	chunk->size = size;
	POISON(chunk->bytes, size);
	arena->newest = chunk;
	arena->next = chunk->bytes;
	arena->room = size;
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
{
	void *copy = arena_allocate(arena, count, size);

	return count ? memcpy(copy, items, count * size) : copy;
}

char *arena_string(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text) + 1, 1);
}

char *arena_vformat(struct arena *arena, const char *format, va_list arguments)
{
	AUTO_FREE char *text = memory_vformat(format, arguments);

	return arena_string(arena, text);
}

char *arena_format(struct arena *arena, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = arena_vformat(arena, format, arguments);
	va_end(arguments);
	return text;
}

size_t arena_size(const struct arena *arena)
{
	size_t size = 0;

	for (const struct arena_chunk *chunk = arena->newest; chunk; chunk = chunk->older)
		size += chunk->size;
	return size;
}

void arena_adopt(struct arena *arena, struct arena *from)
{
	struct arena_chunk **oldest_link = &arena->newest;

	if (!arena->newest) {
		arena->next = from->next;
		arena->room = from->room;
	}
	while (*oldest_link)
		oldest_link = &(*oldest_link)->older;
	*oldest_link = from->newest;
	*from = (struct arena){0};
}

static void free_chunks(struct arena_chunk *chunk)
{
	while (chunk) {
		struct arena_chunk *older = chunk->older;

		memory_free(chunk);
		chunk = older;
	}
}

void arena_reset(struct arena *arena)
{
	if (!arena->newest)
		return;
	free_chunks(arena->newest->older);
	arena->newest->older = NULL;
	POISON(arena->newest->bytes, arena->newest->size - arena->room);
	arena->next = arena->newest->bytes;
	arena->room = arena->newest->size;
}

void arena_deinit(struct arena *arena)
{
	free_chunks(arena->newest);
	*arena = (struct arena){0};
}

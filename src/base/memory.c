#include "base/memory.h"

#include "base/job.h"
#include "base/poison.h"
#include "base/util.h"

#include <stdio.h>
#include <stdlib.h>

/* No allocation of this size succeeds, and adding a header to it cannot overflow. */
#define TOO_LARGE (SIZE_MAX / 2)

enum {
	SHORT_TEXT_SIZE = 256
};

struct hold {
	void *resource;
	void (*release)(void *resource);
};

static size_t size_with_header(size_t count, size_t size)
{
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes))
		return TOO_LARGE;
	return MIN(bytes, TOO_LARGE - sizeof(struct header)) + sizeof(struct header);
}

/* Makes a block of the current job from what malloc() gave. NULL for NULL. */
TOUCHES_HEADERS static void *make_block(void *allocation, uint32_t padding, bool is_hold)
{
	if (!allocation)
		return NULL;

	struct header *header = (struct header *)((char *)allocation + padding);

	*header = (struct header){.owner = job_current(), .padding = padding, .is_hold = is_hold};
	POISON(header, sizeof *header);
	job_add_block(header);
	return header + 1;
}

/* The block keeps its owner, which may be a job around the current one. */
TOUCHES_HEADERS static void *resize_block(struct header *header, size_t size)
{
	job_remove_block(header);

	struct header *moved = realloc(header, size);

	if (!moved) {
		job_add_block(header);
		return NULL;
	}
	POISON(moved, sizeof *moved);
	job_add_block(moved);
	return moved + 1;
}

static void *try_resize(void *memory, size_t count, size_t size)
{
	if (job_is_doomed())
		return NULL;
	if (memory)
		return resize_block((struct header *)memory - 1, size_with_header(count, size));
	return make_block(malloc(size_with_header(count, size)), 0, false);
}

static void *checked(void *memory)
{
	if (!memory)
		memory_exhausted();
	return memory;
}

void *memory_try_resize(void *memory, size_t size)
{
	return try_resize(memory, size, 1);
}

void *memory_resize(void *memory, size_t count, size_t size)
{
	return checked(try_resize(memory, count, size));
}

void *memory_zeroed(size_t count, size_t size)
{
	memory_check();
	return checked(make_block(calloc(1, size_with_header(count, size)), 0, false));
}

void *memory_aligned(size_t alignment, size_t size)
{
	size_t padding = align_up(sizeof(struct header), alignment) - sizeof(struct header);
	size_t total = align_up(padding + size_with_header(size, 1), alignment);

	memory_check();
	return checked(make_block(aligned_alloc(MAX(alignment, _Alignof(struct header)), total),
				  (uint32_t)padding, false));
}

void *memory_copy(const void *memory, size_t size)
{
	void *copy = memory_resize(NULL, size, 1);

	return size ? memcpy(copy, memory, size) : copy;
}

char *memory_string(const char *text)
{
	return memory_copy(text, strlen(text) + 1);
}

char *memory_vformat(const char *format, va_list arguments)
{
	char short_text[SHORT_TEXT_SIZE];
	va_list first_try;

	va_copy(first_try, arguments);
	int length = vsnprintf(short_text, sizeof short_text, format, first_try);
	va_end(first_try);

	if (length < 0)
		memory_exhausted();

	size_t size = (size_t)length + 1;

	if (size <= sizeof short_text)
		return memory_copy(short_text, size);

	char *text = memory_resize(NULL, size, 1);

	vsnprintf(text, size, format, arguments);
	return text;
}

char *memory_format(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	char *text = memory_vformat(format, arguments);
	va_end(arguments);
	return text;
}

struct hold *memory_hold(void *resource, void (*release)(void *resource))
{
	if (!resource)
		return NULL;

	struct hold *hold = make_block(malloc(size_with_header(1, sizeof *hold)), 0, true);

	if (!hold) {
		release(resource);
		memory_exhausted();
	}
	*hold = (struct hold){resource, release};
	return hold;
}

TOUCHES_HEADERS void memory_free(void *memory)
{
	if (!memory)
		return;

	struct header *header = (struct header *)memory - 1;

	job_remove_block(header);
	if (header->is_hold) {
		const struct hold *hold = memory;

		hold->release(hold->resource);
	}
	free((char *)header - header->padding);
}

void memory_free_variable(void *variable)
{
	memory_free(*(void **)variable);
}

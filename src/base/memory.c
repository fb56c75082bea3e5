#include "base/memory.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local jmp_buf *innermost_guard;

bool memory_guard(void (*work)(void *context), void *context)
{
	jmp_buf *outer_guard = innermost_guard;
	jmp_buf guard;

	if (setjmp(guard)) {
		innermost_guard = outer_guard;
		return false;
	}
	innermost_guard = &guard;
	work(context);
	innermost_guard = outer_guard;
	return true;
}

void memory_exhausted(void)
{
	if (!innermost_guard)
		abort();
	longjmp(*innermost_guard, 1);
}

static void *checked(void *memory)
{
	if (!memory)
		memory_exhausted();
	return memory;
}

void *memory_zeroed(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size ? size : 1));
}

void *memory_resize(void *memory, size_t count, size_t size)
{
	return checked(reallocarray(memory, count ? count : 1, size ? size : 1));
}

void *memory_copy(const void *memory, size_t size)
{
	void *copy = memory_resize(NULL, size, 1);

	return size ? memcpy(copy, memory, size) : copy;
}

char *memory_string(const char *text)
{
	return checked(strdup(text));
}

char *memory_vformat(const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		memory_exhausted();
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

void memory_free(void *memory)
{
	free(memory);
}

void memory_free_variable(void *variable)
{
	free(*(void **)variable);
}

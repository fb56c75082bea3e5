/* Zeroed memory that lasts as long as the tracer. */
#pragma once

#include <err.h>
#include <stdlib.h>

static inline void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		err(2, "calloc");
	return memory;
}

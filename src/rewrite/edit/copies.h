/* Says which old code each byte of new code stands for. Unwind rows and debug data are made from it. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>

/* New code with one origin. A function's excerpts follow each other without gaps. */
struct excerpt {
	uint64_t address;
	uint64_t origin;
	uint32_t size;
	/*
	 * Its instructions have the lengths that those from `origin` on have, so byte n stands for byte n.
	 * Otherwise the program is, all through it, in the state that it had at `origin`.
	 */
	bool is_parallel;
	uint8_t stack_use; /* bytes by which a counter has lowered sp here */
};

/* The copy of some blocks of one function, in a new order. */
struct function_copy {
	uint64_t start;
	uint64_t end;
	uint64_t old_start;
	uint64_t old_end;
	size_t first_excerpt;
	size_t excerpt_count;
};

struct copies {
	VECTOR(struct function_copy) functions; /* by `start` */
	VECTOR(struct excerpt) excerpts;        /* by address */
};

static inline void copies_deinit(struct copies *copies)
{
	vector_deinit(&copies->functions);
	vector_deinit(&copies->excerpts);
}

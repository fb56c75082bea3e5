/* Recognises the code of the stack protector. */
#pragma once

#include "analysis/frame/frame.h"

struct canary {
	const struct insn *store;
	struct frame_value address; /* of its slot; FRAME_MIXED if only `base` and `offset` tell */
	unsigned base;              /* the register and offset that the store used */
	int64_t offset;
	uint64_t guard; /* the address of the variable that is copied, if the file holds it */
};

/*
 * Finds where the function copies the guard value into its frame. The guard is known by its name or
 * its place in thread-local storage; failing that, by how the function later compares the copy.
 */
bool canary_find(const struct object *object, const struct frame_analysis *frames, struct canary *canary);

/* Where the guard can have no name: the first copy of a variable, which other functions may show to be it. */
bool canary_find_suspect(const struct object *object, const struct frame_analysis *frames,
			 struct canary *canary);

/* Whether the block ends in a branch on whether the canary is intact. */
bool canary_is_tested(const struct object *object, const struct frame_analysis *frames,
		      const struct canary *canary, const struct block *block);

/* Finds the slots through which a file calls the functions that are bound when it is loaded. */
#pragma once

#include "elf/linkage.h"

struct slot_count {
	uint64_t all;
	uint64_t outside;  /* of the given segment; all of them if that is NULL */
	const char *doubt; /* why there may be more, or NULL */
};

struct slot_count slots_count(const struct image *image, const struct linkage *linkage,
			      const struct segment *segment);

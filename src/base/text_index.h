/* Numbers texts from 0, in the order in which they first come. A zeroed index is empty and ready. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"

struct text_index {
	VECTOR(const char *) texts; /* copies, by number */
	struct map by_hash;         /* to 1 + a number */
	struct arena arena;
};

/* A new text is copied, and gets the next number. */
size_t text_index_add(struct text_index *index, const char *text);
void text_index_deinit(struct text_index *index);

/* A set of strings, which finds those that occur in a text at a cost that does not grow with their number. */
#pragma once

#include "base/map.h"
#include "base/util.h"
#include "base/vector.h"

/* A zeroed index is empty and ready. */
struct piece_index {
	struct map prefixes; /* from the hash of each prefix of a piece to whether it is a whole piece */
};

typedef VECTOR(uint64_t) piece_ids;

/* Returns the piece's id, which is the same for equal pieces. */
uint64_t piece_index_add(struct piece_index *index, struct span piece);
/* Adds to `found` the ids of the pieces that occur in `text`, the empty one too, unless it has them. */
void piece_index_search(const struct piece_index *index, const char *text, piece_ids *found);
void piece_index_deinit(struct piece_index *index);

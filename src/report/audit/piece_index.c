#include "report/audit/piece_index.h"

uint64_t piece_index_add(struct piece_index *index, struct span piece)
{
	uint64_t hash = HASH_SEED;

	for (size_t i = 0; i < piece.size; i++) {
		map_insert(&index->prefixes, hash);
		hash = hash_bytes(hash, &piece.data[i], 1);
	}
	*map_insert(&index->prefixes, hash) = true;
	return hash;
}

static void add_once(piece_ids *found, uint64_t id)
{
	for (size_t i = 0; i < found->count; i++)
		if (found->items[i] == id)
			return;
	vector_push(found, id);
}

static void find_pieces_that_start(const struct piece_index *index, const char *text, piece_ids *found)
{
	uint64_t hash = HASH_SEED;
	const uint64_t *is_whole;

	while ((is_whole = map_find(&index->prefixes, hash))) {
		if (*is_whole)
			add_once(found, hash);
		if (!*text)
			return;
		hash = hash_bytes(hash, text++, 1);
	}
}

void piece_index_search(const struct piece_index *index, const char *text, piece_ids *found)
{
	do
		find_pieces_that_start(index, text, found);
	while (*text++);
}

void piece_index_deinit(struct piece_index *index)
{
	map_deinit(&index->prefixes);
}

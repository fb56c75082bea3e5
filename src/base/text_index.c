#include "base/text_index.h"

size_t text_index_add(struct text_index *index, const char *text)
{
	/* Texts with the same hash take the keys that follow it. */
	for (uint64_t key = hash_string(text);; key++) {
		uint64_t *number = map_insert(&index->by_hash, key);

		if (*number == 0) {
			vector_push(&index->texts, arena_string(&index->arena, text));
			*number = index->texts.count;
		}
		if (strcmp(index->texts.items[*number - 1], text) == 0)
			return *number - 1;
	}
}

void text_index_deinit(struct text_index *index)
{
	vector_deinit(&index->texts);
	map_deinit(&index->by_hash);
	arena_deinit(&index->arena);
}

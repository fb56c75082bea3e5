/* Reads DW_CFA_GNU_args_size, without which sp at a landing pad would look like sp at the call. */
#include "analysis/frame/tracker.h"
#include "cfi/rows.h"

#include <stdlib.h>

static bool can_throw(const struct graph *graph, const struct block *block)
{
	for (uint32_t i = 0; i < block->successor_count; i++) {
		if (block_successor(graph, block, i)->kind == EDGE_EXCEPTION)
			return true;
	}
	return false;
}

struct thrower {
	uint64_t address;
	uint32_t block;
};

static int compare_throwers(const void *left, const void *right)
{
	return compare_u64(((const struct thrower *)left)->address, ((const struct thrower *)right)->address);
}

static void read_sizes(const struct cfi_table *table, const struct thrower *throwers, uint32_t count,
		       int32_t *sizes)
{
	struct cfi_rows rows = {0};
	const struct cfi_fde *current = NULL;

	for (uint32_t i = 0; i < count; i++) {
		uint64_t address = throwers[i].address;

		if (!current || address >= current->end) {
			current = cfi_table_find(table, address);
			if (!current)
				continue;
			cfi_rows_begin(&rows, table, current);
		}
		if (cfi_rows_seek(&rows, address) && rows.row.args_size <= INT32_MAX)
			sizes[throwers[i].block] = (int32_t)rows.row.args_size;
	}
	cfi_rows_deinit(&rows);
}

const int32_t *find_pushed_arguments(const struct object *object, const struct graph *graph,
				     struct arena *arena)
{
	struct thrower *throwers = arena_allocate(arena, graph->block_count, sizeof(*throwers));
	uint32_t count = 0;

	for (uint32_t i = 0; i < graph->block_count; i++) {
		if (can_throw(graph, &graph->blocks[i]))
			throwers[count++] =
				(struct thrower){block_last(graph, &graph->blocks[i])->address, i};
	}
	if (count == 0)
		return NULL;

	int32_t *sizes = arena_new(arena, int32_t, graph->block_count);

	qsort(throwers, count, sizeof(*throwers), compare_throwers);
	read_sizes(&object->unwind, throwers, count, sizes);
	return sizes;
}

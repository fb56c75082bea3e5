/* Most blocks of a hot function never run. Joined, they take a fraction of the memory. */
#include "base/memory.h"
#include "rewrite/layout/plan.h"

static bool is_cold(const struct hot_block *block)
{
	return block->count == 0 && block->weight == 0 && block->taken == 0 && block->fallen == 0;
}

/* Nothing is known of the joined block but its range, and it is never copied. */
static void join(struct hot_block *block, const struct hot_block *next)
{
	*block = (struct hot_block){.start = block->start, .end = next->end, .target_block = NO_BLOCK};
}

void cold_blocks_join(const struct plan *plan, struct hot_function *function)
{
	struct hot_block *blocks = function->blocks.items;
	AUTO_FREE uint32_t *new_index = memory_resize(NULL, function->blocks.count, sizeof *new_index);
	uint64_t overwritten = 0; /* a patch may run into cold blocks, which are then copied too */
	bool last_may_join = false;
	size_t kept = 0;

	vector_for_each (block, &function->blocks) {
		bool may_join = is_cold(block) && block->start >= overwritten;

		if (!is_cold(block) && block->wide_patch)
			overwritten = patch_end(plan->binary, block->wide_patch);
		if (may_join && last_may_join)
			join(&blocks[kept - 1], block);
		else
			blocks[kept++] = *block;
		new_index[block - blocks] = kept - 1;
		last_may_join = may_join;
	}
	function->blocks.items = memory_resize(blocks, kept, sizeof *blocks);
	function->blocks.count = function->blocks.capacity = kept;
	vector_for_each (block, &function->blocks)
		if (block->target_block != NO_BLOCK)
			block->target_block = new_index[block->target_block];
}

/* Where old code jumps to its copy, and which copies can be reached at all. */
#include "rewrite/layout/plan.h"

/* An index past a copy's own table leads to the old load, so the code from there to the jump must stay. */
static uint64_t patch_limit(const struct hot_block *block)
{
	return block->choice ? block->choice->load : block->end;
}

static bool allows_patch(const struct plan *plan, const struct hot_function *function, uint64_t address)
{
	return study_allows_patch(plan->study, function->fde, address);
}

void patches_find_places(const struct plan *plan, struct hot_function *function, const struct insn *insns)
{
	vector_for_each (block, &function->blocks) {
		const struct insn *insn = &insns[block->first_insn];
		const struct insn *end = insn + block->insn_count;

		while (insn < end && insn->address < block->after_pads)
			insn++;
		if (insn < end && insn->length < plan->binary->matcher->patch_size && !block->is_case &&
		    block->is_target && allows_patch(plan, function, insn->address))
			block->wide_patch = insn->address;
		for (; insn < end && insn->address < patch_limit(block) && !block->narrow_patch; insn++)
			if (insn->length >= plan->binary->matcher->patch_size &&
			    allows_patch(plan, function, insn->address))
				block->narrow_patch = insn->address;
	}
}

/* The blocks that a patch runs into can be entered only through their copies. False if one can have none. */
static bool copy_overwritten_blocks(const struct plan *plan, struct hot_function *function,
				    struct hot_block *first)
{
	uint64_t end = patch_end(plan->binary, first->wide_patch);
	struct hot_block *last = first;

	for (;; last++) {
		if (last->pin || (last->choice && end > last->choice->load))
			return false;
		if (last->end >= end || !hot_block_can_fall(last))
			break;
		if (last == vector_last(&function->blocks))
			return false;
	}
	for (; last > first; last--)
		last->is_copied = true;
	return true;
}

void patches_choose(const struct plan *plan, struct hot_function *function)
{
	bool old_code_falls_in = false;
	uint64_t overwritten = 0;

	vector_for_each (block, &function->blocks) {
		bool old_code_enters = (block->is_target || old_code_falls_in) && block->start >= overwritten;

		if (block->is_copied && block->is_proven && old_code_enters) {
			bool is_wide = block->wide_patch && copy_overwritten_blocks(plan, function, block);

			block->patch = is_wide ? block->wide_patch : block->narrow_patch;
			block->is_patched = block->patch != 0;
		}
		if (block->is_patched)
			overwritten = patch_end(plan->binary, block->patch);
		old_code_falls_in = !block->is_copied || (old_code_enters && !block->is_patched);
	}
}

typedef VECTOR(struct hot_block *) blocks_t;

static void reach(blocks_t *pending, struct hot_block *block)
{
	if (block && block->is_copied && !block->is_reached) {
		block->is_reached = true;
		vector_push(pending, block);
	}
}

static void reach_successors(const struct plan *plan, blocks_t *pending, struct hot_block *block)
{
	if (hot_block_can_fall(block))
		reach(pending, block + 1);
	if (flow_is_direct(block->flow))
		reach(pending, plan_block_starting_at(plan, block->target));
	for (uint32_t i = 0; block->choice && i < block->choice->case_count; i++)
		reach(pending, plan_moved_case(plan, &block->choice->cases[i]));
}

/*
 * A patch within a block leads to the rest of it, so the block's start needs an edge from another copy. The
 * pads before a patch are copied anyway, so that the copy looks like a whole function. Odd pads would not do
 * that, and `audit` would find no path to them.
 */
static void reach_from_patch(const struct plan *plan, blocks_t *pending, struct hot_block *block)
{
	if (block->patch == block->after_pads && !block->has_odd_pads)
		reach(pending, block);
	else
		reach_successors(plan, pending, block);
}

void patches_drop_unreached(struct plan *plan)
{
	blocks_t pending = {0};

	vector_for_each (function, &plan->functions)
		vector_for_each (block, &function->blocks)
			block->is_reached = false;
	vector_for_each (function, &plan->functions)
		vector_for_each (block, &function->blocks)
			if (block->is_patched)
				reach_from_patch(plan, &pending, block);
	while (pending.count)
		reach_successors(plan, &pending, vector_pop(&pending));
	vector_deinit(&pending);

	vector_for_each (function, &plan->functions) {
		vector_for_each (block, &function->blocks) {
			if (block->is_copied && !block->is_reached && !block->is_patched) {
				block->is_copied = false;
				block->pin = REASON_NO_PATCH;
			}
		}
	}
}

void patches_write(const struct plan *plan, struct appender *copy)
{
	CLEANUP(buffer_deinit) struct buffer jump = {0};

	vector_for_each (function, &plan->functions) {
		vector_for_each (block, &function->blocks) {
			if (!block->is_patched)
				continue;

			size_t size = patch_end(plan->binary, block->patch) - block->patch;
			uint8_t *bytes = append_bytes_at(copy, block->patch, size);

			jump.bytes.count = 0;
			plan->mover->branch(&jump, block->patch, (struct branch){0}, block->patch_target);
			memset(bytes, plan->mover->filler, size);
			memcpy(bytes, jump.bytes.items, jump.bytes.count);
		}
	}
}

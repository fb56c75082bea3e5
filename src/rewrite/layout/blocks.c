/*
 * Cuts a function into blocks. No jump table is needed: a target that is missed here is just not
 * patched, and runs as old code until the next patch.
 */
#include "base/memory.h"
#include "rewrite/layout/plan.h"

enum {
	MARK_START = 1 << 0,
	MARK_TARGET = 1 << 1 | MARK_START,
	MARK_OPEN = 1 << 2 | MARK_TARGET,
};

static void mark(const struct hot_function *function, uint8_t *marks, uint64_t address, uint8_t kind)
{
	if (hot_function_holds(function, address) && address % WORD_SIZE == 0)
		marks[hot_function_index_of(function, address)] |= kind;
}

static void mark_from_code(const struct hot_function *function, const struct insn *insns, uint8_t *marks)
{
	for (size_t i = 0; i < function->code.size / WORD_SIZE; i++) {
		const struct insn *insn = &insns[i];

		if (insn->flow != FLOW_NEXT)
			mark(function, marks, insn_end(insn), MARK_START);
		if (insn->flow == FLOW_JUMP || insn->flow == FLOW_BRANCH)
			mark(function, marks, insn_target(insn), MARK_TARGET);
		if (insn->pad & LANDS_JUMP)
			mark(function, marks, insn->address, MARK_OPEN);
	}
}

/* Interrupts return to any instruction, so only a jump from this file's code makes a target. */
static void mark_from_profile(const struct plan *plan, const struct hot_function *function, uint8_t *marks)
{
	struct insn source;
	struct profile_records arrivals =
		records_within(&plan->arrivals, function->start, function->fde->end);

	vector_for_each (arrival, &arrivals.list) {
		if (arrival->to == PROFILE_OUTSIDE)
			continue;
		binary_decode(plan->binary, arrival->to, &source);
		if (source.flow == FLOW_INDIRECT_JUMP ||
		    (source.flow != FLOW_RETURN && !hot_function_holds(function, source.address)))
			mark(function, marks, arrival->from, MARK_OPEN);
	}
}

static void add_block(struct hot_function *function, const struct insn *first, const struct insn *last,
		      uint8_t marks)
{
	bool is_fallen_into = !function->blocks.count || hot_block_can_fall(vector_last(&function->blocks));
	bool is_target = (marks & MARK_TARGET) == MARK_TARGET;
	/* Code that nothing else leads to can only be reached through a pointer. */
	bool is_orphan = !is_fallen_into && !is_target && first->op != OP_NOP;
	struct hot_block block = {
		.start = first->address,
		.end = insn_end(last),
		.target = insn_target(last),
		.target_block = NO_BLOCK,
		.flow = last->flow,
		.is_target = is_target || is_orphan,
		.is_open = marks == MARK_OPEN || is_orphan,
	};

	while (first + block.pad_count <= last && first[block.pad_count].pad && block.pad_count < UINT8_MAX)
		block.pad_count++;
	vector_push(&function->blocks, block);
}

/* What follows the padding after a jump is a block of its own. */
static void mark_after_padding(const struct hot_function *function, const struct insn *insns, uint8_t *marks)
{
	bool in_padding = false;

	for (size_t i = 1; i < function->code.size / WORD_SIZE; i++) {
		enum insn_flow before = insns[i - 1].flow;
		bool is_nop = insns[i].op == OP_NOP;

		if (in_padding && !is_nop && !marks[i])
			marks[i] = MARK_OPEN;
		in_padding = is_nop && (marks[i] & MARK_TARGET) != MARK_TARGET &&
			     (in_padding || before == FLOW_JUMP || before == FLOW_INDIRECT_JUMP ||
			      before == FLOW_RETURN);
	}
}

/* A call changes no unwind rule. If the rules change after one, other code starts there. */
static bool never_returns(const struct hot_block *block, const struct cfi_timeline *timeline)
{
	return flow_is_call(block->flow) &&
	       !cfi_kept_row_equal(cfi_timeline_at(timeline, block->end - WORD_SIZE),
				   cfi_timeline_at(timeline, block->end));
}

void blocks_split(const struct plan *plan, struct hot_function *function, const struct insn *insns,
		  const struct unwinding *unwinding)
{
	size_t count = function->code.size / WORD_SIZE;
	AUTO_FREE uint8_t *marks = memory_zeroed(count, 1);

	marks[0] = MARK_OPEN;
	mark_from_code(function, insns, marks);
	mark_from_profile(plan, function, marks);
	vector_for_each (site, &unwinding->handlers.sites)
		mark(function, marks, site->landing_pad, MARK_OPEN);
	mark_after_padding(function, insns, marks);

	for (size_t first = 0, next = 1; next <= count; next++) {
		if (next == count || marks[next]) {
			add_block(function, &insns[first], &insns[next - 1], marks[first]);
			first = next;
		}
	}
	vector_for_each (block, &function->blocks) {
		if (hot_block_branches(block) && hot_function_holds(function, block->target))
			block->target_block =
				hot_function_block_at(function, block->target) - function->blocks.items;
		block->is_dead_end = never_returns(block, &unwinding->timeline);
	}
}

/* Blocks that must stay where they are, though the rest of their function can move. */
#include "base/sorted.h"
#include "rewrite/layout/plan.h"

enum {
	MAX_NOPS = 32,
	MAX_SILENT_STEPS = 64, /* the verifier follows more than both together */
	MAX_EXCLUSIVE_BLOCKS = 6,
	CALLEE_INSNS_READ = 8,
};

static enum reason pin_of_instructions(const struct plan *plan, const struct hot_function *function,
				       const struct insn *first, size_t count)
{
	size_t nops = 0;

	for (const struct insn *insn = first; insn < first + count; insn++) {
		uint32_t word = hot_function_word(function, insn->address);

		if (insn->attributes & INSN_EXCLUSIVE)
			return REASON_EXCLUSIVE;
		if ((insn->attributes & INSN_PC_RELATIVE) &&
		    !plan->encoder->can_move(insn, word, plan->code_address))
			return REASON_PC_RELATIVE;
		nops += plan->binary->recognizer->is_idle(word);
	}
	return nops > MAX_NOPS ? REASON_WAITS : REASON_NONE;
}

/* Whether nothing but nops and jumps lies ahead. */
static bool spins(const struct plan *plan, uint64_t address)
{
	for (unsigned step = 0; step < MAX_SILENT_STEPS; step++)
		if (!plan->binary->recognizer->step_silently(binary_word(plan->binary, address), &address))
			return false;
	return true;
}

/* Hand-written callees may take arguments from the words after the call, or return past them. */
static bool reads_after_call(const struct plan *plan, uint64_t callee)
{
	unsigned link_register = plan->binary->machine->link_register;
	regset holders = regset_of(link_register);
	struct insn insn;

	for (unsigned i = 0; i < CALLEE_INSNS_READ && holders; i++) {
		binary_decode(plan->binary, callee + i * WORD_SIZE, &insn);
		if (insn.flow != FLOW_NEXT)
			return false;
		if ((insn.memory.kind && regset_has(holders, insn.memory.base)) ||
		    (insn.op == OP_ADD && insn.dst == link_register && regset_has(holders, insn.src)))
			return true;
		if (insn.op == OP_COPY && regset_has(holders, insn.src))
			holders |= regset_of(insn.dst);
		else
			holders &= ~insn.writes;
	}
	return false;
}

static bool holds_probe(const struct plan *plan, const struct hot_block *block)
{
	const uint64_t *probe = sorted_floor(SORTED(&plan->probes), block->end - 1);

	return probe && *probe >= block->start;
}

static enum reason pin_of_block(const struct plan *plan, const struct hot_function *function,
				const struct hot_block *block)
{
	if (block->flow == FLOW_TRAP ||
	    (hot_block_can_fall(block) && block == vector_last(&function->blocks)))
		return REASON_NO_RETURN;
	/* longjmp comes back with an indirect branch, so the pad must follow the call at once. */
	if (flow_is_call(block->flow) && block[1].pad_count)
		return REASON_RETURN_ADDRESS;
	if (block->flow == FLOW_CALL && reads_after_call(plan, block->target))
		return REASON_RETURN_ADDRESS;
	if (holds_probe(plan, block))
		return REASON_PROBE;
	return spins(plan, block->start) ? REASON_WAITS : REASON_NONE;
}

/* The block's first or last exclusive access, or NULL. */
static const struct insn *exclusive_access(const struct hot_function *function, const struct insn *insns,
					   const struct hot_block *block, bool wants_last)
{
	const struct insn *first = &insns[hot_function_index_of(function, block->start)];
	const struct insn *found = NULL;

	for (size_t i = 0; i < hot_block_words(block) && (wants_last || !found); i++)
		if (first[i].attributes & INSN_EXCLUSIVE)
			found = &first[i];
	return found;
}

/* Pins the blocks on each short way from this one to a store-exclusive, and says if there is one. */
static bool pin_until_store(struct hot_function *function, const struct insn *insns, struct hot_block *from,
			    unsigned depth)
{
	struct hot_block *blocks = function->blocks.items;
	bool falls = hot_block_can_fall(from) && !flow_is_call(from->flow) &&
		     from != vector_last(&function->blocks);
	struct hot_block *successors[] = {
		falls ? from + 1 : NULL, from->target_block != NO_BLOCK ? &blocks[from->target_block] : NULL};
	bool found = false;

	for (size_t i = 0; i < ARRAY_LENGTH(successors) && depth < MAX_EXCLUSIVE_BLOCKS; i++) {
		struct hot_block *block = successors[i];
		const struct insn *access = block ? exclusive_access(function, insns, block, false) : NULL;

		if (access ? access->memory.kind & ACCESS_WRITE
			   : block && pin_until_store(function, insns, block, depth + 1)) {
			block->pin = REASON_EXCLUSIVE;
			found = true;
		}
	}
	return found;
}

void pins_find(const struct plan *plan, struct hot_function *function, const struct insn *insns)
{
	vector_for_each (block, &function->blocks) {
		const struct insn *first = &insns[hot_function_index_of(function, block->start)];

		block->pin = pin_of_instructions(plan, function, first, hot_block_words(block));
		if (!block->pin && block->count > 0)
			block->pin = pin_of_block(plan, function, block);
	}
	vector_for_each (block, &function->blocks) {
		const struct insn *access =
			block->pin ? exclusive_access(function, insns, block, true) : NULL;

		if (access && !(access->memory.kind & ACCESS_WRITE))
			pin_until_store(function, insns, block, 0);
	}
}

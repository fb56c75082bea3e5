/* Blocks that must stay where they are, though the rest of their function can move. */
#include "base/sorted.h"
#include "rewrite/layout/plan.h"

enum {
	MAX_NOPS = 32,
	MAX_SILENT_STEPS = 64, /* the verifier follows more than both together */
	MAX_EXCLUSIVE_BLOCKS = 6,
	CALLEE_INSNS_READ = 8,
};

static bool can_move(const struct plan *plan, const struct hot_function *function, const struct insn *insn)
{
	struct span bytes = hot_function_bytes_of(function, insn);

	if ((insn->flow == FLOW_JUMP || insn->flow == FLOW_BRANCH) &&
	    !plan->binary->matcher->is_plain_branch(bytes))
		return false;
	return !(insn->attributes & INSN_PC_RELATIVE) ||
	       plan->mover->can_move(insn, bytes, plan->first_new_address);
}

static enum reason pin_of_instructions(const struct plan *plan, const struct hot_function *function,
				       const struct insn *first, size_t count)
{
	size_t nops = 0;

	for (const struct insn *insn = first; insn < first + count; insn++) {
		if (insn->attributes & INSN_EXCLUSIVE)
			return REASON_EXCLUSIVE;
		if (!can_move(plan, function, insn))
			return REASON_PC_RELATIVE;
		nops += insn_is_idle(insn);
	}
	return nops > MAX_NOPS ? REASON_WAITS : REASON_NONE;
}

/* Whether nothing but nops and jumps lies ahead. */
static bool spins(const struct plan *plan, uint64_t address)
{
	struct insn insn;

	for (unsigned step = 0; step < MAX_SILENT_STEPS; step++)
		if (!binary_step_silently(plan->binary, &address, &insn))
			return false;
	return true;
}

/* Where a callee's return address is, as it starts. */
struct return_address {
	regset holders;
	bool is_on_top; /* of the stack */
};

static bool uses_return_address(const struct machine *machine, struct return_address *place,
				const struct insn *insn)
{
	bool touches_top = place->is_on_top && insn->memory.kind &&
			   insn->memory.base == machine->stack_pointer && insn->memory.offset == 0;
	bool adds = insn->op == OP_ADD && (touches_top || (insn->dst == machine->link_register &&
							   regset_has(place->holders, insn->src)));

	if (adds || (insn->memory.kind && regset_has(place->holders, insn->memory.base)))
		return true;
	if ((insn->op == OP_COPY && regset_has(place->holders, insn->src)) ||
	    (insn->op == OP_LOAD && touches_top))
		place->holders |= regset_of(insn->dst);
	else
		place->holders &= ~insn->writes;
	place->is_on_top &= !regset_has(insn->writes, machine->stack_pointer);
	return false;
}

/* Hand-written callees may take arguments from the bytes after the call, or return past them. */
static bool reads_after_call(const struct plan *plan, uint64_t callee)
{
	const struct machine *machine = plan->binary->machine;
	struct return_address place = {regset_of(machine->link_register), machine->call_push_size};
	struct insn insn;

	for (unsigned i = 0; i < CALLEE_INSNS_READ && (place.holders || place.is_on_top); i++) {
		binary_decode(plan->binary, callee, &insn);
		if (insn.flow != FLOW_NEXT)
			return false;
		if (uses_return_address(machine, &place, &insn))
			return true;
		callee = insn_end(&insn);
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
	if (flow_is_call(block->flow) && block[1].after_pads != block[1].start)
		return REASON_RETURN_ADDRESS;
	if (block->flow == FLOW_CALL && reads_after_call(plan, block->target))
		return REASON_RETURN_ADDRESS;
	if (holds_probe(plan, block))
		return REASON_PROBE;
	return spins(plan, block->start) ? REASON_WAITS : REASON_NONE;
}

/* The block's first or last exclusive access, or NULL. */
static const struct insn *exclusive_access(const struct insn *insns, const struct hot_block *block,
					   bool wants_last)
{
	const struct insn *first = &insns[block->first_insn];
	const struct insn *found = NULL;

	for (size_t i = 0; i < block->insn_count && (wants_last || !found); i++)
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
		const struct insn *access = block ? exclusive_access(insns, block, false) : NULL;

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
	uint64_t overwritten = 0; /* a patch that runs into a cold block makes it need a copy too */

	vector_for_each (block, &function->blocks) {
		const struct insn *first = &insns[block->first_insn];

		block->pin = pin_of_instructions(plan, function, first, block->insn_count);
		if (!block->pin && (block->count > 0 || plan->counting || block->start < overwritten))
			block->pin = pin_of_block(plan, function, block);
		if (block->wide_patch)
			overwritten = patch_end(plan->binary, block->wide_patch);
	}
	vector_for_each (block, &function->blocks) {
		const struct insn *access = block->pin ? exclusive_access(insns, block, true) : NULL;

		if (access && !(access->memory.kind & ACCESS_WRITE))
			pin_until_store(function, insns, block, 0);
	}
}

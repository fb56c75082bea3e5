/*
 * Cuts a function into blocks. No jump table is needed: a target that is missed here is just not
 * patched, and runs as old code until the next patch.
 */
#include "base/memory.h"
#include "base/sorted.h"
#include "rewrite/layout/plan.h"

enum {
	MARK_START = 1 << 0,
	MARK_TARGET = 1 << 1 | MARK_START,
	MARK_OPEN = 1 << 2 | MARK_TARGET,
	MARK_PROVEN = 1 << 3 | MARK_OPEN,
	MARK_CASE = 1 << 4 | MARK_PROVEN,
};

struct splitter {
	const struct plan *plan;
	struct hot_function *function;
	const struct insn *insns;
	size_t count;
	uint8_t *marks; /* by offset in the function; only those at instructions count */
};

static bool has_mark(uint8_t marks, uint8_t kind)
{
	return (marks & kind) == kind;
}

static uint8_t *marks_at(const struct splitter *splitter, const struct insn *insn)
{
	return &splitter->marks[insn->address - splitter->function->start];
}

static void mark(const struct splitter *splitter, uint64_t address, uint8_t kind)
{
	if (hot_function_holds(splitter->function, address))
		splitter->marks[address - splitter->function->start] |= kind;
}

static void mark_from_code(const struct splitter *splitter)
{
	const struct entrances *entrances = &splitter->plan->study->entrances;
	/* An address that a function takes within itself may be that of data. */
	uint8_t pointed_to =
		map_find(&entrances->computing, splitter->function->start) ? MARK_OPEN : MARK_PROVEN;

	for (const struct insn *insn = splitter->insns; insn < splitter->insns + splitter->count; insn++) {
		if (insn->flow != FLOW_NEXT)
			mark(splitter, insn_end(insn), MARK_START);
		if (insn->flow == FLOW_JUMP || insn->flow == FLOW_BRANCH)
			mark(splitter, insn_target(insn), MARK_TARGET);
		if (address_set_has(&entrances->direct, insn->address))
			mark(splitter, insn->address, MARK_TARGET);
		if (address_set_has(&entrances->indirect, insn->address))
			mark(splitter, insn->address, pointed_to);
		if (insn->pad & LANDS_JUMP)
			mark(splitter, insn->address, MARK_PROVEN);
	}
}

static void mark_cases(const struct splitter *splitter, const struct function_switches *found)
{
	for (size_t i = 0; i < found->target_count; i++)
		mark(splitter, found->targets[i], MARK_PROVEN);
	for (const struct table_switch *choice = found->switches; choice < found->switches + found->count;
	     choice++)
		for (uint32_t i = 0; i < choice->case_count; i++)
			if (choice->cases[i].may_move)
				mark(splitter, choice->cases[i].target, MARK_CASE);
}

/* Interrupts return to any instruction, so only a jump from this file's code makes a target. */
static void mark_from_profile(const struct splitter *splitter)
{
	const struct hot_function *function = splitter->function;
	struct profile_records arrivals =
		records_within(&splitter->plan->arrivals, function->start, function->fde->end);

	vector_for_each (arrival, &arrivals.list) {
		if (arrival->to == PROFILE_OUTSIDE)
			continue;

		enum insn_flow flow = plan_flow_at(splitter->plan, arrival->to);

		if (flow == FLOW_INDIRECT_JUMP ||
		    (flow != FLOW_RETURN && !hot_function_holds(function, arrival->to)))
			mark(splitter, arrival->from, MARK_OPEN);
	}
}

/* What follows the padding after a jump is a block of its own. */
static void mark_after_padding(const struct splitter *splitter)
{
	bool in_padding = false;

	for (const struct insn *insn = splitter->insns + 1; insn < splitter->insns + splitter->count;
	     insn++) {
		enum insn_flow before = insn[-1].flow;
		uint8_t *marks = marks_at(splitter, insn);
		bool is_nop = insn->op == OP_NOP;

		if (in_padding && !is_nop && !*marks)
			*marks = MARK_OPEN;
		in_padding = is_nop && !has_mark(*marks, MARK_TARGET) &&
			     (in_padding || before == FLOW_JUMP || before == FLOW_INDIRECT_JUMP ||
			      before == FLOW_RETURN);
	}
}

static void add_block(const struct splitter *splitter, const struct insn *first, const struct insn *last)
{
	struct hot_function *function = splitter->function;
	uint8_t marks = *marks_at(splitter, first);
	bool is_fallen_into = !function->blocks.count || hot_block_can_fall(vector_last(&function->blocks));
	bool is_target = has_mark(marks, MARK_TARGET);
	/* Code that nothing else leads to can only be reached through a pointer. */
	bool is_orphan = !is_fallen_into && !is_target && first->op != OP_NOP;
	struct hot_block block = {
		.start = first->address,
		.after_pads = first->address,
		.last = last->address,
		.end = insn_end(last),
		.target = insn_target(last),
		.target_block = NO_BLOCK,
		.first_insn = first - splitter->insns,
		.insn_count = last - first + 1,
		.flow = last->flow,
		.is_target = is_target || is_orphan,
		.is_open = has_mark(marks, MARK_OPEN) || is_orphan,
		.is_case = has_mark(marks, MARK_CASE),
		.is_proven = has_mark(marks, MARK_PROVEN) || first->pad,
	};

	for (const struct insn *insn = first; insn <= last; insn++)
		block.growing_insns += insn->op == OP_ADDRESS || (insn > first && insn_is_idle(insn - 1));
	for (; first <= last && first->pad; first++)
		block.after_pads = insn_end(first);
	vector_push(&function->blocks, block);
}

/* A call changes no unwind rule. If the rules change after one, other code starts there. */
static bool never_returns(const struct hot_block *block, const struct cfi_timeline *timeline)
{
	return flow_is_call(block->flow) && !cfi_kept_row_equal(cfi_timeline_at(timeline, block->last),
								cfi_timeline_at(timeline, block->end));
}

static bool has_odd_pads(const struct machine *machine, const struct hot_block *block,
			 const struct cfi_timeline *timeline)
{
	if (block->after_pads == block->start)
		return false;

	const struct cfi_rule *cfa = &cfi_timeline_at(timeline, block->after_pads - 1)->cfa;

	return cfa->kind != CFI_RULE_REGISTER ||
	       machine->register_from_dwarf(cfa->reg) != machine->stack_pointer;
}

static void link_blocks(const struct plan *plan, struct hot_function *function,
			const struct function_switches *found, const struct unwinding *unwinding)
{
	vector_for_each (block, &function->blocks) {
		if (hot_block_branches(block) && hot_function_holds(function, block->target))
			block->target_block =
				hot_function_block_at(function, block->target) - function->blocks.items;
		block->is_dead_end = never_returns(block, &unwinding->timeline);
		block->has_odd_pads = has_odd_pads(plan->binary->machine, block, &unwinding->timeline);
	}
	for (const struct table_switch *choice = found->switches; choice < found->switches + found->count;
	     choice++) {
		struct hot_block *block = hot_function_block_at(function, choice->load);

		if (block->last == choice->jump)
			block->choice = choice;
	}
}

void blocks_split(const struct plan *plan, struct hot_function *function, const struct insn *insns,
		  size_t count, const struct unwinding *unwinding)
{
	AUTO_FREE uint8_t *marks = memory_zeroed(function->code.size, 1);
	const struct splitter splitter = {plan, function, insns, count, marks};
	const struct function_switches *found = switches_find(&plan->study->switches, function->fde);

	marks[0] = MARK_PROVEN;
	mark_from_code(&splitter);
	mark_cases(&splitter, found);
	vector_for_each (site, &unwinding->handlers.sites)
		mark(&splitter, site->landing_pad, MARK_PROVEN);
	mark_from_profile(&splitter);
	mark_after_padding(&splitter);
	for (size_t first = 0, next = 1; next <= count; next++) {
		if (next == count || *marks_at(&splitter, &insns[next])) {
			add_block(&splitter, &insns[first], &insns[next - 1]);
			first = next;
		}
	}
	link_blocks(plan, function, found, unwinding);
}

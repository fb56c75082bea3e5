/* A function that sets up a canary must test it before it leaves, and keep it below what it guards. */
#include "analysis/canary/canary.h"
#include "analysis/escapes.h"
#include "checks/context.h"
#include "checks/stack/protector_rules.h"
#include "flow/search.h"

enum {
	SAW_CANARY = 1 << 0,
	SAW_NEED = 1 << 1, /* some function without one may need one */
};

enum {
	MOST_EPILOGUE_BLOCKS = 8
};

/* The kinds of memo. The key of each is a variable's address. */
enum {
	MEMO_GUARD,
	MEMO_UNTESTED_COPY,
};

/* Walks back from the exits, as far as the edges on which the canary was found intact. */
struct exit_walk {
	const struct object *object;
	const struct frame_analysis *frames;
	const struct canary *canary;
	uint32_t *queue;
	bool *leads_out; /* by block: a path from here leaves without passing the comparison */
};

static uint32_t store_block(const struct graph *graph, const struct canary *canary)
{
	return graph->block_of[canary->store - graph->insns];
}

static bool proves_intact(const struct exit_walk *walk, const struct edge *edge)
{
	const struct graph *graph = walk->frames->graph;

	return edge_condition(graph, edge) == COND_EQUAL &&
	       canary_is_tested(walk->object, walk->frames, walk->canary, &graph->blocks[edge->from]);
}

/* The edge by which the block is entered with the canary found intact, or NULL. */
static const struct edge *intact_way_in(const struct exit_walk *walk, const struct block *block)
{
	const struct graph *graph = walk->frames->graph;

	for (uint32_t i = 0; i < block->predecessor_count; i++)
		if (proves_intact(walk, block_predecessor(graph, block, i)))
			return block_predecessor(graph, block, i);
	return NULL;
}

static bool leaves_untested(const struct exit_walk *walk, const struct block *block)
{
	if (block->exit == BLOCK_TAIL_CALLS)
		return !canary_is_tested(walk->object, walk->frames, walk->canary, block);
	return block->exit == BLOCK_RETURNS;
}

static bool is_on_mismatch_path(const struct graph *graph, const struct edge *intact, uint32_t block)
{
	const struct block *test = &graph->blocks[intact->from];

	for (uint32_t i = 0; i < test->successor_count; i++)
		if (block_successor(graph, test, i)->to == block)
			return true;
	return false;
}

/*
 * A compiler may put the epilogue right after a call that it knows not to return:
 *
 *		je 1f			# the canary is intact
 *		...
 *		call usage@plt
 *	1:	ret
 */
static bool may_never_run(const struct function_audit *audit, const struct exit_walk *walk,
			  const struct edge *edge)
{
	const struct graph *graph = audit->graph;
	const struct insn *call = edge_source(graph, edge);

	if (edge->kind != EDGE_NEXT || !insn_is_call(call))
		return false;

	uint64_t callee = function_callee(audit->function, call);

	if (code_at(&audit->object->code, callee).size && !callee_stub_slot(audit->object, callee))
		return false;

	const struct edge *intact = intact_way_in(walk, &graph->blocks[edge->to]);

	return intact && !is_on_mismatch_path(graph, intact, edge->from);
}

/* The block that runs on into this one, or NULL. */
static const struct block *block_before(const struct graph *graph, const struct block *block)
{
	const struct block *before = NULL;

	for (uint32_t i = 0; i < block->predecessor_count; i++)
		if (block_predecessor(graph, block, i)->kind == EDGE_NEXT)
			before = &graph->blocks[block_predecessor(graph, block, i)->from];
	return before;
}

/* A table that is read past its end can seem to lead into the epilogue that follows the comparison. */
static bool is_guess_into_epilogue(const struct exit_walk *walk, const struct edge *edge)
{
	const struct graph *graph = walk->frames->graph;
	const struct block *block = edge->evidence == EVIDENCE_GUESS ? &graph->blocks[edge->to] : NULL;

	for (unsigned steps = 0; block && steps < MOST_EPILOGUE_BLOCKS; steps++) {
		if (intact_way_in(walk, block))
			return true;
		block = block_before(graph, block);
	}
	return false;
}

/* Marks the blocks that lead to an exit with no comparison on the way. There are usually few. */
static void mark_exit_paths(struct function_audit *audit, const struct exit_walk *walk)
{
	const struct graph *graph = audit->graph;
	uint32_t count = 0;

	for (uint32_t i = 0; i < graph->block_count; i++) {
		if (leaves_untested(walk, &graph->blocks[i])) {
			walk->leads_out[i] = true;
			walk->queue[count++] = i;
		}
	}
	for (uint32_t next = 0; next < count; next++) {
		const struct block *block = &graph->blocks[walk->queue[next]];

		for (uint32_t i = 0; i < block->predecessor_count; i++) {
			const struct edge *edge = block_predecessor(graph, block, i);

			if (walk->leads_out[edge->from] || proves_intact(walk, edge))
				continue;
			if (may_never_run(audit, walk, edge)) {
				audit_skip(audit, edge_source(graph, edge),
					   "call that skips the canary's test may never return");
			} else if (is_guess_into_epilogue(walk, edge)) {
				audit_skip(audit, edge_source(graph, edge),
					   "guessed jump skips the canary's test");
			} else {
				walk->leads_out[edge->from] = true;
				walk->queue[count++] = edge->from;
			}
		}
	}
}

static void report_exit(struct function_audit *audit, const struct exit_walk *walk, const struct insn *exit,
			const struct insn *turn)
{
	struct frame_value sp = frame_before(walk->frames, exit)->registers[audit->machine->stack_pointer];

	/* Most likely the graph runs into another function here, through a path that is never taken. */
	if (sp.base != FRAME_CFA || sp.offset != -audit->machine->call_push_size) {
		audit_skip(audit, exit,
			   frame_value_is_stack(sp) ? "exit with an unbalanced stack"
						    : "stack pointer of unknown origin");
		return;
	}
	audit_report(audit, &rule_unchecked_exit, exit->address);
	audit_add_witness(audit->log, walk->canary->store->address, "the canary is stored here");
	if (turn)
		audit_add_witness(audit->log, turn->address, "%s",
				  insn_is_call(turn) ? "this call is given a local after the comparison"
						     : "this branch can avoid the comparison");
}

/* Follows the marked blocks from the store, and reports the exits among them. */
static void report_exits(struct function_audit *audit, const struct exit_walk *walk, uint32_t first,
			 const struct insn *late_call)
{
	const struct graph *graph = audit->graph;
	/* By block: the last branch on the way whose other side is safe. */
	const struct insn **turns = arena_new(audit->scratch, const struct insn *, graph->block_count);
	bool *visited = arena_new(audit->scratch, bool, graph->block_count);
	uint32_t count = 1;

	walk->queue[0] = first;
	visited[first] = true;
	for (uint32_t next = 0; next < count; next++) {
		const struct block *block = &graph->blocks[walk->queue[next]];
		const struct insn *turn = turns[walk->queue[next]];
		uint32_t first_new = count;

		if (leaves_untested(walk, block))
			report_exit(audit, walk, block_last(graph, block), late_call ? late_call : turn);
		for (uint32_t i = 0; i < block->successor_count; i++) {
			const struct edge *edge = block_successor(graph, block, i);

			if (!walk->leads_out[edge->to] || proves_intact(walk, edge)) {
				turn = block_last(graph, block);
			} else if (!visited[edge->to]) {
				visited[edge->to] = true;
				walk->queue[count++] = edge->to;
			}
		}
		for (uint32_t i = first_new; i < count; i++)
			turns[walk->queue[i]] = turn;
	}
}

static struct exit_walk start_walk(struct function_audit *audit, const struct frame_analysis *frames,
				   const struct canary *canary)
{
	struct exit_walk walk = {
		.object = audit->object,
		.frames = frames,
		.canary = canary,
		.queue = arena_allocate(audit->scratch, audit->graph->block_count, sizeof(uint32_t)),
		.leads_out = arena_new(audit->scratch, bool, audit->graph->block_count),
	};

	mark_exit_paths(audit, &walk);
	return walk;
}

/* A call in the block that may be given the address of a local below the canary, or NULL. */
static const struct insn *find_call_with_buffer(const struct function_audit *audit,
						const struct exit_walk *walk, const struct block *block)
{
	struct frame_value canary = walk->canary->address;

	for (const struct insn *insn = block_first(audit->graph, block);
	     block->has_call && insn <= block_last(audit->graph, block); insn++) {
		const struct frame *frame = frame_before(walk->frames, insn);

		regset_for_each (reg, insn_is_call(insn) ? frame->known & audit->machine->arguments : 0) {
			struct frame_value value = frame->registers[reg];

			if (frame_value_is_stack(value) &&
			    (value.base != canary.base || value.offset < canary.offset))
				return insn;
		}
	}
	return NULL;
}

static bool can_abort(const struct graph *graph, const struct block *block)
{
	for (uint32_t i = 0; i < block->successor_count; i++)
		if (graph->blocks[block_successor(graph, block, i)->to].exit == BLOCK_DIES)
			return true;
	return false;
}

/* A comparison says nothing about what overflows after it. */
static void check_late_calls(struct function_audit *audit, const struct exit_walk *walk)
{
	const struct graph *graph = audit->graph;

	for (const struct edge *edge = graph->successors; edge < graph->successors + graph->edge_count;
	     edge++) {
		const struct insn *call =
			walk->leads_out[edge->to]
				? find_call_with_buffer(audit, walk, &graph->blocks[edge->to])
				: NULL;

		if (call && proves_intact(walk, edge) && can_abort(graph, &graph->blocks[edge->from])) {
			report_exits(audit, walk, edge->to, call);
			return;
		}
	}
}

static void check_exits(struct function_audit *audit, const struct frame_analysis *frames,
			const struct canary *canary)
{
	struct exit_walk walk = start_walk(audit, frames, canary);

	if (walk.leads_out[store_block(audit->graph, canary)])
		report_exits(audit, &walk, store_block(audit->graph, canary), NULL);
	else
		check_late_calls(audit, &walk);
}

/* The first instruction that runs after a variable allocation, or NULL. */
static const struct insn *find_after_allocation(const struct function_audit *audit,
						const struct frame_analysis *frames)
{
	const struct graph *graph = audit->graph;

	for (uint32_t rank = 0; rank < graph->block_count; rank++) {
		const struct block *block = &graph->blocks[graph->order[rank]];

		for (const struct insn *insn = block_first(graph, block); insn <= block_last(graph, block);
		     insn++) {
			if (frame_before(frames, insn)->registers[audit->machine->stack_pointer].base ==
			    FRAME_MOVED)
				return insn;
		}
	}
	return NULL;
}

/* With the shortest vectors; longer ones keep the order of a frame's parts. */
static int64_t frame_position(struct frame_value address)
{
	return (int64_t)address.offset + address.scaled;
}

static void check_layout(struct function_audit *audit, const struct frame_analysis *frames,
			 const struct canary *canary)
{
	const struct insn *after = frames->is_fixed ? NULL : find_after_allocation(audit, frames);

	if (!after || canary->address.base != FRAME_CFA)
		return;

	const struct frame *frame = frame_before(frames, after);

	for (const struct frame_slot *slot = frame->slots; slot < frame->slots + frame->slot_count; slot++) {
		int64_t distance = frame_position(canary->address) - frame_position(slot->address);

		if (slot->value.base == FRAME_RETURN_ADDRESS && slot->address.base == FRAME_CFA &&
		    distance > 0) {
			audit_report(audit, &rule_exposed_return_address,
				     search_previous(audit->graph, after)->address);
			audit_add_witness(audit->log, canary->store->address,
					  "the canary is stored here, %lld bytes above the return address",
					  (long long)distance);
			return;
		}
	}
}

/* A canary guards the return address, so a function that never returns has no use for one. */
static void check_need(struct function_audit *audit, const struct frame_analysis *frames)
{
	const struct insn *escape = audit->graph->leaving_count ? escapes_find(frames) : NULL;

	if (!escape)
		return;
	audit_observe(audit, SAW_NEED);
	/* Go checks the bounds of each access instead, and has no canaries at all. */
	if (audit->function->is_go)
		return;
	audit->log->canaries.lacking++;
	audit_report(audit, &rule_unprotected_function, audit->function->address);
	audit_add_witness(audit->log, escape->address, "%s",
			  insn_is_call(escape) ? "this call is given a local"
					       : "a local's address is stored or written through here");
}

static struct outcome check_function(struct function_audit *audit)
{
	const struct frame_analysis *frames = audit_frames(audit);
	struct canary canary;

	audit_observe(audit, !frames || audit->function->incomplete ? SAW_NEED : 0);
	if (!frames)
		return TOO_COMPLEX;
	if (!canary_find(audit->object, frames, &canary)) {
		if (canary_find_suspect(audit->object, frames, &canary) &&
		    start_walk(audit, frames, &canary).leads_out[store_block(audit->graph, &canary)])
			audit_remember(audit, MEMO_UNTESTED_COPY, canary.guard, canary.store->address);
		if (audit_is_required(audit->audit, audit->check))
			check_need(audit, frames);
		return JUDGED;
	}
	audit_observe(audit, SAW_CANARY);
	audit->log->canaries.present += audit_is_required(audit->audit, audit->check);
	if (canary.guard)
		audit_remember(audit, MEMO_GUARD, canary.guard, canary.store->address);
	check_exits(audit, frames, &canary);
	check_layout(audit, frames, &canary);
	return JUDGED;
}

static struct outcome check_file(struct audit *audit)
{
	vector_for_each (memo, &audit->log.memos)
		if (memo->check == audit->check && memo->kind == MEMO_UNTESTED_COPY &&
		    audit_recalls(audit, MEMO_GUARD, memo->key))
			audit_skip_in_file(audit, memo->address,
					   "copies the stack guard, and no comparison was found");
	return JUDGED;
}

static bool is_used(const struct audit *audit)
{
	uint32_t seen = audit_observed(audit);

	return (seen & SAW_CANARY) || (audit_is_required(audit, audit->check) && !(seen & SAW_NEED) &&
				       audit->exploration.holes.count == 0);
}

static const char *describe_absence(struct audit *audit, size_t site_count)
{
	(void)audit;
	(void)site_count;
	return rule_protector_absent.summary;
}

const struct check check_stack_protector = {
	.name = "stack-protector",
	.summary = "stack canaries are compared on every exit, and guard the return address",
	.rules = (const struct rule *const[]){&rule_exposed_return_address, &rule_unchecked_exit,
					      &rule_unprotected_function, &rule_protector_absent, NULL},
	.passes_at_a_glance = audit_is_frameless,
	.check_function = check_function,
	.check_file = check_file,
	.absent_rule = &rule_protector_absent,
	.is_used = is_used,
	.describe_absence = describe_absence,
};

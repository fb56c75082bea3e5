#include "checks/unwind/clone.h"

#include "checks/unwind/judge.h"
#include "checks/unwind/rules.h"
#include "discover/callees.h"

enum {
	FARTHEST_CHILD = 3 /* blocks from the system call: tests for failure may come first */
};

static bool makes_clone(const struct function_audit *audit, const struct block *block)
{
	const struct machine *machine = audit->machine;
	const struct insn *first = block_first(audit->graph, block);

	for (const struct insn *insn = first; insn <= block_last(audit->graph, block); insn++) {
		int64_t number = insn->op == OP_SYSTEM_CALL ? system_call_number(machine, first, insn) : -1;

		if (number == machine->clone_calls[0] || number == machine->clone_calls[1])
			return true;
	}
	return false;
}

/* The child of a fork keeps its stack and goes on. That of a thread calls a pointer, and then exits. */
static const struct insn *find_thread_call(const struct function_audit *audit, const struct block *block)
{
	const struct graph *graph = audit->graph;

	if (block->exit != BLOCK_DIES && !unwind_block_ends_thread(audit->machine, graph, block))
		return NULL;
	for (const struct insn *insn = block_first(graph, block); insn <= block_last(graph, block); insn++)
		if (insn->flow == FLOW_INDIRECT_CALL)
			return insn;
	return NULL;
}

static void check_children(struct function_audit *audit, struct row_finder *finder, const struct block *block,
			   unsigned depth)
{
	const struct graph *graph = audit->graph;

	for (uint32_t i = 0; block_last(graph, block)->flow == FLOW_BRANCH && i < block->successor_count;
	     i++) {
		const struct edge *edge = block_successor(graph, block, i);
		const struct insn *call = find_thread_call(audit, &graph->blocks[edge->to]);

		if (call && row_finder_seek(finder, call->address) && unwind_has_caller(&finder->rows)) {
			audit_report(audit, &rule_unwind_wrong_saved_register, call->address);
			audit_describe(audit->log,
				       "the table gives a return address, but a new thread has none");
			audit_add_witness(audit->log, edge_source(graph, edge)->address,
					  "the child of clone() goes its own way here");
		} else if (depth < FARTHEST_CHILD) {
			check_children(audit, finder, &graph->blocks[edge->to], depth + 1);
		}
	}
}

void unwind_check_clones(struct function_audit *audit, struct row_finder *finder)
{
	const struct graph *graph = audit->graph;

	if (!(graph->ops & OP_BIT(OP_SYSTEM_CALL)))
		return;
	for (const struct block *block = graph->blocks; block < graph->blocks + graph->block_count; block++)
		if ((block->ops & OP_BIT(OP_SYSTEM_CALL)) && makes_clone(audit, block))
			check_children(audit, finder, block, 1);
}

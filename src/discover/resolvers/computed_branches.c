/*
 * Finds where an indirect call, or a jump out of the function, goes when its target is computed:
 *
 *	movabs $f@PLTOFF,%rax		ldrsw x10, [x9, x0, lsl #2]
 *	add %rbx,%rax			add x16, x9, x10
 *	call *%rax			br x16
 *
 * See tests/checks/test_known_cases.py.
 */
#include "discover/resolvers/resolvers.h"
#include "discover/resolvers/table_idioms.h"

enum {
	MOST_FUNCTIONS_IN_TABLE = 4096
};

static void read_function_table(struct tracer *tracer, struct values *values, const struct insn *branch)
{
	const struct insn *sum = values_only_definition(values, branch, branch->target_reg);
	struct jump_table table;
	uint64_t target;

	/* A table of pointers shows in the relocations. */
	if (!sum || !jump_table_match(&table, values, branch, sum) || table.holds_pointers)
		return;
	for (uint64_t i = 0;
	     i < MIN(table.bound.count, MOST_FUNCTIONS_IN_TABLE) && tracer->computed.count < MOST_PAIRS &&
	     jump_table_target(&table, tracer->object, i, &target) &&
	     address_set_has(&tracer->program->entries, target);
	     i++)
		vector_push(&tracer->computed, (struct computed_branch){branch->address, target, false});
}

static void read_sum(struct tracer *tracer, struct values *values, const struct insn *sum)
{
	uint64_t left;
	uint64_t right;

	if (!sum->shift && values_constant(values, sum, sum->src, &left) &&
	    values_constant(values, sum, sum->src2, &right) &&
	    address_set_has(&tracer->program->entries, left + right))
		vector_push(&tracer->computed, (struct computed_branch){sum->address, left + right, false});
}

bool find_computed_branches(struct tracer *tracer)
{
	struct values values = {.object = tracer->object};
	bool knows_callee = false;

	if (!tracer->open.has_computed_branch && !tracer->open.counts_from_got)
		return false;

	const struct graph *graph = store_graph(&tracer->store);

	search_init(&values.search, graph, &tracer->store.graph_arena);
	for (const struct insn *insn = graph->insns; insn < graph->insns + graph->insn_count; insn++) {
		bool is_call = insn->flow == FLOW_INDIRECT_CALL;
		uint64_t target;

		if (tracer->open.counts_from_got && insn->op == OP_ADD && insn->src2 < REG_GENERAL_COUNT)
			read_sum(tracer, &values, insn);
		if (insn->target_reg >= REG_GENERAL_COUNT ||
		    !(is_call ||
		      (insn->flow == FLOW_INDIRECT_JUMP && !graph_block_of(graph, insn)->successor_count)))
			continue;
		tracer->computes_callees |=
			callee_is_computed(block_first(graph, graph_block_of(graph, insn)), insn);
		if (!values_proven_constant(&values, insn, insn->target_reg, &target)) {
			read_function_table(tracer, &values, insn);
		} else if (code_at(tracer->program->code, target).size ||
			   object_import_at(tracer->object, target)) {
			vector_push(&tracer->computed, (struct computed_branch){insn->address, target, true});
			knows_callee |= is_call;
		}
	}
	sorted_sort(SORTED(&tracer->computed));
	tracer->function.computed = tracer->computed.items;
	tracer->function.computed_count = tracer->computed.count;
	return knows_callee;
}

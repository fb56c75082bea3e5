#include "discover/explorer.h"

#include "discover/build.h"

const struct function *explorer_build(struct explorer *explorer, unsigned worker, uint64_t address,
				      bool is_guessed)
{
	struct explorer_worker *own = &explorer->workers[worker];

	if (explorer->work_left < 0)
		return NULL;
	if (!own->tracer)
		own->tracer = tracer_create(explorer->program);

	const struct function *function = function_build(own->tracer, address, is_guessed);

	if (function)
		explorer->work_left -= tracer_work(own->tracer);
	return function;
}

static void add_reference(void *context, const struct reference *reference)
{
	struct explorer_worker *worker = context;

	vector_push(&worker->references, *reference);
}

static void record_jump_tables(struct explorer *explorer, struct explorer_worker *worker,
			       const struct function *function)
{
	const struct graph *graph = function_graph(function);

	for (const struct edge *edge = graph->successors; edge < graph->successors + graph->edge_count;
	     edge++)
		if (edge->kind > EDGE_TAKEN)
			address_set_add(&explorer->result->jump_targets, edge_target(graph, edge)->address);
	vector_for_each (jump, &function->table_jumps)
		if (code_area_at(explorer->program->code, jump->table))
			vector_push(&worker->references,
				    (struct reference){jump->table, graph->insns[jump->insn].address,
						       REFERENCE_DATA,
						       jump->bounded ? (uint32_t)jump->size : 0, false});
}

void explorer_accept(struct explorer *explorer, unsigned worker, const struct function *function,
		     struct address_range own)
{
	const struct program *program = explorer->program;
	struct explorer_worker *found = &explorer->workers[worker];

	explorer->visit(explorer->context, worker, function);
	vector_push(&found->functions, function->address);
	vector_for_each (run, &function->runs) {
		address_set_add_range(
			&explorer->result->covered,
			(struct address_range){MAX(run->start, own.start), MIN(run->end, own.end)});
		if (run->start < own.start || run->end > own.end)
			vector_push(&found->covered, *run);
	}
	vector_for_each (lead, &function->leads) {
		address_set_add(lead->evidence == EVIDENCE_CALLED ? &program->called : &program->jumped_to,
				lead->address);
		if (!address_set_has(&program->entries, lead->address))
			vector_push(&found->callees, lead->address);
	}
	references_find(function, explorer->all_references, add_reference, found);
	if (function->has_indirect_edges || function->table_jumps.count)
		record_jump_tables(explorer, found, function);
}

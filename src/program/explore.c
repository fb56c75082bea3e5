/*
 * Exploration goes in rounds. Within a round the threads share nothing that changes what they find,
 * and between rounds their results are sorted, so the outcome is the same for any number of them.
 */
#include "program/explorer.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "program/builder.h"

enum {
	FUNCTIONS_PER_BATCH = 32,
	GAPS_PER_BATCH = 8,
	MOST_SWEEPS = 3,
	/* What functions share is handled once for each of them, but only so often on average. */
	WORK_PER_BYTE = 4,
	SPARE_WORK = 1 << 22,
	UNWIND_BYTES_PER_WORK = 4,
	/* Enough for one function at its limit on edges to be left incomplete, and not the whole file. */
	EDGES_PER_WORK = 4,
	INDIRECT_WORK_PER_WORK = 16,
};

static const struct address_range everywhere = {0, UINT64_MAX};

/* Roughly what it costs to build and check the function, in instructions. */
static int64_t work_of(const struct function_builder *builder)
{
	size_t work =
		builder->insns.count + builder->links.count / EDGES_PER_WORK + builder->unwind.sites.count;

	/* The unwind check reads the function's own rows, whether or not the builder did. */
	if (builder->function.fde)
		work += builder->function.fde->instructions_size / UNWIND_BYTES_PER_WORK;
	vector_for_each (viewed, &builder->unwind.viewed)
		work += viewed->fde->instructions_size / UNWIND_BYTES_PER_WORK;
	return (int64_t)work + builder->work_done / INDIRECT_WORK_PER_WORK;
}

const struct function *explorer_build(struct explorer *explorer, unsigned worker, uint64_t address,
				      unsigned flags)
{
	struct explorer_worker *own = &explorer->workers[worker];

	if (explorer->work_left < 0)
		return NULL;
	if (!own->builder)
		own->builder = function_builder_create(explorer->program);

	const struct function *function = function_build(own->builder, address, flags);

	if (function)
		explorer->work_left -= work_of(own->builder);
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

	for (uint32_t i = 0; i < graph->edge_count; i++) {
		const struct edge *edge = &graph->successors[i];

		if (edge->kind > EDGE_TAKEN)
			address_set_add(&explorer->result->jump_targets,
					block_first(graph, &graph->blocks[edge->to])->address);
	}
	for (size_t i = 0; i < function->table_jump_count; i++) {
		const struct table_jump *jump = &function->table_jumps[i];

		if (code_area_at(&explorer->program->code, jump->table))
			vector_push(&worker->references,
				    (struct reference){jump->table, graph->insns[jump->insn].address,
						       REFERENCE_DATA,
						       jump->bounded ? (uint32_t)jump->size : 0});
	}
}

void explorer_accept(struct explorer *explorer, unsigned worker, const struct function *function,
		     struct address_range own)
{
	struct explorer_worker *found = &explorer->workers[worker];
	struct arena *scratch = function_builder_arena(found->builder);
	const char *incomplete = explorer->visit(explorer->context, worker, function, scratch);

	if (function->incomplete)
		incomplete = function->incomplete;
	vector_push(&found->functions, function->address);
	found->has_holes |= function->incomplete != NULL;
	found->incomplete_functions += incomplete != NULL;
	for (size_t i = 0; i < function->run_count; i++) {
		struct address_range run = function->runs[i];

		address_set_add_range(
			&explorer->result->covered,
			(struct address_range){MAX(run.start, own.start), MIN(run.end, own.end)});
		if (run.start < own.start || run.end > own.end)
			vector_push(&found->covered, run);
		if (incomplete)
			vector_push(&found->incomplete, (struct unexplored){run.start, run.end, incomplete});
	}
	for (size_t i = 0; i < function->new_callee_count; i++) {
		vector_push(&found->callees, function->new_callees[i]);
		address_set_add(&explorer->program->listed_callees, function->new_callees[i]);
	}
	if (explorer->all_references ? function->may_refer_to_code : function->may_refer_past_entries)
		references_find(explorer->program, function_graph(function), scratch, add_reference, found);
	if (function->has_indirect_edges || function->table_jump_count)
		record_jump_tables(explorer, found, function);
}

static void build_listed_function(void *context, unsigned worker, size_t index)
{
	struct explorer *explorer = context;
	const struct function *function = explorer_build(explorer, worker, explorer->round.items[index], 0);

	if (function)
		explorer_accept(explorer, worker, function, everywhere);
}

static void collect_findings(struct explorer *explorer, struct explorer_worker *worker)
{
	struct exploration *result = explorer->result;

	vector_for_each (address, &worker->functions) {
		vector_push(&result->functions, *address);
		address_set_add(&explorer->program->entries, *address);
	}
	vector_for_each (reference, &worker->references)
		vector_push(&result->references, *reference);
	vector_for_each (range, &worker->incomplete)
		vector_push(&result->unexplored, *range);
	vector_for_each (range, &worker->covered)
		address_set_add_range(&result->covered, *range);
	result->incomplete_functions += worker->incomplete_functions;
	result->has_holes |= worker->has_holes;
	worker->functions.count = 0;
	worker->references.count = 0;
	worker->incomplete.count = 0;
	worker->covered.count = 0;
	worker->incomplete_functions = 0;
}

static void add_to_round(struct explorer *explorer, uint64_t address)
{
	const struct program *program = explorer->program;

	if (address_set_has(&program->entries, address) || code_at(&program->code, address).size == 0)
		return;
	address_set_add(&program->entries, address);
	vector_push(&explorer->round, address);
}

/* Takes in what the threads found, and makes their new callees the next round. */
static void end_round(struct explorer *explorer)
{
	explorer->round.count = 0;
	for (unsigned i = 0; i < explorer->threads; i++)
		collect_findings(explorer, &explorer->workers[i]);
	for (unsigned i = 0; i < explorer->threads; i++) {
		vector_for_each (callee, &explorer->workers[i].callees)
			add_to_round(explorer, *callee);
		explorer->workers[i].callees.count = 0;
	}
	sorted_sort(SORTED(&explorer->round));
}

static void follow_calls(struct explorer *explorer)
{
	while (explorer->round.count) {
		parallel_for(explorer->threads, explorer->round.count, FUNCTIONS_PER_BATCH,
			     build_listed_function, explorer);
		end_round(explorer);
	}
}

static int compare_references(const void *left_item, const void *right_item)
{
	const struct reference *left = left_item;
	const struct reference *right = right_item;

	if (left->target != right->target)
		return compare_u64(left->target, right->target);
	if (left->kind != right->kind)
		return compare_u64(left->kind, right->kind);
	return left->source != right->source ? compare_u64(left->source, right->source)
					     : compare_u64(left->size, right->size);
}

static void sweep_gaps(struct explorer *explorer)
{
	struct exploration *result = explorer->result;
	size_t sorted_references = 0;

	vector_for_each (area, &explorer->program->code.areas)
		vector_push(&explorer->gaps, (struct address_range){area->address, code_area_end(area)});
	for (unsigned sweep = 0;; sweep++) {
		size_t functions_before = result->functions.count;

		if (result->references.count != sorted_references)
			vector_sort(&result->references, compare_references);
		sorted_references = result->references.count;
		sweep_update_gaps(explorer);
		if (sweep == MOST_SWEEPS)
			return;
		parallel_for(explorer->threads, explorer->gaps.count, GAPS_PER_BATCH, sweep_gap, explorer);
		end_round(explorer);
		follow_calls(explorer);
		if (result->functions.count == functions_before)
			return;
	}
}

static void run_rounds(void *context)
{
	struct explorer *explorer = context;
	struct exploration *result = explorer->result;

	address_set_init(&result->covered, &explorer->program->code);
	address_set_init(&result->jump_targets, &explorer->program->code);
	vector_for_each (start, &explorer->program->starts)
		if (!(start->flags & START_FRAGMENT))
			vector_push(&explorer->round, start->address);
	follow_calls(explorer);
	sweep_gaps(explorer);
	sorted_sort(SORTED(&result->functions));
	result->abandoned = explorer->work_left < 0;
	coverage_settle(explorer);
}

static void explorer_deinit(struct explorer *explorer)
{
	for (unsigned i = 0; i < explorer->threads; i++) {
		struct explorer_worker *worker = &explorer->workers[i];

		function_builder_destroy(worker->builder);
		vector_deinit(&worker->functions);
		vector_deinit(&worker->callees);
		vector_deinit(&worker->references);
		vector_deinit(&worker->incomplete);
		vector_deinit(&worker->covered);
	}
	memory_free(explorer->workers);
	vector_deinit(&explorer->round);
	vector_deinit(&explorer->gaps);
}

int64_t exploration_work_limit(const struct program *program)
{
	size_t code_bytes = program->code.position_count << program->code.alignment_shift;

	return SPARE_WORK + WORK_PER_BYTE * (int64_t)code_bytes;
}

void explore(struct exploration *exploration, const struct program *program, unsigned threads,
	     bool all_references, function_visitor *visit, void *context)
{
	*exploration = (struct exploration){0};

	struct explorer explorer = {
		.result = exploration,
		.program = program,
		.all_references = all_references,
		.visit = visit,
		.context = context,
		.threads = MAX(threads, 1),
		.workers = memory_zeroed(MAX(threads, 1), sizeof(struct explorer_worker)),
		.work_left = exploration_work_limit(program),
	};

	run_rounds(&explorer);
	explorer_deinit(&explorer);
}

void exploration_deinit(struct exploration *exploration)
{
	vector_deinit(&exploration->functions);
	vector_deinit(&exploration->references);
	vector_deinit(&exploration->unexplored);
	address_set_deinit(&exploration->covered);
	address_set_deinit(&exploration->jump_targets);
}

uint64_t exploration_function_at(const struct exploration *exploration, uint64_t address)
{
	const uint64_t *function = sorted_floor(SORTED(&exploration->functions), address);

	return function && address_set_has(&exploration->covered, address) ? *function : 0;
}

#include "flow/solver.h"

#include "base/util.h"

enum {
	STEPS_PER_ITEM = 64, /* for each instruction and edge */
	SPARE_STEPS = 100000,
	MOST_STATE_BYTES = 256 << 20,
};

struct solver {
	struct solution *solution;
	bool *pending;        /* by position in the order of iteration */
	uint8_t *loop_rounds; /* by block */
	void *edge_state;
	uint32_t first_pending; /* among the positions that this pass has left behind */
	int64_t steps_left;
};

static void *state_of(const struct solution *solution, uint32_t block)
{
	return solution->states + block * solution->domain->state_size;
}

/* The busiest domain's state is one pointer, which is not worth a call. */
static void copy_state(const struct domain *domain, void *to, const void *from)
{
	if (domain->state_size == sizeof(void *))
		memcpy(to, from, sizeof(void *));
	else
		memcpy(to, from, domain->state_size);
}

/* Turns a rank into a position in the order of iteration, and back. */
static uint32_t mirror(const struct solution *solution, uint32_t rank)
{
	return solution->domain->backward ? solution->graph->block_count - 1 - rank : rank;
}

static void run_block(const struct solution *solution, const struct block *block, solution_visitor *visit,
		      void *context)
{
	const struct domain *domain = solution->domain;
	const struct graph *graph = solution->graph;
	const struct insn *insns = block_first(graph, block);
	void *state = solution->scratch;

	copy_state(domain, state, state_of(solution, (uint32_t)(block - graph->blocks)));
	if (domain->step_block && !visit) {
		domain->step_block(solution->context, state, block);
		return;
	}
	for (uint32_t i = 0; i < block->count; i++) {
		const struct insn *insn = &insns[domain->backward ? block->count - 1 - i : i];

		if (visit)
			visit(context, state, insn);
		domain->step(solution->context, state, insn);
	}
}

static bool merge(struct solver *solver, uint32_t block, const void *state, bool closes_loop)
{
	struct solution *solution = solver->solution;
	const struct domain *domain = solution->domain;

	if (!solution->reached[block]) {
		solution->reached[block] = true;
		copy_state(domain, state_of(solution, block), state);
		return true;
	}

	unsigned rounds = closes_loop ? MIN(solver->loop_rounds[block] + 1, UINT8_MAX) : 0;

	if (!domain->join(solution->context, state_of(solution, block), state, rounds))
		return false;
	if (closes_loop)
		solver->loop_rounds[block] = (uint8_t)rounds;
	return true;
}

static void cross_edge(struct solver *solver, const struct edge *edge)
{
	const struct solution *solution = solver->solution;
	const struct domain *domain = solution->domain;
	uint32_t block = domain->backward ? edge->from : edge->to;
	uint32_t position = mirror(solution, solution->graph->rank[block]);
	bool closes_loop = edge_closes_loop(solution->graph, edge);
	void *state = solution->scratch;

	if (domain->refine) {
		state = memcpy(solver->edge_state, state, domain->state_size);
		if (!domain->refine(solution->context, state, edge))
			return;
	}
	if (!merge(solver, block, state, closes_loop))
		return;
	solver->pending[position] = true;
	if (closes_loop)
		solver->first_pending = MIN(solver->first_pending, position);
}

static void process(struct solver *solver, uint32_t position)
{
	const struct solution *solution = solver->solution;
	const struct graph *graph = solution->graph;
	const struct block *block = &graph->blocks[graph->order[mirror(solution, position)]];
	bool backward = solution->domain->backward;
	uint32_t edge_count = backward ? block->predecessor_count : block->successor_count;

	solver->pending[position] = false;
	solver->steps_left -= block->count + edge_count;
	run_block(solution, block, NULL, NULL);
	for (uint32_t i = 0; i < edge_count; i++)
		cross_edge(solver,
			   backward ? block_predecessor(graph, block, i) : block_successor(graph, block, i));
}

static bool iterate(struct solver *solver)
{
	uint32_t count = solver->solution->graph->block_count;

	while (solver->first_pending < count) {
		uint32_t position = solver->first_pending;

		solver->first_pending = count;
		solver->steps_left -= (count - position) / 8;
		for (; position < count; position++)
			if (solver->pending[position])
				process(solver, position);
		if (solver->steps_left < 0)
			return false;
	}
	return true;
}

bool solve(struct solution *solution, const struct graph *graph, const struct domain *domain, void *context,
	   struct arena *arena)
{
	if (graph->block_count * domain->state_size > MOST_STATE_BYTES)
		return false;
	*solution = (struct solution){
		.graph = graph,
		.domain = domain,
		.context = context,
		.states = arena_allocate(arena, graph->block_count, domain->state_size),
		.reached = arena_new(arena, bool, graph->block_count),
		.scratch = arena_allocate(arena, 1, domain->state_size),
	};

	struct solver solver = {
		.solution = solution,
		.pending = arena_new(arena, bool, graph->block_count),
		.loop_rounds = arena_new(arena, uint8_t, graph->block_count),
		.edge_state = arena_allocate(arena, 1, domain->state_size),
		.steps_left = SPARE_STEPS + STEPS_PER_ITEM * ((int64_t)graph->insn_count + graph->edge_count),
	};
	uint32_t start_count = domain->backward ? graph->block_count : 1;

	for (uint32_t block = 0; block < start_count; block++) {
		domain->start(context, state_of(solution, block), &graph->blocks[block]);
		solution->reached[block] = true;
		solver.pending[mirror(solution, graph->rank[block])] = true;
	}
	return iterate(&solver);
}

const void *solution_state(const struct solution *solution, const struct block *block)
{
	uint32_t index = (uint32_t)(block - solution->graph->blocks);

	return solution->reached[index] ? state_of(solution, index) : NULL;
}

void solution_replay_block(const struct solution *solution, const struct block *block,
			   solution_visitor *visit, void *context)
{
	if (solution_state(solution, block))
		run_block(solution, block, visit, context);
}

void solution_replay(const struct solution *solution, solution_visitor *visit, void *context)
{
	const struct graph *graph = solution->graph;

	for (uint32_t rank = 0; rank < graph->block_count; rank++)
		solution_replay_block(solution, &graph->blocks[graph->order[rank]], visit, context);
}

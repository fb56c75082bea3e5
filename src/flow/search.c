#include "flow/search.h"

enum {
	STEPS_PER_ITEM = 64,
	SPARE_STEPS = 100000
};

struct walk {
	struct search *search;
	struct search_results *results;
	regset reg;
	bool calls_count;
	uint32_t queued;
};

static int64_t budget_for(const struct graph *graph)
{
	return SPARE_STEPS + STEPS_PER_ITEM * ((int64_t)graph->insn_count + graph->edge_count);
}

void search_init(struct search *search, const struct graph *graph, struct arena *arena)
{
	*search = (struct search){
		.graph = graph,
		.visited = arena_new(arena, uint32_t, graph->block_count),
		.queue = arena_allocate(arena, graph->block_count, sizeof(uint32_t)),
		.steps_left = budget_for(graph),
	};
}

int64_t search_steps_taken(const struct search *search)
{
	return budget_for(search->graph) - search->steps_left;
}

static struct walk start_walk(struct search *search, unsigned reg, regset call_regs,
			      struct search_results *results)
{
	results->count = 0;
	results->at_boundary = false;
	results->incomplete = false;
	search->number++;
	return (struct walk){search, results, regset_of(reg), regset_has(call_regs, reg), 0};
}

static bool may_go_on(struct walk *walk, uint32_t steps)
{
	walk->search->steps_left -= steps;
	if (walk->search->steps_left < 0)
		walk->results->incomplete = true;
	return !walk->results->incomplete;
}

static void add_result(struct walk *walk, const struct insn *insn)
{
	struct search_results *results = walk->results;

	if (results->count == MOST_SEARCH_RESULTS)
		results->incomplete = true;
	else
		results->insns[results->count++] = insn;
}

static void enqueue(struct walk *walk, uint32_t block)
{
	struct search *search = walk->search;

	if (search->visited[block] != search->number)
		search->queue[walk->queued++] = block;
	search->visited[block] = search->number;
}

/* Looks at the first `count` instructions of the block, last first. */
static void scan_backward(struct walk *walk, const struct block *block, uint32_t count)
{
	const struct graph *graph = walk->search->graph;
	bool may_define = (block->writes & walk->reg) || (block->has_call && walk->calls_count);

	for (uint32_t i = may_define ? count : 0; i-- > 0 && may_go_on(walk, 1);) {
		const struct insn *insn = block_first(graph, block) + i;

		if ((insn->writes & walk->reg) || (walk->calls_count && insn_is_call(insn))) {
			add_result(walk, insn);
			return;
		}
	}
	walk->results->at_boundary |= block == graph->blocks;
	for (uint32_t i = 0; i < block->predecessor_count && may_go_on(walk, 1); i++)
		enqueue(walk, block_predecessor(graph, block, i)->from);
}

void search_definitions(struct search *search, const struct insn *use, unsigned reg, regset call_writes,
			struct search_results *results)
{
	const struct graph *graph = search->graph;
	const struct block *block = graph_block_of(graph, use);
	struct walk walk = start_walk(search, reg, call_writes, results);

	scan_backward(&walk, block, (uint32_t)(use - block_first(graph, block)));
	for (uint32_t next = 0; next < walk.queued && !results->incomplete; next++) {
		block = &graph->blocks[search->queue[next]];
		scan_backward(&walk, block, block->count);
	}
}

static void scan_forward(struct walk *walk, const struct block *block, uint32_t first)
{
	const struct graph *graph = walk->search->graph;

	for (uint32_t i = first; i < block->count && may_go_on(walk, 1); i++) {
		const struct insn *insn = block_first(graph, block) + i;
		bool is_using_call = walk->calls_count && insn_is_call(insn);

		if ((insn->reads & walk->reg) || is_using_call)
			add_result(walk, insn);
		if ((insn->writes & walk->reg) || is_using_call)
			return;
	}
	walk->results->at_boundary |= exit_leaves(block->exit);
	for (uint32_t i = 0; i < block->successor_count && may_go_on(walk, 1); i++)
		enqueue(walk, block_successor(graph, block, i)->to);
}

void search_uses(struct search *search, const struct insn *definition, unsigned reg, regset call_uses,
		 struct search_results *results)
{
	const struct graph *graph = search->graph;
	const struct block *block = graph_block_of(graph, definition);
	struct walk walk = start_walk(search, reg, call_uses, results);

	scan_forward(&walk, block, (uint32_t)(definition - block_first(graph, block)) + 1);
	for (uint32_t next = 0; next < walk.queued && !results->incomplete; next++)
		scan_forward(&walk, &graph->blocks[search->queue[next]], 0);
}

const struct insn *search_previous(const struct graph *graph, const struct insn *insn)
{
	const struct block *block = graph_block_of(graph, insn);

	if (insn != block_first(graph, block))
		return insn - 1;
	/* An edge that does not close a loop leads towards the entry, so repeated steps end there. */
	for (uint32_t i = 0; i < block->predecessor_count; i++) {
		const struct edge *edge = block_predecessor(graph, block, i);

		if (!edge_closes_loop(graph, edge))
			return block_last(graph, &graph->blocks[edge->from]);
	}
	return NULL;
}

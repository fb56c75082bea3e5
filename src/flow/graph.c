#include "flow/graph.h"

#include "base/util.h"

/* What is known about the end of an instruction. The low bits hold its exit. */
enum {
	EXIT_BITS = 0xf,
	HAS_LINK = 0x10,
	PRECEDES_TARGET = 0x20
};

static const uint8_t *mark_insns(const enum block_exit *exits, uint32_t insn_count, const struct link *links,
				 uint32_t link_count, struct arena *arena)
{
	uint8_t *marks = arena_copy(arena, exits, insn_count, 1);

	for (uint32_t i = 0; i < link_count; i++) {
		marks[links[i].from] |= HAS_LINK;
		if (links[i].to)
			marks[links[i].to - 1] |= PRECEDES_TARGET;
	}
	marks[insn_count - 1] |= HAS_LINK;
	return marks;
}

/* Takes instructions up to the first that is marked. */
static struct block cut_block(const struct insn *insns, const uint8_t *marks, uint32_t first, uint32_t number,
			      uint32_t *block_of)
{
	struct block block = {.first = first};
	uint32_t flows = 0;
	uint32_t next = first;

	do {
		block_of[next] = number;
		block.writes |= insns[next].writes;
		block.ops |= OP_BIT(insns[next].op);
		flows |= 1U << insns[next].flow;
	} while (!marks[next++]);
	block.count = next - first;
	block.exit = marks[next - 1] & EXIT_BITS;
	block.has_call = flows & (1U << FLOW_CALL | 1U << FLOW_INDIRECT_CALL);
	return block;
}

/* Also adds the edges that have no link: those into a block that starts in the middle of a run. */
static void cut_blocks(struct graph *graph, const uint8_t *marks, uint32_t *block_of, struct edge *edges)
{
	for (uint32_t first = 0; first < graph->insn_count;) {
		uint32_t number = graph->block_count++;

		graph->blocks[number] = cut_block(graph->insns, marks, first, number, block_of);
		graph->writes |= graph->blocks[number].writes;
		graph->ops |= graph->blocks[number].ops;
		first += graph->blocks[number].count;
		if (marks[first - 1] == PRECEDES_TARGET)
			edges[graph->edge_count++] =
				(struct edge){number, number + 1, EDGE_NEXT, EVIDENCE_INSTRUCTION};
	}
}

static void index_edges(struct graph *graph, const struct edge *edges, struct arena *arena)
{
	uint32_t successors = 0;
	uint32_t predecessors = 0;

	graph->successors = arena_allocate(arena, graph->edge_count, sizeof(struct edge));
	graph->predecessors = arena_allocate(arena, graph->edge_count, sizeof(struct edge));
	for (uint32_t i = 0; i < graph->edge_count; i++) {
		graph->blocks[edges[i].from].successor_count++;
		graph->blocks[edges[i].to].predecessor_count++;
	}
	/* Each list is filled from its end, which leaves `first_*` at its start. */
	for (uint32_t i = 0; i < graph->block_count; i++) {
		successors += graph->blocks[i].successor_count;
		predecessors += graph->blocks[i].predecessor_count;
		graph->blocks[i].first_successor = successors;
		graph->blocks[i].first_predecessor = predecessors;
	}
	for (uint32_t i = graph->edge_count; i-- > 0;) {
		graph->successors[--graph->blocks[edges[i].from].first_successor] = edges[i];
		graph->predecessors[--graph->blocks[edges[i].to].first_predecessor] = edges[i];
	}
}

static void order_blocks(struct graph *graph, struct arena *arena)
{
	struct visit {
		uint32_t block;
		uint32_t next_successor;
	} *path = arena_allocate(arena, graph->block_count, sizeof *path);
	bool *seen = arena_new(arena, bool, graph->block_count);
	uint32_t depth = 0;
	uint32_t position = graph->block_count;

	graph->order = arena_allocate(arena, graph->block_count, sizeof(uint32_t));
	graph->rank = arena_allocate(arena, graph->block_count, sizeof(uint32_t));
	path[depth++] = (struct visit){0, 0};
	seen[0] = true;
	while (depth) {
		struct visit *top = &path[depth - 1];
		const struct block *block = &graph->blocks[top->block];

		if (top->next_successor == block->successor_count) {
			graph->order[--position] = top->block;
			graph->rank[top->block] = position;
			depth--;
			continue;
		}

		uint32_t successor = block_successor(graph, block, top->next_successor++)->to;

		if (!seen[successor])
			path[depth++] = (struct visit){successor, 0};
		seen[successor] = true;
	}
}

void graph_list_exits(struct graph *graph)
{
	uint32_t count = 0;

	/* Each is written, and only those that leave are kept, which takes no branch. */
	for (uint32_t i = 0; i < graph->block_count; i++) {
		graph->leaving[count] = i;
		count += exit_leaves(graph->blocks[i].exit);
	}
	graph->leaving_count = count;
}

void graph_build(struct graph *graph, const struct insn *insns, const enum block_exit *exits,
		 uint32_t insn_count, const struct link *links, uint32_t link_count, struct arena *arena)
{
	/* Every block but the first starts where a link ends. */
	size_t most_blocks = MIN(insn_count, (size_t)link_count + 1);
	uint32_t *block_of = arena_allocate(arena, insn_count, sizeof(uint32_t));
	struct edge *edges = arena_allocate(arena, most_blocks + link_count, sizeof(struct edge));

	*graph = (struct graph){.insns = insns, .block_of = block_of, .insn_count = insn_count};
	graph->blocks = arena_allocate(arena, most_blocks, sizeof(struct block));
	cut_blocks(graph, mark_insns(exits, insn_count, links, link_count, arena), block_of, edges);
	for (uint32_t i = 0; i < link_count; i++)
		edges[graph->edge_count++] = (struct edge){block_of[links[i].from], block_of[links[i].to],
							   links[i].kind, links[i].evidence};
	graph->leaving = arena_allocate(arena, graph->block_count, sizeof(uint32_t));
	graph_list_exits(graph);
	index_edges(graph, edges, arena);
	order_blocks(graph, arena);
}

/* A function's control-flow graph. Every block is reachable from block 0, the entry. */
#pragma once

#include "base/arena.h"
#include "flow/evidence.h"
#include "isa/insn.h"

enum __attribute__((packed)) edge_kind {
	EDGE_NEXT,      /* falls through */
	EDGE_TAKEN,     /* a direct jump or branch */
	EDGE_INDIRECT,  /* an indirect jump */
	EDGE_RESUME,    /* another function comes back to there, with the frame as it is here */
	EDGE_EXCEPTION, /* to a landing pad, from after the instruction that throws */
};

struct edge {
	uint32_t from; /* blocks */
	uint32_t to;
	enum edge_kind kind;
	enum evidence evidence;
};

/* How control leaves the function at a block's last instruction, beside the block's edges. */
enum __attribute__((packed)) block_exit {
	BLOCK_STAYS,
	BLOCK_RETURNS,
	BLOCK_TAIL_CALLS, /* a jump, the taken side of a branch, or running on into a function */
	BLOCK_DIES,       /* a trap, a call that never returns, a jump to another stack */
	BLOCK_IS_LOST,    /* an unknown instruction, or a jump to who knows where */
};

#define OP_BIT(op) (UINT32_C(1) << (op))

/* Consecutive instructions, at least one. Calls may stand anywhere in a block. */
struct block {
	regset writes; /* of all its instructions */
	uint32_t ops;  /* the OP_BIT() of each of its instructions */
	uint32_t first;
	uint32_t count;
	uint32_t first_successor;
	uint32_t successor_count;
	uint32_t first_predecessor;
	uint32_t predecessor_count;
	enum block_exit exit;
	bool has_call;
};

struct graph {
	const struct insn *insns; /* in no useful order, except within a block */
	const uint32_t *block_of; /* for each instruction */
	struct block *blocks;
	struct edge *successors;
	struct edge *predecessors;
	uint32_t *order;   /* the blocks in reverse post-order */
	uint32_t *rank;    /* each block's position in `order` */
	uint32_t *leaving; /* the blocks for which exit_leaves() holds, in order */
	regset writes;     /* of all its blocks */
	uint32_t ops;      /* likewise */
	uint32_t leaving_count;
	uint32_t insn_count;
	uint32_t block_count;
	uint32_t edge_count;
};

/* An edge between instructions. */
struct link {
	uint32_t from;
	uint32_t to;
	enum edge_kind kind;
	enum evidence evidence;
};

/*
 * Cuts instructions into blocks. One falls through to the next in the array unless it has a link or
 * an exit. Instruction 0 is the entry. The graph points into `insns` and the arena.
 */
void graph_build(struct graph *graph, const struct insn *insns, const enum block_exit *exits,
		 uint32_t insn_count, const struct link *links, uint32_t link_count, struct arena *arena);

/* Makes `leaving` right again after the exit of a block has been changed. */
void graph_list_exits(struct graph *graph);

/* Whether the function gives control back to its caller, itself or through another function. */
static inline bool exit_leaves(enum block_exit exit)
{
	return exit == BLOCK_RETURNS || exit == BLOCK_TAIL_CALLS;
}

static inline const struct block *graph_leaving_block(const struct graph *graph, uint32_t index)
{
	return &graph->blocks[graph->leaving[index]];
}

static inline const struct insn *block_first(const struct graph *graph, const struct block *block)
{
	return &graph->insns[block->first];
}

static inline const struct insn *block_last(const struct graph *graph, const struct block *block)
{
	return &graph->insns[block->first + block->count - 1];
}

/* The instruction that an edge leaves, and the one that it leads to. */
static inline const struct insn *edge_source(const struct graph *graph, const struct edge *edge)
{
	return block_last(graph, &graph->blocks[edge->from]);
}

static inline const struct insn *edge_target(const struct graph *graph, const struct edge *edge)
{
	return block_first(graph, &graph->blocks[edge->to]);
}

static inline const struct edge *block_successor(const struct graph *graph, const struct block *block,
						 uint32_t index)
{
	return &graph->successors[block->first_successor + index];
}

static inline const struct edge *block_predecessor(const struct graph *graph, const struct block *block,
						   uint32_t index)
{
	return &graph->predecessors[block->first_predecessor + index];
}

static inline const struct block *graph_block_of(const struct graph *graph, const struct insn *insn)
{
	return &graph->blocks[graph->block_of[insn - graph->insns]];
}

/* How control leaves the function at this instruction. */
static inline enum block_exit graph_exit_at(const struct graph *graph, const struct insn *insn)
{
	const struct block *block = graph_block_of(graph, insn);

	return insn == block_last(graph, block) ? block->exit : BLOCK_STAYS;
}

static inline bool edge_closes_loop(const struct graph *graph, const struct edge *edge)
{
	return graph->rank[edge->to] <= graph->rank[edge->from];
}

/* What holds along an edge out of a conditional branch; COND_OTHER for any other edge. */
static inline enum insn_condition edge_condition(const struct graph *graph, const struct edge *edge)
{
	const struct insn *branch = edge_source(graph, edge);

	if (branch->flow != FLOW_BRANCH || edge->kind == EDGE_EXCEPTION)
		return COND_OTHER;
	return edge->kind == EDGE_TAKEN ? branch->condition : condition_negate(branch->condition);
}

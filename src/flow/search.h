/*
 * Follows one register through the graph, for questions that are too rare to be worth solving a
 * domain: where a jump table's address comes from, or where a value went bad.
 */
#pragma once

#include "flow/graph.h"

/* Searches of one graph share a budget that is linear in its size; past it they come back incomplete. */
struct search {
	const struct graph *graph;
	uint32_t *visited; /* by block: the number of the last search that queued it */
	uint32_t *queue;
	uint32_t number;
	int64_t steps_left;
};

void search_init(struct search *search, const struct graph *graph, struct arena *arena);

enum {
	MOST_SEARCH_RESULTS = 16
};

/* Nearest first. */
struct search_results {
	const struct insn *insns[MOST_SEARCH_RESULTS];
	uint32_t count;
	bool at_boundary; /* some path gets to the function's entry, or to an exit */
	bool incomplete;  /* there may be more */
};

/* The instructions whose write of `reg` can reach `use`. Calls also write `call_writes`. */
void search_definitions(struct search *search, const struct insn *use, unsigned reg, regset call_writes,
			struct search_results *results);

/* The instructions that read what `definition` wrote to `reg`. Calls also read and write `call_uses`. */
void search_uses(struct search *search, const struct insn *definition, unsigned reg, regset call_uses,
		 struct search_results *results);

/* The instruction that runs just before this one on some path, or NULL at the entry. */
const struct insn *search_previous(const struct graph *graph, const struct insn *insn);

int64_t search_steps_taken(const struct search *search);

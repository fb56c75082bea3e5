/*
 * The one dataflow solver. It keeps one flat state per block and iterates in reverse post-order
 * until nothing changes; a replay then shows each instruction its final state. Hooks run many
 * times during solving, so only the replay's visitor should report.
 */
#pragma once

#include "flow/graph.h"

struct domain {
	size_t state_size; /* states are copied with memcpy */
	bool backward;

	/*
	 * Forward: fills in the state at the function's entry. Backward: called for every block, and
	 * fills in the state at its end as far as the block's exit decides it; for BLOCK_STAYS that
	 * is the state that changes nothing when joined.
	 */
	void (*start)(void *context, void *state, const struct block *block);

	/* Moves the state across one instruction, in the domain's direction. */
	void (*step)(void *context, void *state, const struct insn *insn);

	/*
	 * Merges `from` into `into`, and returns whether that changed. `loop_rounds` is 0 unless the
	 * edge closes a loop; then it counts the changes that such edges have tried to make here, from
	 * 1. A domain with long chains of values must widen when it grows.
	 */
	bool (*join)(void *context, void *into, const void *from, unsigned loop_rounds);

	/* Optional. Adds what taking the edge shows; returns false if it cannot be taken. */
	bool (*refine)(void *context, void *state, const struct edge *edge);

	/* Optional, for speed: steps across a whole block while solving. `step` is then only for a replay. */
	void (*step_block)(void *context, void *state, const struct block *block);
};

struct solution {
	const struct graph *graph;
	const struct domain *domain;
	void *context;
	char *states;
	bool *reached;
	void *scratch; /* one state, which the replay uses */
};

/*
 * Memory comes from the arena. Returns false if the function is past the budget of steps or state
 * memory; the solution must not be used then.
 */
bool solve(struct solution *solution, const struct graph *graph, const struct domain *domain, void *context,
	   struct arena *arena);

/* The state at the block's start (its end, for a backward domain); NULL if no state gets there. */
const void *solution_state(const struct solution *solution, const struct block *block);

/* `state` is what holds before the instruction (after it, for a backward domain). */
typedef void solution_visitor(void *context, const void *state, const struct insn *insn);

void solution_replay_block(const struct solution *solution, const struct block *block,
			   solution_visitor *visit, void *context);
/* Replays every reached block once, in reverse post-order. */
void solution_replay(const struct solution *solution, solution_visitor *visit, void *context);

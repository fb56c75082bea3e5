/* The state of an exploration, for explore.c, explorer.c, sweep.c and coverage.c. */
#pragma once

#include "discover/explore.h"

/* What one thread has found in the present round. */
struct explorer_worker {
	struct tracer *tracer;
	VECTOR(uint64_t) functions;
	VECTOR(uint64_t) callees;
	VECTOR(struct reference) references;
	VECTOR(uint64_t) postponed;           /* functions that await the owners of parts */
	VECTOR(struct address_range) covered; /* what it may not mark until the round is over */
	char keep_apart[64];                  /* from the next worker's cache line */
};

struct explorer {
	struct exploration *result;
	struct program *program;
	struct address_range fixed_library; /* where known functions call to, outside the file */
	bool sweeps_parts;
	bool all_references;
	function_visitor *visit;
	void *context;
	unsigned threads;
	struct explorer_worker *workers;
	VECTOR(uint64_t) round;            /* the functions to build next */
	VECTOR(struct address_range) gaps; /* code that no function covers, less the padding before it */
	char keep_apart[64]; /* so that changing what follows leaves the rest in the threads' caches */
	_Atomic int64_t work_left;
};

/* NULL once the exploration is past its limit on work. */
const struct function *explorer_build(struct explorer *explorer, unsigned worker, uint64_t address,
				      bool is_guessed);

/* Visits a function and records what it shows. Only code within `own` is marked as covered at once. */
void explorer_accept(struct explorer *explorer, unsigned worker, const struct function *function,
		     struct address_range own);

/* Narrows `gaps` to what is still not covered. */
void sweep_update_gaps(struct explorer *explorer);
/* Looks for functions in one gap; a body for parallel_for(). */
void sweep_gap(void *context, unsigned worker, size_t index);
/* The first address of the range that is neither padding nor a lone trap, or its end. */
uint64_t sweep_skip_filler(const struct program *program, struct address_range range);

/* Sorts the remaining gaps into data and unexplored code, and fills in the totals. */
void coverage_settle(struct explorer *explorer);

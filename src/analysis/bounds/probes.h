/*
 * Finds where a function can step over the guard below its stack. It keeps, for sp and every other
 * stack address, how far that can lie below the lowest address that was surely touched.
 */
#pragma once

#include "analysis/frame/frame.h"

#define GAP_UNBOUNDED UINT64_MAX

struct stack_gap {
	const struct insn *allocation; /* the largest step of sp since `probe`; or `use`, if there is none */
	const struct insn *probe;      /* where the stack was last touched; NULL for the caller */
	const struct insn *use; /* the access or call beyond the guard; NULL if the size alone decides */
	uint64_t size;          /* the most bytes that can be left untouched */
	bool is_variable;       /* the program's data decide the size */
	bool rests_on_callees;  /* a loop allocates a little and makes a call, which nearly always touches it
				 */
};

struct probe_client {
	uint64_t guard_size;
	void *context;
	void (*gap)(void *context, const struct stack_gap *gap);
	/* Set if the function writes or calls after sp got an unrelated value, as in a context switch. */
	bool is_lost;
	/* Set if there are more gaps should a saved copy of sp be the address of a local as well. */
	bool rests_on_saved_sp;
};

/* Returns false if the function is past the solver's budget. Memory comes from the arena. */
bool probes_find_gaps(const struct frame_analysis *frames, struct probe_client *client, struct arena *arena);

/* What trace.c and transfers.c share. */
#pragma once

#include "program/builder.h"

/* Instructions that follow one another in memory, and that one path goes through. */
struct run {
	uint32_t first;
	uint64_t limit; /* where another function starts or this one ends */
	const struct start *covering;
	struct path_state state;
	bool has_plain_calls; /* a call of an ordinary callee needs no look at the tables or at its name */
};

static inline void add_link(struct function_builder *builder, uint32_t from, uint32_t to, enum edge_kind kind)
{
	if (from != NO_INSN)
		vector_push(&builder->links, (struct link){from, to, kind});
}

static inline void lose_track(struct function_builder *builder, uint32_t insn, const char *reason)
{
	builder->exits.items[insn] = BLOCK_IS_LOST;
	builder->function.implausible = true;
	builder_give_up(builder, reason);
}

/* The code's own arithmetic comes first, since a synchronous table describes no epilogue. */
static inline bool is_in_frame(struct function_builder *builder, const struct run *run, uint64_t address)
{
	if (run->state.stack.sp != STACK_UNKNOWN)
		return run->state.stack.sp < 0;
	return unwind_view_rule(&builder->unwind, address).state == FRAME_BUILT;
}

/* Handles an instruction that is more than a step to the next; returns whether the run goes on. */
bool follow_flow(struct function_builder *builder, struct run *run, uint32_t index);

/*
 * These do all that is needed for the commonest calls and branches, after which the run goes on. False if
 * this is not one. The next instruction must have been decoded, and for a call the run must have plain calls.
 */
bool follow_plain_call(struct function_builder *builder, const struct run *run, uint32_t index);
bool follow_plain_branch(struct function_builder *builder, struct run *run, uint32_t index);

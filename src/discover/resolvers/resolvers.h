/* Each resolver finds one kind of edge that decoding alone does not. build.c has their order. */
#pragma once

#include "discover/trace.h"

/* Returns whether it has found something. It is called again until none has, so it must be quick to say no.
 */
typedef bool resolver(struct tracer *tracer);

resolver resolve_static_keys;      /* static_keys.c: branches that the Linux kernel patches in and out */
resolver resolve_tables;           /* tables.c: jump tables, as table_idioms.c recognises them */
resolver resolve_late_tables;      /* the same, for a jump that was met before its table's address */
resolver resolve_labels;           /* labels.c: addresses that the function or the data holds */
resolver resolve_held_labels;      /* the same, for one that stays in a register */
resolver resolve_guesses;          /* guesses.c: doubtful entries and labels that lead to plausible places */
resolver resolve_padded_leftovers; /* leftovers that start with a landing pad, for unexplained jumps */
resolver resolve_any_leftovers;    /* all other leftovers, which leaves the function incomplete */
resolver resolve_handlers;         /* handlers.c: exception handlers of code that makes no call */
resolver resolve_go_recovery;      /* go.c: where a recovered panic goes on */
resolver resolve_resume_points;    /* resume_points.c: labels that another function jumps back to */
resolver resolve_dead_ends;        /* dead_ends.c: leftovers after a call or a trap */
resolver resolve_joining_ends;     /* known code after a call that is only claimed not to return */

/* computed_branches.c: adds no edge. Returns whether it knows a callee, so that tracing again would tell
 * more. */
bool find_computed_branches(struct tracer *tracer);

enum {
	MOST_PAIRS = 1 << 22 /* of an indirect jump and a place where it might go */
};

static inline bool can_try_pairs(struct tracer *tracer, size_t count)
{
	if (count > MOST_PAIRS)
		tracer_give_up(tracer, "too many indirect jumps in one function");
	return count <= MOST_PAIRS;
}

static inline bool has_unexplained_jump(const struct tracer *tracer)
{
	vector_for_each (jump, &tracer->open.jumps)
		if (jump_is_unexplained(jump))
			return true;
	return false;
}

/* A new jump's table may explain the rest, so a resolver that only guesses stops when one turns up. */
static inline bool has_new_jump(const struct tracer *tracer)
{
	return tracer->open.examined_jumps != tracer->open.jumps.count;
}

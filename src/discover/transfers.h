/*
 * Where an instruction leads: within the function, out of it, or nowhere. For trace.c. Those that return a
 * bool say whether control goes on to the next instruction.
 */
#pragma once

#include "discover/tracer.h"

/* A direct jump, or the taken side of a branch. */
void follow_jump(struct tracer *tracer, struct run *run, uint32_t index);
bool follow_call(struct tracer *tracer, const struct run *run, uint32_t index);
/* Any instruction with MARK_STOP. */
bool follow_stop(struct tracer *tracer, struct run *run, uint32_t index);
/* The last instruction before the run's limit. */
bool follow_over_limit(struct tracer *tracer, const struct run *run, uint32_t index);

/* For build.c: whether the unwind rows say of some call that was taken to return that it does not. */
bool rows_doubt_a_call(struct tracer *tracer);

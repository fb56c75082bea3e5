/* Builds functions, one at a time. */
#pragma once

#include "discover/function.h"

/* Scratch memory; one for each thread. */
struct tracer *tracer_create(const struct program *program);
void tracer_destroy(struct tracer *tracer);

/* The result holds until the next call. NULL if no instruction can start at `address`. */
const struct function *function_build(struct tracer *tracer, uint64_t address, bool is_guessed);

/* Roughly what it costs to build and check the last function, in instructions. */
int64_t tracer_work(const struct tracer *tracer);

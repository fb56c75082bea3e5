/*
 * Finds and builds every function of a program: those that the file declares, those that they call,
 * and then whatever looks like one in the space that is left.
 */
#pragma once

#include "discover/references.h"

/* The same for any number of threads. */
struct exploration {
	VECTOR(uint64_t) functions;          /* by address */
	VECTOR(struct reference) references; /* by target */
	VECTOR(struct hole) holes;           /* code that no function covers, by address */
	struct address_set covered;          /* by some function */
	struct address_set jump_targets;     /* of indirect jumps within functions */
	uint64_t unexplored_bytes;           /* in those */
	bool abandoned; /* past the limit on work: what the visitor saw must not be used */
};

/* Called once for each function, on any thread; `worker` is below the number of threads. */
typedef void function_visitor(void *context, unsigned worker, const struct function *function);

/* Without `all_references`, the references to known functions may be left out. */
void explore(struct exploration *exploration, struct program *program, unsigned threads, bool all_references,
	     function_visitor *visit, void *context);
void exploration_deinit(struct exploration *exploration);

/* About how many instructions may be decoded, over all functions, before the work is abandoned. */
int64_t exploration_work_limit(const struct program *program);

/* The function that starts at or last before `address`, or 0 if no function reaches that address. */
uint64_t exploration_function_at(const struct exploration *exploration, uint64_t address);

/* From a function's start to where its extent ends or the next function starts. */
struct address_range exploration_code_of(const struct exploration *exploration, const struct object *object,
					 uint64_t function);

/* All that speaks for the function at `address`. It needs all the references. */
evidence_set exploration_evidence(const struct exploration *exploration, const struct program *program,
				  uint64_t address);

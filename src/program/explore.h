/*
 * Finds and builds every function of a program: those that the file declares, those that they call,
 * and then whatever looks like one in the space that is left.
 */
#pragma once

#include "program/function.h"
#include "program/references.h"

struct unexplored {
	uint64_t start;
	uint64_t end;
	const char *reason;
};

/* The same for any number of threads. All vectors are sorted by their first field. */
struct exploration {
	VECTOR(uint64_t) functions;
	VECTOR(struct reference) references;
	VECTOR(struct unexplored) unexplored; /* also the code of incomplete functions */
	struct address_set covered;           /* by some function */
	struct address_set jump_targets;      /* of indirect jumps within functions */
	uint64_t code_bytes;                  /* less padding and proven data */
	uint64_t unexplored_bytes;
	uint64_t incomplete_functions;
	bool has_holes; /* some code is in no function, or in one whose graph may lack something */
	bool abandoned; /* past the limit on work: what the visitor saw must not be used */
};

/*
 * Called once for each function, on any thread; `worker` is below the number of threads. Returns
 * why the function could not be fully handled, or NULL.
 */
typedef const char *function_visitor(void *context, unsigned worker, const struct function *function,
				     struct arena *scratch);

/* Without `all_references`, the references to known functions may be left out. */
void explore(struct exploration *exploration, const struct program *program, unsigned threads,
	     bool all_references, function_visitor *visit, void *context);
void exploration_deinit(struct exploration *exploration);

/* About how many instructions may be decoded, over all functions, before the work is abandoned. */
int64_t exploration_work_limit(const struct program *program);

/* The function that starts at or last before `address`, or 0 if no function reaches that address. */
uint64_t exploration_function_at(const struct exploration *exploration, uint64_t address);

/*
 * One function: all the code that its entry reaches without a call or a tail call. That takes in
 * cold parts, veneers and tails shared with other functions, wherever they lie, so an instruction
 * can belong to several functions. All of it holds until its tracer builds the next.
 */
#pragma once

#include "discover/callees.h"
#include "discover/insn_store.h"
#include "discover/position.h"
#include "object/unwind_claims.h"

/* An indirect jump whose targets come from a table. */
struct table_jump {
	uint32_t insn;
	uint64_t table;
	uint64_t size; /* in bytes, as far as it was followed */
	bool bounded;  /* the code limits the index to the table */
};

/* The position on the first path that reached an instruction, and those after it up to the next waypoint. */
struct waypoint {
	uint64_t first_insn;
	struct position position;
};

/* Code that was not checked. */
struct hole {
	uint64_t start;
	uint64_t end;
	const char *reason; /* a constant phrase */
};

/* Another function that this one leads to. */
struct lead {
	uint64_t address;
	enum evidence evidence; /* EVIDENCE_CALLED or EVIDENCE_JUMPED_TO */
};

/* A call that is come back from by an indirect jump, as that of setjmp is. */
struct comeback {
	uint64_t address; /* after the call */
	enum comeback_kind kind;
};

/* A place where an indirect call, or a jump out of the function, can go; or a function that a sum names. */
struct computed_branch {
	uint64_t source;
	uint64_t target;
	bool is_only;
};

struct function {
	const struct program *program;
	uint64_t address;
	const struct start *start; /* what the file claims of that address, or NULL */
	const struct cfi_fde *fde; /* the one that covers it, or NULL */
	bool is_go;
	bool is_guessed; /* the sweep found it: nothing shows that it is entered by a call */

	const struct insn *insns; /* the same as its graph's */
	uint32_t insn_count;
	VECTOR(struct address_range) runs; /* its instructions' bytes, in no order */
	/* One starts each run, and one follows each change of the position and each exit. */
	VECTOR(struct waypoint) waypoints;
	VECTOR(struct table_jump) table_jumps;
	VECTOR(uint32_t) calls; /* the instructions, in order */
	VECTOR(struct comeback) comebacks;
	VECTOR(uint32_t) address_makers; /* instructions that may make or read an address in the code */
	VECTOR(struct lead) leads;       /* those that the program knows already may be left out */
	VECTOR(uint64_t) parts;          /* the starts of the parts that it runs */
	const struct computed_branch *computed; /* by source */
	size_t computed_count;

	VECTOR(struct hole) holes; /* instructions after which a path may be missing */
	const char *incomplete;    /* why the graph may lack anything, or NULL */
	bool paths_disagree;       /* two reach an instruction with other positions, or with an unknown sp */
	bool has_indirect_edges;   /* of any kind past EDGE_TAKEN */
	bool calls_outlined;       /* some callee may work in this function's frame */
	bool computes_callees;     /* it calls, or jumps to, some sum that no jump table explains */
	bool has_open_tail_call;   /* through a pointer whose source is not known */
	bool implausible;   /* it does what no function does, such as returning with its frame in place */
	bool awaits_owners; /* it must be built again when the program's parts are settled */

	struct arena *arena; /* for whatever need not outlive it */
	struct insn_store *store;
	struct unwind_claims *claims;
	struct map *callee_writes;
};

/* It is made on the first call: the fields above often say all that is needed. */
static inline const struct graph *function_graph(const struct function *function)
{
	return store_graph(function->store);
}

static inline bool function_has_evidence(const struct function *function, enum evidence evidence)
{
	return function->start && (function->start->evidence & EVIDENCE_BIT(evidence));
}

static inline struct position function_position_before(const struct function *function, uint32_t insn)
{
	return ((const struct waypoint *)sorted_floor(SORTED(&function->waypoints), insn))->position;
}

/* Where one of its calls surely goes, or 0. */
static inline uint64_t function_callee(const struct function *function, const struct insn *call)
{
	if (call->flow == FLOW_CALL)
		return insn_target(call);

	const struct computed_branch *branch =
		sorted_find(function->computed, function->computed_count, sizeof *branch, call->address);

	return branch && branch->is_only ? branch->target : 0;
}

/* callee_writes() for one of its calls. The answers are remembered. */
regset function_call_writes(const struct function *function, const struct insn *call);

/* A hash of the first `count` instructions, without their addresses and offsets. */
uint64_t function_shape(const struct function *function, uint32_t count);

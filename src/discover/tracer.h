/*
 * The state of building one function, for use inside this folder.
 *
 * trace.c decodes along direct control flow, as transfers.c judges it. It leaves open ends behind: indirect
 * jumps, and calls that seem not to return. build.c hands those to the resolvers, which trace on.
 */
#pragma once

#include "base/arena_vector.h"
#include "discover/function.h"
#include "discover/no_return.h"
#include "object/unwind_claims.h"

/* Past these a function is incomplete. */
enum {
	MOST_INSNS = 1 << 22,
	MOST_LINKS = 1 << 23
};

/* An edge whose end may not have been decoded yet. */
struct pending_edge {
	uint64_t to;
	uint32_t from;
	enum edge_kind kind;
	enum evidence evidence;
	struct position position;
	bool is_likely; /* for a guess: chance would seldom make it the start of an instruction */
};

struct open_jump {
	uint32_t insn;
	struct position position;
	bool in_frame; /* the frame is in place, so it is no tail call */
	bool has_table;
	bool adds_only_offsets; /* every target is an entry of a table plus its anchor, and so no pointer */
	bool may_have_more_targets; /* its table's end is a guess, or its target is no plain pointer */
	bool switches_stack;        /* as longjmp and the unwinder do: it goes on in another frame */
	bool is_from_caller;        /* on some path its target is an argument */
	bool is_settled;            /* all its targets are known */
	size_t labels_seen;         /* how many of the labels have been offered to it */
};

/* Why a path stops at an instruction that is no jump and no return. */
enum stop_cause {
	STOP_PROVEN,    /* a trap, an exit, or a callee that cannot return */
	STOP_FOREIGN,   /* the file claims that a callee which it does not hold never returns */
	STOP_CLAIMED,   /* it claims that of a callee whose code can return */
	STOP_BREAKPOINT /* a debugger lets the program go on */
};

/* What would follow such a stop. */
struct dead_end {
	struct pending_edge edge;
	enum stop_cause cause;
	bool may_end_function; /* nothing gives its size */
};

/* A code address that the function or the file's data holds, which an indirect jump might use. */
struct label {
	uint64_t address;
	uint64_t branch; /* the one that is seen to go there, or 0 */
	bool is_certain; /* else it may be a number that happens to look like one */
};

/* Instructions that follow one another in memory, and that one path goes through. */
struct run {
	uint32_t first;
	uint64_t limit; /* where another function starts or this one ends */
	const struct start *covering;
	struct position position;
};

/* What is left to do for one function. The vectors lie in the tracer's arena. */
struct open_ends {
	VECTOR(struct pending_edge) handlers;
	VECTOR(struct pending_edge) guesses;  /* entries of tables of unknown length, and doubtful labels */
	VECTOR(struct dead_end) dead_ends;    /* not looked at yet */
	VECTOR(struct dead_end) joining_ends; /* claimed ones, after which no code is left over */
	VECTOR(struct open_jump) jumps;
	VECTOR(struct label) labels;
	VECTOR(uint64_t)
	taken_addresses; /* by the main part, in order, then UINT64_MAX; empty until needed */
	size_t examined_jumps;
	size_t patched_runs;
	int64_t work_done; /* by the resolvers; about one for each instruction or entry looked at */
	bool reaches_return;
	bool has_computed_branch;
	bool counts_from_got;
};

struct tracer {
	const struct program *program;
	const struct object *object;
	const struct machine *machine;
	struct function function;
	struct insn_store store;
	struct open_ends open;
	struct extent extent;
	bool reads_rows; /* on a second try: hold every call against the unwind rows after it */

	bool computes_callees;
	VECTOR(struct pending_edge) pending;
	VECTOR(struct computed_branch) computed; /* found by the first try */
	struct map entered;                      /* the limits of the other extents that it has run into */
	struct map label_set;
	struct map prospects;     /* by callee, for all the functions that it builds */
	struct map callee_writes; /* by callee, for all the functions that it builds */
	struct unwind_claims claims;
	struct return_finder returns;
	struct arena arena;
};

/* Adds to a vector of the function or of its open ends. */
#define tracer_push(tracer, vector, ...) arena_push(&(tracer)->arena, vector, __VA_ARGS__)

static inline const struct insn *tracer_insn(const struct tracer *tracer, uint32_t index)
{
	return &tracer->store.insns.items[index];
}

static inline bool tracer_has(const struct tracer *tracer, uint64_t address)
{
	return store_find(&tracer->store, address) != NO_INSN;
}

static inline bool tracer_is_in_main_part(const struct tracer *tracer, uint64_t address)
{
	return address >= tracer->function.address && address < tracer->extent.limit;
}

/* Whether the instructions are exactly the main part, so that no code is left over. */
static inline bool tracer_fills_main_part(const struct tracer *tracer)
{
	return tracer->store.far_insns.count == 0 &&
	       tracer->store.insns.count * tracer->machine->fixed_length ==
		       tracer->extent.limit - tracer->function.address;
}

/* The edge by which an instruction runs on to the next. */
static inline struct pending_edge tracer_edge_on(const struct tracer *tracer, uint32_t index,
						 struct position position)
{
	return (struct pending_edge){insn_end(tracer_insn(tracer, index)),
				     index,
				     EDGE_NEXT,
				     EVIDENCE_INSTRUCTION,
				     position,
				     false};
}

static inline struct pending_edge jump_edge(const struct open_jump *jump, uint64_t to, enum evidence evidence)
{
	return (struct pending_edge){to, jump->insn, EDGE_INDIRECT, evidence, jump->position, false};
}

static inline bool jump_is_unexplained(const struct open_jump *jump)
{
	return jump->in_frame && !jump->has_table && !jump->switches_stack;
}

/* Whether `address` is in the main part, in code that the function shares, or in some part. */
bool tracer_may_own(const struct tracer *tracer, uint64_t address);
/* Where code that nothing reaches yet starts, if it follows the run that ends at `end`; else 0. */
uint64_t tracer_leftover_after(const struct tracer *tracer, uint64_t end);
bool tracer_is_reached_indirectly(const struct tracer *tracer, uint64_t address);
bool tracer_is_in_frame(struct tracer *tracer, struct position position, uint64_t address);
/* Whether the unwind table has another frame at the edge's end than the code, or itself, has at its start. */
bool tracer_claim_misfits(struct tracer *tracer, const struct pending_edge *edge);

/* Says that a path from this instruction may be missing. */
void tracer_doubt(struct tracer *tracer, uint32_t index, const char *reason);
/* Says that any path may be missing. */
void tracer_give_up(struct tracer *tracer, const char *reason);
/* The same, for an instruction that cannot be followed. */
void tracer_lose_track(struct tracer *tracer, uint32_t index, const char *reason);

/* What is known about the code that a call goes to. Any thread may ask, and all get the same answers. */
#pragma once

#include "flow/graph.h"
#include "object/object.h"

/* The slot that the linker's stub at `address` jumps through; 0 if it is no such stub. */
uint64_t callee_stub_slot(const struct object *object, uint64_t address);

/* The name of the function at `address`, or of the one that a stub there leads to; or NULL. */
const char *callee_name(const struct object *object, uint64_t address);

/*
 * The fixed address from which an indirect jump or call loads its target, or 0. Only the
 * instructions from `first` up to the branch, which must run straight into it, are looked at.
 */
uint64_t callee_slot(const struct insn *first, const struct insn *branch);

/* Whether those instructions work the target out, rather than load it or take it as given. */
bool callee_is_computed(const struct insn *first, const struct insn *branch);

/* The name of what a direct call, or one through a slot, goes to; or NULL. */
const char *callee_name_of_call(const struct object *object, const struct graph *graph,
				const struct insn *call);

/* Whether an indirect jump comes back to the instruction after a call, as longjmp does after setjmp. */
enum comeback_kind {
	COMES_BACK_NEVER,
	COMES_BACK_PERHAPS, /* by the look of the callee's code */
	COMES_BACK_SURELY,  /* by its name */
	COMES_BACK_BY_JUMP, /* the callee has no return instruction, as a context switch may not */
};

/* `slot` is the one that the call goes through, itself or by a stub, or 0. If itself, `callee` is 0. */
enum comeback_kind callee_comeback(const struct object *object, uint64_t callee, uint64_t slot);

/*
 * The registers that a call may write or spill. For a short callee with no indirect branch, such as an
 * outlined sequence, these are exactly those that it and its callees write; for anything else, all. Each use
 * decodes the callee.
 */
regset callee_writes(const struct object *object, uint64_t callee);

enum {
	LONGEST_STRAIGHT_CALLEE = 48 /* instructions */
};

/* Decodes the callee if it runs straight to an instruction whose flow has its bit in `flows`. Gives its
 * length, or 0. */
size_t callee_read_straight(const struct object *object, uint64_t address, unsigned flows,
			    struct insn *insns);

/* Whether it is one straight run of instructions that uses the stack or the caller's registers. */
bool callee_may_share_frame(const struct object *object, uint64_t callee);

/* What the straight code from `first` on asks for with this OP_SYSTEM_CALL, or -1; and whether that returns.
 */
int64_t system_call_number(const struct machine *machine, const struct insn *first, const struct insn *call);
bool system_call_is_final(const struct machine *machine, const struct insn *first, const struct insn *call);

/* Whether the code at `address` is a signal trampoline, which a handler returns to. */
bool callee_returns_from_signal(const struct object *object, uint64_t address);

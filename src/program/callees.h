/* What is known about the code that a call goes to. Any thread may ask, and all get the same answers. */
#pragma once

#include "flow/graph.h"
#include "program/program.h"

/* The GOT slot that the PLT stub at `address` jumps through; 0 if it is no such stub. */
uint64_t callee_stub_slot(const struct program *program, uint64_t address);

/* The name of the function at `address`, or of the one that a stub there leads to; or NULL. */
const char *callee_name(const struct program *program, uint64_t address);

/*
 * The fixed address from which an indirect jump or call loads its target, or 0. Only the
 * instructions from `first` up to the branch, which must run straight into it, are looked at.
 */
uint64_t callee_slot(const struct insn *first, const struct insn *branch);

/* The name of what a direct call, or one through the GOT, goes to; or NULL. */
const char *callee_name_of_call(const struct program *program, const struct graph *graph,
				const struct insn *call);

/* Whether the C and C++ runtimes promise that the function of this name never returns. */
bool callee_name_never_returns(const char *name);
/* Whether longjmp comes back to the instruction after a call to the function of this name. */
bool callee_name_returns_twice(const char *name);

/*
 * The registers that a call may write or spill. For a short callee with no indirect branch, such as an
 * outlined sequence, these are exactly those that it and its callees write; for anything else, all. Each use
 * decodes the callee.
 */
regset callee_writes(const struct program *program, const struct insn *call);

/* Whether the straight code from `first` on shows this OP_SYSTEM_CALL to be one that never returns. */
bool system_call_is_final(const struct machine *machine, const struct insn *first, const struct insn *call);

/*
 * One function: all the code that its entry reaches without a call or a tail call. That takes in
 * cold parts, veneers and tails shared with other functions, wherever they lie, so an instruction
 * can belong to several functions.
 */
#pragma once

#include "flow/graph.h"
#include "program/program.h"

/* An indirect jump whose targets come from a table. */
struct table_jump {
	uint32_t insn;
	uint64_t table;
	uint64_t size; /* in bytes, as far as it was followed */
	bool bounded;  /* the code limits the index to the table */
};

/* How a function treats the return address in its link register. */
enum return_form {
	RETURN_UNUSUAL, /* nothing is claimed */
	/* Only returns use the register, and they use no other. */
	RETURN_UNTOUCHED,
	/*
	 * The same, but for spans from signing it to authenticating it, of which there is at least one. Both
	 * ends use the entry's sp and the function's one key, and no path leaves or strips it in between.
	 */
	RETURN_SIGNED,
};

struct function {
	uint64_t address;
	uint64_t end;              /* of its main part; 0 when nothing gives the size */
	const struct cfi_fde *fde; /* the one that covers its entry, or NULL */
	unsigned flags;            /* START_* */
	struct function_builder *builder;
	const struct insn *insns; /* the same as its graph's */
	uint32_t insn_count;
	const struct address_range *runs; /* its instructions' bytes, in no order */
	size_t run_count;
	const uint64_t *new_callees; /* what it calls that the program does not know of yet */
	size_t new_callee_count;
	const struct table_jump *table_jumps;
	size_t table_jump_count;
	const char *incomplete; /* why the graph may lack something, or NULL */
	enum return_form return_form;
	bool has_indirect_edges;     /* of any kind past EDGE_TAKEN */
	bool may_refer_to_code;      /* if not, references_find() finds nothing */
	bool may_refer_past_entries; /* if not, it finds only the addresses of known functions */
	bool may_call_setjmp;        /* if not, no call in it returns twice */
	bool implausible; /* it does what no function does, such as returning with its frame in place */
};

/* Scratch memory for building functions; one for each thread. */
struct function_builder *function_builder_create(const struct program *program);
void function_builder_destroy(struct function_builder *builder);

/*
 * The result, and all that the builder's arena gives out, holds until the next call. NULL if no
 * instruction can start at `address`. `flags` add to those of the start there.
 */
const struct function *function_build(struct function_builder *builder, uint64_t address, unsigned flags);
struct arena *function_builder_arena(struct function_builder *builder);

/* It is made on the first call: the fields above often say all that is needed. */
const struct graph *function_graph(const struct function *function);

/* callee_writes() for one of its calls. The answers are remembered. */
regset function_call_writes(const struct function *function, const struct insn *call);

/* Whether it makes no call, and only its returns use the stack pointer. */
bool function_is_frameless(const struct function *function);

/* A hash of the instructions without their addresses and offsets. */
uint64_t function_shape(const struct function *function);

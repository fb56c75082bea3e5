/* What the steps of the rewrite hand to each other. For use inside this folder. */
#pragma once

#include "base/map.h"
#include "elf/append/append.h"
#include "elf/pointers.h"
#include "isa/encoder.h"
#include "rewrite/layout/optimize.h"

#define NO_BLOCK UINT32_MAX

/*
 * Straight code with its counts. Unlike the blocks of flow/graph.h, these cover every byte of an FDE,
 * reachable or not, and calls end them too, so that what follows one is only taken for code if the
 * profile says so. The block that it falls into is the next of its function.
 */
struct hot_block {
	uint64_t start;
	uint64_t end;
	uint64_t target;       /* of the direct branch or call that ends it */
	uint32_t target_block; /* if that is a branch within the function, else NO_BLOCK */
	enum insn_flow flow;   /* of its last instruction */
	uint8_t pad_count;     /* the landing pads that it starts with */
	bool is_target;        /* control can arrive other than by falling in */
	bool is_open;          /* and also from where no direct branch of the function shows */
	bool is_dead_end;      /* a call that seems not to return, for profiles that do not say */
	enum reason pin;       /* why it must stay */

	double count;
	double taken;           /* times that its last instruction branched or called */
	double fallen;          /* times that it went on to the next block */
	double entered_blindly; /* times that an indirect branch, or another file, led to it */
	double weight;
	bool is_proven; /* to be code, by more than inference */

	bool is_copied;
	bool is_patched;
	uint64_t copy_address;
};

/* The code of one FDE that the profile touches. */
struct hot_function {
	uint64_t start;
	const struct cfi_fde *fde;
	struct span code;
	enum reason reason; /* why all of it stays */
	bool is_inferred;   /* its counts come from plain samples */
	double weight;
	VECTOR(struct hot_block) blocks; /* by address; none if it was refused at first sight */
	VECTOR(uint32_t) order;          /* of the copied blocks */
	uint64_t copy_start;
	uint64_t copy_end;
};

struct plan {
	const struct binary *binary;
	const struct encoder *encoder;
	const struct symbols *symbols;
	const struct profile *profile;
	struct pointers pointers;
	uint64_t code_address;

	enum reason *fde_reasons;        /* for each FDE, what is known before reading its code */
	VECTOR(uint64_t) probes;         /* sorted */
	struct profile_records arrivals; /* the profile's branches with `from` and `to` swapped */
	bool profile_has_returns;
	double weight_without_fde;

	VECTOR(struct hot_function) functions; /* by address */
	VECTOR(struct hot_function *) order;   /* of those with copies */

	VECTOR(uint32_t) words;   /* the new code */
	VECTOR(uint64_t) origins; /* for each new word, the old address that it unwinds like */
};

/* The steps, in order. */
void hazards_find(struct plan *plan, const struct optimize_request *request);
enum reason hazards_of_function(const struct plan *plan, const struct hot_function *function,
				const struct insn *insns, struct unwinding *unwinding);
void blocks_split(const struct plan *plan, struct hot_function *function, const struct insn *insns,
		  const struct unwinding *unwinding);
void pins_find(const struct plan *plan, struct hot_function *function, const struct insn *insns);
void counts_prepare(struct plan *plan);
void counts_assign(const struct plan *plan, struct hot_function *function);
void select_code(struct plan *plan);
void order_functions(struct plan *plan);
void emit_code(struct plan *plan);
void emit_patches(const struct plan *plan, struct appender *copy);
bool tables_append(const struct plan *plan, struct appender *copy, struct error *error);
void names_append(const struct plan *plan, struct appender *copy, size_t code_section);
void summarize(const struct plan *plan, struct optimize_summary *summary);

/* Sets every count of a function whose blocks hold their samples in `weight`. */
void counts_infer(struct hot_function *function);
/* Inference takes every entry to be blind. This takes off those that a direct call explains. */
void counts_subtract_calls(struct plan *plan);

/* The most bytes that a block's copy and its stub can take. */
uint64_t emit_largest_size(const struct plan *plan, const struct hot_function *function,
			   const struct hot_block *block);

/* Each gives what holds `address`, or NULL. */
struct hot_function *plan_function_at(const struct plan *plan, uint64_t address);
struct hot_block *hot_function_block_at(const struct hot_function *function, uint64_t address);
/* The block that starts exactly at `address`, or NULL. */
struct hot_block *plan_block_starting_at(const struct plan *plan, uint64_t address);

static inline bool hot_block_can_fall(const struct hot_block *block)
{
	return block->flow == FLOW_NEXT || block->flow == FLOW_BRANCH || flow_is_call(block->flow);
}

static inline bool hot_block_branches(const struct hot_block *block)
{
	return block->flow == FLOW_BRANCH || block->flow == FLOW_JUMP;
}

/* Whether it ends in a direct call, or a direct branch to another function. */
static inline bool hot_block_leaves(const struct hot_block *block)
{
	return block->flow == FLOW_CALL || (hot_block_branches(block) && block->target_block == NO_BLOCK);
}

static inline size_t hot_block_words(const struct hot_block *block)
{
	return (block->end - block->start) / WORD_SIZE;
}

static inline bool hot_function_holds(const struct hot_function *function, uint64_t address)
{
	return address - function->start < function->code.size;
}

static inline size_t hot_function_index_of(const struct hot_function *function, uint64_t address)
{
	return (address - function->start) / WORD_SIZE;
}

static inline uint32_t hot_function_word(const struct hot_function *function, uint64_t address)
{
	return read_word(function->code.data + (address - function->start));
}

/* A view of the records whose `from` is at least `first` and below `end`. */
struct profile_records records_within(const struct profile_records *records, uint64_t first, uint64_t end);

/* What the steps of a rewrite hand to each other. For use inside this folder, and by ../instrument. */
#pragma once

#include "elf/append/append.h"
#include "elf/pointers.h"
#include "rewrite/edit/assembler.h"
#include "rewrite/layout/optimize.h"
#include "rewrite/study/study.h"

#define NO_BLOCK UINT32_MAX

/*
 * Straight code with its counts. Unlike the blocks of flow/graph.h, these cover every byte of an FDE,
 * reachable or not, and calls end them too, so that what follows one is only taken for code if the
 * profile says so. The block that it falls into is the next of its function.
 */
struct hot_block {
	uint64_t start;
	uint64_t after_pads; /* past the landing pads that it starts with */
	uint64_t last;       /* the address of its last instruction */
	uint64_t end;
	uint64_t target;                   /* of the direct branch or call that ends it */
	const struct table_switch *choice; /* if it ends in one */
	uint32_t target_block;             /* if that is a branch within the function, else NO_BLOCK */
	uint32_t first_insn;               /* among those of its function */
	uint32_t insn_count;
	uint32_t growing_insns; /* whose copies may be longer */
	enum insn_flow flow;    /* of its last instruction */
	bool is_target;         /* control can arrive other than by falling in */
	bool is_open;           /* and also from where no direct branch of the function shows */
	bool is_case;           /* a copy's own jump table may lead to its copy */
	bool is_dead_end;       /* a call that seems not to return, for profiles that do not say */
	bool has_odd_pads;      /* their unwind row does not count from the stack pointer, as in longjmp() */
	enum reason pin;        /* why it must stay */

	/* From the profile. */
	double count;
	double taken;           /* times that its last instruction branched or called */
	double fallen;          /* times that it went on to the next block */
	double entered_blindly; /* times that an indirect branch, or another file, led to it */
	double weight;
	bool is_proven; /* to be code, by more than inference */

	/* From patches_find_places(); each may be 0. */
	uint64_t narrow_patch; /* the first instruction that has room for a patch */
	uint64_t wide_patch;   /* a place at its start where one may cover several */

	/* From choosing what to copy. */
	bool is_copied;
	bool is_patched;
	bool is_reached; /* its start, from a patch or from another copy */
	bool keeps_pad;  /* for a jump table */
	uint64_t patch;  /* one of the two places */
	uint64_t table;  /* the address of its own jump table, or 0 */

	/* In a counting build. */
	bool is_counted; /* since its count does not follow from the others */
	uint32_t first_counter;

	/* From emit_code(). */
	uint32_t first_edit;
	uint32_t patch_edit;
	uint32_t last_edit; /* or NO_LABEL */
	bool is_inverted;   /* the test there */
	uint64_t copy_address;
	uint64_t patch_target;
	uint64_t last_copy; /* the address of the last instruction that runs whenever it does, or 0 */
};

/* The code of one FDE that may get a copy. */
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

/* Makes the copies count each conditional branch that is taken, and the runs of some blocks. */
struct counting {
	/* The old address before which the block's runs are counted, which may be its end; else 0. */
	uint64_t (*place_in)(const struct counting *counting, const struct hot_function *function,
			     const struct hot_block *block);
	uint64_t (*address_of)(const struct counting *counting, const struct hot_block *block, bool is_taken);
	bool (*needs_flags)(const struct counting *counting, const struct hot_function *function,
			    uint64_t place);
};

struct new_jump_table {
	uint64_t address;
	const struct table_switch *choice;
};

struct plan {
	const struct binary *binary;
	const struct mover *mover;
	const struct symbols *symbols;
	const struct profile *profile;
	const struct counting *counting; /* or NULL */
	struct pointers pointers;
	struct code_study *study;
	uint64_t first_new_address;

	enum reason *fde_reasons;        /* for each FDE, what is known before reading its code */
	VECTOR(uint64_t) probes;         /* sorted */
	struct profile_records arrivals; /* the profile's branches with `from` and `to` swapped */
	bool profile_has_returns;
	double weight_without_fde;

	VECTOR(struct hot_function) functions; /* by address */
	VECTOR(struct hot_function *) order;   /* of those with copies */

	VECTOR(struct new_jump_table) jump_tables;
	uint64_t jump_tables_end;
	struct assembler assembler;
};

enum {
	CODE_ALIGNMENT = 64
};

/* The stages, in order. Between them, the caller adds the functions, and chooses and orders the blocks. */
void plan_init(struct plan *plan, const struct optimize_request *request, const struct appender *copy);
void plan_add_function(struct plan *plan, const struct cfi_fde *fde, double weight);
void plan_study_functions(struct plan *plan, bool may_copy_cold_blocks);
/* Drops the copies that lie out of reach or that nothing leads to. `extra_bytes` go before the code. */
void plan_settle(struct plan *plan, uint64_t extra_bytes);
/* Adds the jump tables, and makes the code for the next address of `copy`, past `lead` bytes. */
void plan_emit(struct plan *plan, struct appender *copy, size_t lead);
/* Adds `code`, which ends with what was emitted, and all that goes with it. */
bool plan_write(const struct plan *plan, struct appender *copy, const char *section, struct span code,
		struct error *error);
void plan_deinit(struct plan *plan);

/* Their steps. */
void hazards_find(struct plan *plan, const struct optimize_request *request);
enum reason hazards_of_function(const struct plan *plan, const struct hot_function *function,
				const struct insn *insns, size_t count, struct unwinding *unwinding);
void blocks_split(const struct plan *plan, struct hot_function *function, const struct insn *insns,
		  size_t count, const struct unwinding *unwinding);
void counts_prepare(struct plan *plan);
void counts_assign(const struct plan *plan, struct hot_function *function);
void patches_find_places(const struct plan *plan, struct hot_function *function, const struct insn *insns);
void pins_find(const struct plan *plan, struct hot_function *function, const struct insn *insns);
void cold_blocks_join(const struct plan *plan, struct hot_function *function);
void select_code(struct plan *plan);
void patches_choose(const struct plan *plan, struct hot_function *function);
/* Nothing could check a copy that no patch leads to. */
void patches_drop_unreached(struct plan *plan);
void order_functions(struct plan *plan);
void jump_tables_place(struct plan *plan, struct appender *copy);
void emit_code(struct plan *plan);
void jump_tables_write(const struct plan *plan, struct appender *copy);
void patches_write(const struct plan *plan, struct appender *copy);
bool tables_append(const struct plan *plan, struct appender *copy, struct error *error);
void names_append(const struct plan *plan, struct appender *copy, size_t code_section);
void copy_map_append(const struct plan *plan, struct appender *copy);
/* Takes the copies out of the plan. */
void summarize(struct plan *plan, struct optimize_summary *summary);

/* Sets every count of a function whose blocks hold their samples in `weight`. */
void counts_infer(struct hot_function *function);
/* Inference takes every entry to be blind. This takes off those that a direct call explains. */
void counts_subtract_calls(struct plan *plan);

void hot_function_leave_alone(struct hot_function *function, enum reason reason);

/* Each gives what holds `address`, or NULL. */
struct hot_function *plan_function_at(const struct plan *plan, uint64_t address);
struct hot_block *hot_function_block_at(const struct hot_function *function, uint64_t address);
/* The block that starts exactly at `address`, or NULL. */
struct hot_block *plan_block_starting_at(const struct plan *plan, uint64_t address);
/* The block whose copy a copy's own table leads to for this case, or NULL. */
struct hot_block *plan_moved_case(const struct plan *plan, const struct switch_case *choice);

enum insn_flow plan_flow_at(const struct plan *plan, uint64_t address);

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

/* What lies before a patch is copied only if another copy leads there. */
static inline uint64_t hot_block_copy_start(const struct hot_block *block)
{
	return block->is_reached ? block->start : block->patch;
}

static inline bool hot_function_holds(const struct hot_function *function, uint64_t address)
{
	return address - function->start < function->code.size;
}

static inline struct span hot_function_bytes_of(const struct hot_function *function, const struct insn *insn)
{
	return span_slice(function->code, insn->address - function->start, insn->length);
}

/* A view of the records whose `from` is at least `first` and below `end`. */
struct profile_records records_within(const struct profile_records *records, uint64_t first, uint64_t end);

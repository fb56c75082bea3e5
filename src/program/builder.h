/*
 * The state of building one function, for use inside this folder.
 *
 * trace.c decodes along direct control flow, as transfers.c judges it. It leaves behind the indirect jumps,
 * and the calls that seem not to return. indirect_tables.c and indirect.c then find where those jumps go,
 * and function.c repeats the two until nothing new turns up.
 */
#pragma once

#include "flow/search.h"
#include "isa/decode_cache.h"
#include "program/function.h"
#include "program/no_return.h"
#include "program/paths.h"
#include "program/unwind_view.h"

#define NO_INSN UINT32_MAX

/* Past these a function is incomplete. */
enum {
	MOST_INSNS = 1 << 22,
	MOST_LINKS = 1 << 23
};

/* An edge whose end has not been decoded yet. */
struct pending_edge {
	uint64_t to;
	uint32_t from;
	enum edge_kind kind;
	struct path_state state;
};

struct open_jump {
	uint32_t insn;
	struct path_state state;
	bool in_frame; /* the frame is in place, so it is no tail call */
	bool has_table;
	bool switches_stack; /* as longjmp and the unwinder do: it goes on in another frame */
	bool is_settled;     /* all its targets are known */
	size_t labels_seen;  /* how many of the builder's labels have been offered to it */
};

/* A code address that the function or the file's data holds, which an indirect jump might use. */
struct label {
	uint64_t address;
	bool is_certain; /* else it may be a number that happens to look like one */
	bool is_branched_to;
};

enum {
	REACHED_BY_BRANCH = 1,
	REACHED_INDIRECTLY = 2
};

struct function_builder {
	const struct program *program;
	const struct machine *machine;
	struct function function;
	struct graph graph;
	struct paths paths;
	struct span bytes; /* from the entry to the end of its area */
	struct extent extent;
	struct arena arena;
	struct arena graph_arena;
	struct unwind_view unwind;
	struct return_finder returns;
	struct map callee_writes;     /* by callee, for all the functions that it builds */
	struct decode_cache *decoder; /* or NULL */

	VECTOR(struct insn) insns;
	/* These have an item for each instruction that there is room for, and keep no count of their own. */
	VECTOR(enum block_exit) exits;
	VECTOR(uint8_t) reached_by;

	/* From an address to 1 + its instruction's index: an array near the entry, a map elsewhere. */
	uint32_t *window;
	size_t window_capacity;
	uint64_t window_bytes;
	struct map far_insns;
	struct map entered; /* the limits of the other extents that it has run into */

	VECTOR(struct link) links;
	VECTOR(struct address_range) runs;
	VECTOR(uint64_t) new_callees;
	VECTOR(struct pending_edge) pending;
	VECTOR(struct pending_edge) landing_pads;
	VECTOR(struct pending_edge)
	dead_ends;                           /* what would follow traps, and calls that seem not to return */
	VECTOR(uint32_t) trusted_calls;      /* taken to return without a look at the unwind rows */
	bool doubts_calls;                   /* on a second build: look at the rows of every call */
	VECTOR(struct pending_edge) guesses; /* entries of tables of unknown length */
	VECTOR(struct open_jump) jumps;
	VECTOR(struct table_jump) table_jumps;
	VECTOR(uint64_t)
	taken_addresses; /* by the main part, in order, and then UINT64_MAX; empty until needed */
	VECTOR(struct label) labels;
	struct map label_set;
	bool reaches_return;
	size_t examined_jumps;
	size_t graph_link_count; /* when the graph was last built */
	int64_t work_done; /* in finding indirect targets; about one for each instruction or entry looked at
			    */
};

/* The index of the instruction decoded at `address`, or NO_INSN. */
static inline uint32_t builder_find(const struct function_builder *builder, uint64_t address)
{
	uint64_t offset = address - builder->function.address;

	if (offset < builder->window_bytes)
		return builder->window[offset >> builder->program->code.alignment_shift] - 1;

	const uint64_t *number = map_find(&builder->far_insns, address);

	return number ? (uint32_t)*number - 1 : NO_INSN;
}

static inline bool builder_is_in_main_part(const struct function_builder *builder, uint64_t address)
{
	return address >= builder->function.address && address < builder->extent.limit;
}

/* Whether the instructions are exactly the main part, so that no code is left over. */
static inline bool builder_fills_main_part(const struct function_builder *builder)
{
	return builder->machine->insn_alignment > 1 && builder->far_insns.count == 0 &&
	       builder->insns.count * builder->machine->insn_alignment ==
		       builder->extent.limit - builder->function.address;
}

/* Whether `address` is in the main part, in code that the function shares, or in some fragment. */
bool builder_may_own(const struct function_builder *builder, uint64_t address);
/* Where code that nothing reaches yet starts, if it follows the run that ends at `end`; else 0. */
uint64_t builder_leftover_after(const struct function_builder *builder, uint64_t end);
/* How a jump at `address` to another function leaves this one. */
enum block_exit builder_exit_by_jump(struct function_builder *builder, uint64_t address);
void builder_give_up(struct function_builder *builder, const char *reason);
/* Brings the graph up to date. */
void builder_update_graph(struct function_builder *builder);

/* Decodes all that the edge leads to, and then all that is pending. */
void trace_edge(struct function_builder *builder, struct pending_edge edge);

/* If the kernel patches this instruction, makes both of its ways pending and returns true. */
bool static_keys_follow(struct function_builder *builder, uint32_t index, struct path_state state);

/* Whether the unwind rows show that a trusted call does not return after all. */
bool trace_trusted_wrongly(struct function_builder *builder);

/* Each returns whether it added an edge. They are tried in this order, surest first. */
bool indirect_follow_tables(struct function_builder *builder);
bool indirect_follow_labels(struct function_builder *builder);
bool indirect_follow_guesses(struct function_builder *builder);
bool indirect_adopt_leftovers(struct function_builder *builder);
/* Decides how each indirect jump leaves the function, if it does. */
void indirect_finish(struct function_builder *builder);

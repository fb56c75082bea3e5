/*
 * The instructions of the function that is being built, the links between them, and their graph.
 *
 * Most of an audit's time goes into decoding, so that is done in batches which read on past calls and
 * branches, and only list them: a loop that stopped at each would cost more in mispredicted jumps.
 */
#pragma once

#include "discover/program.h"
#include "flow/graph.h"

#define NO_INSN UINT32_MAX

enum {
	LONGEST_BATCH = 128 /* instructions */
};

/* Why an instruction needs more than decoding. */
enum {
	MARK_EVENT = 1 << 0, /* goes with each of the others */
	MARK_BRANCH = 1 << 1,
	MARK_CALL = 1 << 2,
	MARK_STOP = 1 << 3,     /* it may not go on to the next instruction */
	MARK_POSITION = 1 << 4, /* it writes sp, the frame pointer or the link register, and is no call */
	MARK_ADDRESS = 1 << 5,  /* it may make an address, or read from a fixed one */
};

struct event {
	uint32_t insn;
	uint32_t marks;
};

struct batch {
	/* The last is the batch's last instruction, even if that has no marks. */
	struct event events[LONGEST_BATCH];
	unsigned event_count;
};

enum {
	REACHED_BY_BRANCH = 1,
	REACHED_INDIRECTLY = 2
};

struct insn_store {
	const struct program *program;
	struct decode_cache *decoder; /* or NULL */
	regset position;              /* the registers of MARK_POSITION */
	uint32_t address_ops;         /* the operations of MARK_ADDRESS */
	bool builds_addresses;        /* the code lies at a fixed address, so it may make one from numbers */

	VECTOR(struct insn) insns;
	/* These have an item for each instruction that there is room for, and keep no count of their own. */
	VECTOR(enum block_exit) exits;
	VECTOR(uint8_t) reached_by;
	VECTOR(struct link) links;

	/* From an address to 1 + its instruction's index: an array near the entry, a map elsewhere. */
	VECTOR(uint32_t) window; /* its count is how far it has been used */
	uint64_t window_start;
	uint64_t window_bytes;
	struct map far_insns;

	struct graph graph;
	struct arena graph_arena; /* emptied whenever the graph is made again */
	size_t graph_link_count;  /* when it was last made */
};

void store_init(struct insn_store *store, const struct program *program);
void store_deinit(struct insn_store *store);
/* Forgets the last function. Most instructions of the next will lie in `window`. */
void store_reset(struct insn_store *store, struct address_range window);

/* The index of the instruction decoded at `address`, or NO_INSN. */
static inline uint32_t store_find(const struct insn_store *store, uint64_t address)
{
	uint64_t offset = address - store->window_start;

	if (offset < store->window_bytes)
		return store->window.items[offset >> store->program->code->alignment_shift] - 1;

	const uint64_t *number = map_find(&store->far_insns, address);

	return number ? (uint32_t)*number - 1 : NO_INSN;
}

/*
 * Decodes at least one instruction of `bytes`, which start at the range. It stops at the range's end, before
 * an instruction that it has, and after one with any of `last_marks`.
 */
void store_decode(struct insn_store *store, struct batch *batch, struct span bytes,
		  struct address_range range, uint32_t last_marks);
/* Forgets the instructions of the newest batch that come after this one. */
void store_cut_after(struct insn_store *store, uint32_t index);

/* It holds until a link is added. */
struct graph *store_graph(struct insn_store *store);

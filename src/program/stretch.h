/*
 * Decodes consecutive instructions into the builder in one go, which is where most of an audit's time is
 * spent. It reads on past calls and branches, and only lists them: a loop that stopped at each would
 * cost more in mispredicted jumps than in decoding. For use inside this folder.
 */
#pragma once

#include "program/builder.h"

enum {
	LONGEST_STRETCH = 128 /* instructions */
};

/* Why an instruction needs more than decoding. */
enum {
	MARK_EVENT = 1 << 0, /* goes with each of the others */
	MARK_BRANCH = 1 << 1,
	MARK_CALL = 1 << 2,
	MARK_STOP = 1 << 3,      /* it may not go on to the next instruction */
	MARK_PATHS = 1 << 4,     /* paths_step() must see it */
	MARK_REFERENCE = 1 << 5, /* references_may_start_at() may hold */
};

struct event {
	uint32_t insn; /* an index into the builder's instructions */
	uint32_t marks;
};

struct stretch {
	/* The last is the stretch's last instruction, even if that has no marks. */
	struct event events[LONGEST_STRETCH];
	unsigned event_count;
};

/*
 * Decodes at least one instruction. It stops before `limit` or an instruction that the builder has, and
 * after one that may not go on to the next. With `stops_at_calls` it does not read past a call.
 */
void stretch_decode(struct function_builder *builder, struct stretch *stretch, struct span bytes,
		    uint64_t address, uint64_t limit, bool stops_at_calls);

/* The marker for the builder's decode cache. */
uint32_t stretch_mark(const void *builder, const struct insn *insn);

/* Forgets the instructions of the newest stretch that come after this one. */
void stretch_cut_after(struct function_builder *builder, uint32_t index);

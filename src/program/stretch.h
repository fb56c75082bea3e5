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

struct stretch {
	uint32_t last; /* an index into the builder's instructions */
	/* Those before the last that are not FLOW_NEXT, or that may matter to paths.h or references.h. */
	uint32_t events[LONGEST_STRETCH];
	unsigned event_count;
};

/*
 * Decodes at least one instruction. It stops before `limit` or an instruction that the builder has, and
 * after one that cannot go on to the next. With `stops_at_calls` it does not read past a call.
 */
void stretch_decode(struct function_builder *builder, struct stretch *stretch, struct span bytes,
		    uint64_t address, uint64_t limit, bool stops_at_calls);

/* The marker for the builder's decode cache; its context is the builder's `paths`. */
uint32_t stretch_mark(const void *paths, const struct insn *insn);

/* Forgets the instructions of the newest stretch that come after this one. */
void stretch_cut_after(struct function_builder *builder, uint32_t index);

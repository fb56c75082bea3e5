/* Reads the code by which a copy jumps through a table of its own: see switches.h. For use inside this
 * folder. */
#pragma once

#include "rewrite/study/switches.h"
#include "rewrite/verify/verifier.h"

enum {
	MOST_LOOKUP_INSNS = 24
};

/* The instructions that stand for a switch's load. */
struct table_lookup {
	uint64_t addresses[MOST_LOOKUP_INSNS];
	size_t count;
	uint64_t next;       /* the new instruction after them */
	struct span entries; /* of the new table, which nothing can change */
};

/* False unless the new code at `address` is such a lookup. */
bool dispatch_read_lookup(const struct verifier *verifier, const struct table_switch *choice,
			  uint64_t address, struct table_lookup *lookup);
/* Whether it adds an entry of the new table to the anchor, for the register `target`. */
bool dispatch_is_sum(const struct table_switch *choice, const struct insn *insn, unsigned target);
uint64_t dispatch_target(const struct table_switch *choice, struct span entries, uint32_t index);

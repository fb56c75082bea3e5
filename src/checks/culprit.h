/* Finds the instruction that let an attacker choose a pointer, for the witnesses of a finding. */
#pragma once

#include "checks/context.h"
#include "flow/search.h"

/* Fill in the first three fields, and leave the rest zeroed. One serves all of a function's findings. */
struct culprit_finder {
	struct function_audit *audit;
	/* Whether `reg` is beyond suspicion right after `insn`, which writes it or is a call. */
	bool (*is_sound)(const void *context, const struct insn *insn, unsigned reg);
	const void *context;
	struct search search;
};

/* Whether the instruction only copies `src` to `dst`, perhaps adding a constant. */
static inline bool passes_pointer_on(const struct insn *insn)
{
	if (insn->width != sizeof(uint64_t) || insn->src2 != REG_NONE || insn->shift ||
	    insn->extend != EXTEND_NONE)
		return false;
	return insn->op == OP_COPY || insn->op == OP_ADD || insn->op == OP_SUB;
}

/* The nearest write of `reg` that can be why it is not sound at `use`; NULL if the caller's value is. */
const struct insn *culprit_find(struct culprit_finder *finder, const struct insn *use, unsigned reg);
/* The same, but it looks further than a call that leaves `reg` alone. */
const struct insn *culprit_find_past_calls(struct culprit_finder *finder, const struct insn *use,
					   unsigned reg);

/* These add witnesses to the newest finding: what `insn` does to `reg`, or the way back from `use`. */
void culprit_blame(struct function_audit *audit, const struct insn *insn, unsigned reg);
void culprit_trace(struct culprit_finder *finder, const struct insn *use, unsigned reg);

/*
 * What is sure about the numbers in registers: enough to show that a load stays inside read-only
 * memory. Nothing survives a trip through the stack, where an attacker could change it.
 */
#pragma once

#include "object/object.h"

struct numbers {
	uint64_t address[REG_GENERAL_COUNT]; /* of the registers in `exact` */
	uint32_t most[REG_GENERAL_COUNT];    /* the largest value of each one's low half */
	uint8_t twin[REG_GENERAL_COUNT];     /* of those in `copies`: a register with the same low half */
	uint32_t exact;
	uint32_t copies;
	uint32_t narrow; /* their high half is zero */
	uint32_t fixed;  /* constants, and what was read from read-only memory */

	/* The flags are those of comparing `compared` with a number that is at most `limit`. */
	uint32_t limit;
	uint8_t compared; /* or REG_NONE */
	bool compared_whole;
};

/* Intersects two sets of registers, and returns whether that changed the first. */
static inline bool keep_only(uint32_t *set, uint32_t kept)
{
	bool changed = (*set & ~kept) != 0;

	*set &= kept;
	return changed;
}

void numbers_init(struct numbers *numbers);
void numbers_forget(struct numbers *numbers, regset registers);

/* `is_fixed_load` is what numbers_show_fixed_load() says of the instruction. */
void numbers_step(struct numbers *numbers, const struct insn *insn, bool is_fixed_load);
/* Adds that `condition` holds of the flags. */
void numbers_assume(struct numbers *numbers, enum insn_condition condition);
/* Returns whether `into` changed. */
bool numbers_join(struct numbers *into, const struct numbers *from);

/* Whether the instruction loads from a read-only place, or a read-only table that it cannot overrun. */
bool numbers_show_fixed_load(const struct numbers *numbers, const struct object *object,
			     const struct insn *insn);

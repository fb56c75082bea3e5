/*
 * What is known about the numbers and stack addresses in registers and stack slots. It is much
 * richer and slower than a frame, and is meant for the few functions whose sp does not stay fixed.
 */
#pragma once

#include "analysis/bounds/quantity.h"
#include "flow/graph.h"
#include "isa/machine.h"

/* The general registers come first among the values. */
enum {
	VALUE_EARLIER_SP = REG_GENERAL_COUNT, /* from before the last variable allocation */
	VALUE_ALLOCATED,                      /* the size of that allocation */
	VALUE_LEFT,                           /* the two sides that the flags compare */
	VALUE_RIGHT,
	VALUE_FIRST_CELL,

	MOST_CELLS = 40,
};

/* A stack slot; or, with a size of 0, a name under which a range is remembered. */
struct cell {
	uint64_t symbol;
	uint64_t offset;
	uint32_t size;
};

struct bounds {
	uint32_t value_count;
	uint8_t compared_width; /* 0 when the flags say nothing */
	bool has_allocated;     /* something variable has been taken from sp */
	/* Assumes that a copy of sp in the frame only takes an allocation back, and is no local's address. */
	bool trusts_saved_sp;
	/* The lowest offset from the entry sp whose address was taken. Others may write from there up. */
	int64_t lowest_exposed;
	struct quantity values[VALUE_FIRST_CELL + MOST_CELLS];
	struct cell cells[MOST_CELLS]; /* oldest first */
};

/* The symbol of sp at the function's entry. */
#define ENTRY_SYMBOL ((uint64_t)0xd1342543de82ef95)

/* bounds.c */

void bounds_start(struct bounds *bounds, const struct machine *machine);

/* The range of `left - right`, as far as their symbols show it. */
struct range bounds_distance(const struct bounds *bounds, struct quantity left, struct quantity right);
/* `value`, narrowed by what is known of the quantities that are related to it. */
struct quantity bounds_tighten(const struct bounds *bounds, const struct machine *machine,
			       struct quantity value);
struct quantity bounds_extend(const struct bounds *bounds, struct quantity value, enum insn_extend extend);

/* The reverse: narrows all that is related to `value`. */
void bounds_narrow(struct bounds *bounds, struct quantity value);
/* Keeps a number's range for when the same number is computed again. */
void bounds_remember(struct bounds *bounds, struct quantity value);
/* The stack is touched at `address`, so the lowest touched address is no higher. */
void bounds_touch(struct bounds *bounds, const struct machine *machine, struct quantity address);

/* Gives `fresh`, and keeps it in the slot, if the slot's content is not known. */
struct quantity bounds_load(struct bounds *bounds, struct quantity address, unsigned size,
			    struct quantity fresh);
void bounds_store(struct bounds *bounds, struct quantity address, unsigned size, struct quantity value);
void bounds_clobber(struct bounds *bounds, struct quantity address, unsigned size);
/* Forgets the numbers that a callee, or a store through a pointer, may have changed. */
void bounds_clobber_exposed(struct bounds *bounds);
/* Whether some slot of the stack holds the value. */
bool bounds_holds(struct bounds *bounds, struct quantity value);

/* bounds_step.c */

/* The address that the instruction accesses. */
struct quantity bounds_address(const struct bounds *bounds, const struct machine *machine,
			       const struct insn *insn);
/* A call leaves the registers in `preserved` alone. */
void bounds_step(struct bounds *bounds, const struct machine *machine, const struct insn *insn,
		 regset preserved);

/* bounds_paths.c */

/* Adds that `condition` holds for `insn`, which is a conditional branch or a select. */
void bounds_assume(struct bounds *bounds, const struct machine *machine, const struct insn *insn,
		   enum insn_condition condition);
/* Merges two paths into a block. Returns whether `into` changed. */
bool bounds_join(struct bounds *into, const struct bounds *from, const struct machine *machine,
		 uint32_t block, bool closes_loop);

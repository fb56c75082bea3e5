/* Runs the DWARF expression of a rule on what is known of a frame. */
#pragma once

#include "analysis/frame/frame.h"
#include "cfi/rows.h"

struct evaluation {
	const struct machine *machine;
	const struct cfi_target *target;
	const struct frame *frame;
	uint64_t pc;

	/* Results. */
	bool reads_pc;
	bool reads_restored_register; /* one that holds the caller's value again, and so no address in this
					 frame */
	bool reads_empty_slot;        /* a known place on the stack, which holds nothing known */
};

/* FRAME_UNKNOWN unless it is arithmetic and loads. A register's rule starts with the CFA on the stack. */
struct frame_value unwind_evaluate(struct evaluation *evaluation, const struct cfi_rule *rule,
				   bool starts_with_cfa);

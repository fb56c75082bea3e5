/* What an unwinder can rely on at an instruction, and whether a row relies on nothing else. */
#pragma once

#include "checks/unwind/judge.h"

/*
 * The strict frame before the instruction, less the slots that a signal would overwrite. At a call the row
 * also serves while the callee runs, so the registers that it may change are left out too.
 */
const struct frame *unwinder_view(const struct frame_analysis *frames, const struct insn *insn);

/* Whether the frame analysis can tell what a rule for this column should be. */
bool column_is_tracked(const struct machine *machine, unsigned return_column, unsigned column);

/* Holds rows to a stricter standard than the audit's: one that is in doubt is wrong. */
struct row_prover {
	const struct frame_analysis *frames;
	struct unwind_subject subject;
	/* The last that was proven. */
	const struct frame *view;
	uint64_t row_start;
};

struct row_prover row_prover_of(const struct frame_analysis *frames);
/* `rows` stands at the instruction's row. */
bool row_is_proven(struct row_prover *prover, const struct cfi_rows *rows, const struct insn *insn);

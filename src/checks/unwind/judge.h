/* Holds one row of an unwind table against what the code has done to the frame by then. */
#pragma once

#include "analysis/frame/frame.h"
#include "cfi/rows.h"

enum fault {
	FAULT_CFA,
	FAULT_REGISTER,
	FAULT_RA_STATE,
	FAULT_COUNT,
};

struct verdict {
	unsigned faults;   /* a bit for each enum fault */
	const char *doubt; /* why some rule could be shown neither right nor wrong, or NULL */

	bool is_plain; /* right in the usual way, which unwind_stays_plain() can build on */

	/* With FAULT_REGISTER: the first wrong rule's DWARF number, and the value that it should lead to. */
	unsigned column;
	struct frame_value expected;

	bool cfa_is_unknown; /* the rule leads to nothing that the analysis knows, although it knows sp */
	bool is_too_large;   /* for the offsets of the analysis */
	bool reads_pc;       /* so it holds for one instruction only */
	bool cfa_varies;     /* the rule gives a stack address at no fixed distance from the true CFA */
	bool paths_disagree; /* about the CFA's register or the signing */

	uint8_t signing; /* with FAULT_RA_STATE: the return address's true state, such as FRAME_SIGNED */
};

/* What stays the same throughout a function. */
struct unwind_subject {
	const struct machine *machine;
	const struct cfi_target *target;
	bool takes_shortcuts;
	bool may_lack_caller; /* it is the entry point, or a thread's, or a signal trampoline */
	const struct insn
		*unsaving_exit; /* one that hands back a register changed which was never saved, or NULL */
	regset preserved;       /* the registers that an unwinder must get back, but for sp */
};

/* Whether the function has the shape of an outlined routine: one block, with no call. */
bool unwind_may_be_outlined(const struct machine *machine, const struct graph *graph);

/* Whether it leaves by a system call, as a thread or a signal handler does. */
bool unwind_block_ends_thread(const struct machine *machine, const struct graph *graph,
			      const struct block *block);

struct unwind_subject unwind_subject_of(const struct frame_analysis *frames);

struct verdict unwind_judge(const struct unwind_subject *subject, const struct cfi_rows *rows,
			    const struct frame *frame, uint64_t pc);

/* Whether unwind_judge() would give a plain verdict. */
bool unwind_is_plain(const struct unwind_subject *subject, const struct cfi_rows *rows,
		     const struct frame *frame);

/* Whether a plain verdict on `judged` holds for `frame` too, under the same row. False says nothing. */
bool unwind_stays_plain(const struct cfi_rows *rows, const struct frame *judged, const struct frame *frame);

/* The outermost frame has none, and a signal frame's is not found through a call. */
static inline bool unwind_has_caller(const struct cfi_rows *rows)
{
	return !rows->cie->signal_frame &&
	       cfi_row_rule(&rows->row, rows->cie->return_address_register).kind != CFI_RULE_UNDEFINED;
}

/* Whether the two are the same, however they are signed. */
static inline bool unwind_same_value(struct frame_value left, struct frame_value right)
{
	left.signing = right.signing;
	return frame_value_equal(left, right);
}

/* A slot that holds the value, or NULL. */
const struct frame_slot *unwind_find_slot(const struct frame *frame, struct frame_value value);
/* A register that holds the value, or REG_NONE. */
unsigned unwind_find_register(const struct frame *frame, struct frame_value value);

/* The state of checking one function, which walk.c and ranges.c share. */
#pragma once

#include "checks/unwind/disputes.h"
#include "checks/unwind/judge.h"
#include "checks/unwind/style.h"

/* A finding whose range may still grow. */
struct wrong_range {
	const struct insn *first; /* NULL if there is none */
	const struct insn *last;
	size_t finding;        /* its place in the log */
	bool has_call;         /* so that an exception can pass through it */
	const char *directive; /* that mends the first row, or NULL */
};

struct walk {
	struct function_audit *audit;
	const struct frame_analysis *frames;
	struct unwind_subject subject;
	struct row_finder *finder;
	const struct cfi_rows *rows; /* the finder's */

	struct verdict verdict;
	const struct frame *judged; /* the frame that it is for */
	uint64_t signing_address;   /* the last one that was checked */
	bool noted_missing;
	bool is_too_large; /* some row was, and so sp is not known from there on */

	/* These matter only once there is a fault. */
	struct wrong_range ranges[FAULT_COUNT];
	const bool *disputed; /* by block */
	struct table_style style;
	bool noted_synchronous;
};

static inline bool walk_has_open_range(const struct walk *walk)
{
	return walk->ranges[FAULT_CFA].first || walk->ranges[FAULT_REGISTER].first ||
	       walk->ranges[FAULT_RA_STATE].first;
}

/* Begins, extends or ends a range for each kind of fault, by the verdict on this instruction. */
void walk_track_ranges(struct walk *walk, const struct insn *insn);
void walk_end_ranges(struct walk *walk);

/*
 * Decides from two files alone whether the second is a faithful rewrite of the first: a new layout, or a
 * repair. It knows nothing of what the rewriter chose, and shares no code that encodes with it.
 */
#pragma once

#include "rewrite/survey/survey.h"

enum rewrite_fault_kind {
	FAULT_HEADER,
	FAULT_BYTES,
	FAULT_PATCH,
	FAULT_INSTRUCTION,
	FAULT_UNWIND,
	FAULT_LANDING_PAD,
	FAULT_MARK,
	FAULT_SIGNING,
};

struct rewrite_fault {
	enum rewrite_fault_kind kind;
	uint64_t address; /* in the new file; 0 if the fault has none */
	const char *message;
};

/* What a repair has added, as the verifier counts it. */
struct additions {
	size_t added_entries;
	size_t mended_entries;
	size_t signed_functions; /* those that share code count as one */
	size_t pads;
	size_t rerouted_jumps;
	bool is_stack_protected;
	fix_set marks;
};

struct verification {
	VECTOR(struct rewrite_fault) faults; /* none if the rewrite is faithful */
	size_t patches;
	size_t instructions; /* of new code that was matched with old */

	bool is_repair;
	struct additions additions;
	/* The findings of the new file's audit. For a mark that was added, also what it could not check. */
	VECTOR(struct unmended) remaining;

	struct arena arena;
};

/* A survey for these serves to verify any repair. */
static inline fix_set verified_fixes(const struct binary *old)
{
	return fixes_of_machine(old->machine) & (FIX_BIT(FIX_NX) | FIXES_WITH_CODE);
}

/* In each of these, whatever is wrong with the new file is a fault, even that it is no ELF file. */
void verify_layout(struct verification *verification, const struct binary *old, struct span new_bytes);
/* The survey is of the old file. The new one is audited for `audited`, and for all that was changed. */
void verify_repair(struct verification *verification, const struct survey *survey, struct span new_bytes,
		   fix_set audited);
/* By whichever of the two contracts fits the new file. */
void verify_rewrite(struct verification *verification, const struct binary *old, struct span new_bytes);
void verification_deinit(struct verification *verification);

/* "header", "bytes", "patch", "instruction", "unwind", "landing-pad", "mark" or "signing". */
const char *rewrite_fault_kind_name(enum rewrite_fault_kind kind);

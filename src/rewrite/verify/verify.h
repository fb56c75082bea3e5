/*
 * Decides from two files alone whether the second is a faithful rewrite of the first. It knows
 * nothing of how the layout was chosen, and shares no code that encodes with the rewriter.
 */
#pragma once

#include "rewrite/verify/binary.h"

enum rewrite_fault_kind {
	FAULT_HEADER,
	FAULT_BYTES,
	FAULT_PATCH,
	FAULT_INSTRUCTION,
	FAULT_UNWIND,
	FAULT_LANDING_PAD,
};

struct rewrite_fault {
	enum rewrite_fault_kind kind;
	uint64_t address; /* in the new file; 0 if the fault has none */
	const char *message;
};

struct verification {
	VECTOR(struct rewrite_fault) faults; /* none if the rewrite is faithful */
	size_t patches;
	size_t instructions; /* of new code that was matched with old */
	struct arena arena;
};

/* Whatever is wrong with the new file is a fault, even that it is no ELF file. */
void verify_rewrite(struct verification *verification, const struct binary *old, struct span new_bytes);
void verification_deinit(struct verification *verification);

/* "header", "bytes", "patch", "instruction", "unwind" or "landing-pad". */
const char *rewrite_fault_kind_name(enum rewrite_fault_kind kind);

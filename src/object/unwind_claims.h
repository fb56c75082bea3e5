/* What the unwind tables say about an address. It may be wrong: hold it against the code. */
#pragma once

#include "base/map.h"
#include "cfi/rows.h"
#include "object/object.h"

enum __attribute__((packed)) claim_kind {
	CLAIMS_NOTHING,   /* no table, or a rule too odd to tell */
	CLAIMS_NO_CALLER, /* the outermost frame of a stack, or a signal trampoline */
	CLAIMS_NO_FRAME,  /* the stack is as at a function's entry */
	CLAIMS_FRAME,
};

struct frame_claim {
	uint64_t start;
	int64_t cfa_offset;
	uint16_t cfa_register;
	enum claim_kind state;
	bool is_signed;
	regset saves; /* the registers that the caller wants back, and that are on the stack */
};

struct frame_claim frame_claim_of(const struct object *object, const struct cfi_fde *fde,
				  const struct cfi_row *row);

struct landing_site {
	uint64_t start;
	uint64_t end;
	uint64_t pad;
};

/* One FDE's part of the vectors below. */
struct viewed_fde {
	const struct cfi_fde *fde;
	size_t first_rule;
	size_t rule_count;
	size_t first_site;
	size_t site_count;
};

/* Reads each FDE when it is first asked about. Zero it, and set `object`. */
struct unwind_claims {
	const struct object *object;
	struct viewed_fde current;
	struct frame_claim last_rule; /* most questions are about the same row as the one before */
	uint64_t last_rule_size;
	VECTOR(struct viewed_fde) viewed;
	struct map viewed_by_start;
	VECTOR(struct frame_claim) rules;
	VECTOR(struct landing_site) sites;
	bool damaged; /* an exception table could not be read */
	struct cfi_rows rows;
};

/* Forgets what it has read. `likely`, which may be NULL, is the FDE that questions will be about. */
void unwind_claims_reset(struct unwind_claims *claims, const struct cfi_fde *likely);
void unwind_claims_deinit(struct unwind_claims *claims);

/* CLAIMS_NOTHING where there is no table. */
struct frame_claim claimed_frame(struct unwind_claims *claims, uint64_t address);

/* Whether the tables allow a jump between these two: false only if they describe different frames. */
bool claims_allow_jump(struct unwind_claims *claims, uint64_t from, uint64_t to);

/* Where an exception thrown at this address lands, or 0. */
uint64_t claimed_landing_pad(struct unwind_claims *claims, uint64_t address);

/*
 * One audit of a file, from which all is kept that says what can be mended in it. A repair is planned from
 * this. The verifier takes one of its own, to know what the old code does.
 */
#pragma once

#include "object/code.h"
#include "rewrite/study/binary.h"
#include "rewrite/survey/fix.h"

/* Code of a function. Ranges of different functions may overlap. */
struct owned_range {
	uint64_t start;
	uint64_t end;
	uint64_t function;
};

/* The right row for code that has none, or a wrong one. */
struct mended_row {
	uint64_t start;
	uint64_t end;
	const struct cfi_kept_row *row;
	bool is_for_signing; /* the old one is tolerable while the return address stays unsigned */
};

/* The range of an unwind entry to add. Mended rows cover all of it but padding. */
struct missing_entry {
	uint64_t start;
	uint64_t end;
	bool b_key;
};

/*
 * The return address can be signed exactly while sp differs from the CFA. Functions that share such code form
 * a group, which is signed as a whole or not at all. A group is named by the address of one of them.
 */
struct signing_step {
	uint64_t address; /* of an instruction that first lowers sp, or that restores it */
	uint64_t group;
	regset restored; /* saved registers that it finds restored already, so that its stub needs no rules
			    for them */
	bool signs;      /* before the instruction; else it authenticates after it */
};

/* A pad that replaces an idle word, or that has room for a jump to a stub after it. */
struct pad_site {
	uint64_t address;
	unsigned kinds; /* LANDS_* */
	bool needs_stub;
};

/* A tail call that must go through a linker's register to be let in by a function's pad. */
struct rerouted_jump {
	uint64_t address;
	unsigned scratch;
};

/* An instruction that puts a code address in a register. */
struct address_maker {
	uint64_t address;
	uint64_t value;
};

/*
 * A switch whose cases have no room for pads. Its table stays, but counts double from a new anchor, and so
 * leads to a pad and a jump for each case.
 */
struct spread_switch {
	uint64_t addition; /* the address of the instruction that adds the entry to the anchor */
	uint64_t anchor;
	const uint64_t *cases; /* rising */
	size_t case_count;
	/* REG_NONE, or a free register. The jump that follows then uses that, and the others keep their old
	 * values. */
	unsigned scratch;
};

/* Each vector is in address order. */
struct survey {
	const struct binary *binary;
	fix_set fixes;
	VECTOR(struct owned_range) code;
	VECTOR(struct unmended) unmended;

	VECTOR(struct mended_row) rows;
	VECTOR(struct missing_entry) missing;

	VECTOR(struct signing_step) signing_steps;
	VECTOR(struct owned_range) signed_code; /* disjoint; `function` is the group */

	VECTOR(struct pad_site) pads;
	VECTOR(struct rerouted_jump) rerouted;
	VECTOR(struct spread_switch) switches;
	VECTOR(uint64_t) renamed; /* functions with no room, whose pointers can all go to a new pad */
	VECTOR(struct address_maker) makers; /* of those */
	VECTOR(uint64_t) rehandled; /* starts of entries whose handlers must be reached through new pads */

	fix_set barred; /* those for which something is unmended */

	struct arena arena;
};

/* The binary must outlive the survey. Rows are worked out whatever the fixes are. */
void survey_take(struct survey *survey, const struct binary *binary, fix_set fixes);
void survey_deinit(struct survey *survey);

/* Whether the section holds only pointers to functions, with relocations or without. */
static inline bool survey_is_function_array(const struct section *section)
{
	return section->header.sh_type == SHT_INIT_ARRAY || section->header.sh_type == SHT_FINI_ARRAY;
}

static inline const struct mended_row *survey_row_at(const struct survey *survey, uint64_t address)
{
	const struct mended_row *mended = sorted_floor(SORTED(&survey->rows), address);

	return mended && address < mended->end ? mended : NULL;
}

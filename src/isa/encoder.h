/*
 * Makes and changes the instructions of a machine whose code is words, so that the rewriter can move
 * them. The verifier must not use this: it has isa/recognizer.h.
 */
#pragma once

#include "isa/insn.h"
#include "isa/word.h"

#include <stddef.h>

enum {
	MAX_COPY_WORDS = 4
};

struct encoder {
	uint32_t jump; /* unconditional, and still to be given its target */

	uint32_t sign; /* the return address, by hints that older processors ignore */
	uint32_t authenticate;

	/* The landing pad for these LANDS_* kinds. */
	uint32_t (*pad)(unsigned kinds);
	uint32_t (*copy_register)(unsigned to, unsigned from);
	uint32_t (*jump_to_register)(unsigned reg);
	/* Adds twice what `addition` adds, to the register `from`. */
	uint32_t (*add_doubled)(uint32_t addition, unsigned to, unsigned from);
	/* Writes words that put `value` in a register when they stand at `address`. Gives their count. */
	size_t (*make_address)(unsigned reg, uint64_t value, uint64_t address,
			       uint32_t words[MAX_COPY_WORDS]);

	/* These take a direct jump, branch or call. It gets `reach` bytes back, and a word less forwards. */
	int64_t (*reach)(uint32_t branch);
	uint32_t (*retarget)(uint32_t branch, uint64_t from, uint64_t to);
	uint32_t (*invert)(uint32_t conditional_branch);

	/* Whether this INSN_PC_RELATIVE instruction can be made again in code that starts at `address`. */
	bool (*can_move)(const struct insn *insn, uint32_t word, uint64_t address);

	/* Writes words that do at `to` what `word`, no direct branch, did at `from`. Gives their count. */
	size_t (*copy)(uint32_t word, uint64_t from, uint64_t to, uint32_t words[MAX_COPY_WORDS]);

	/* Whether an erratum forbids making these two neighbours. A nop between them mends that. */
	bool (*must_separate)(uint32_t first, uint32_t second);
};

static inline bool within_reach(uint64_t from, uint64_t to, int64_t reach)
{
	return (int64_t)(to - from) >= -reach && (int64_t)(to - from) < reach;
}

/* The state of the walk through old and new code that code.c leads. For use inside this folder. */
#pragma once

#include "rewrite/study/study.h"
#include "rewrite/verify/unwind_match.h"

/* Two addresses at which the programs must be in the same state. */
struct pair {
	uint64_t old;
	uint64_t new;
	uint64_t branch; /* the old conditional branch that led here and has that state too, or 0 */
	/* Between the load and the jump of this switch the entry differs, being one of these. */
	const struct table_switch *choice;
	struct span entries;
};

struct code_walk {
	struct verifier *verifier;
	struct unwind_matcher unwinding;
	struct code_study *study; /* of the old file */
	uint32_t *roles;          /* of each place in the new code: see walk.c */
	VECTOR(struct pair) pending;
	VECTOR(uint64_t) pads; /* in the new code */
	struct map cases;      /* those of them that a table leads to */
};

void code_walk_init(struct code_walk *walk, struct verifier *verifier);
void code_walk_deinit(struct code_walk *walk);

static inline void walk_expect(struct code_walk *walk, struct pair pair)
{
	vector_push(&walk->pending, pair);
}

/* Always false. */
bool walk_mismatch(struct code_walk *walk, uint64_t old, uint64_t new, const char *complaint);

/* These take an address in the new code. */
bool walk_has_reached(const struct code_walk *walk, uint64_t address);
bool walk_is_copy_of(const struct code_walk *walk, uint64_t address, uint64_t old);

/* Notes that `new` is the copy of `old`, or with NULL that it is inserted. It must overlap no other. */
bool walk_claim(struct code_walk *walk, const struct insn *new, const struct insn *old);
/* A frame is looked up by its instruction's first byte, and a caller's by the last. */
enum unwind_match walk_match_unwinding(struct code_walk *walk, const struct insn *old,
				       const struct insn *new);
/* Both of those, where `new` stands for `old`; `is_entrance` unless control can only come from just before.
 */
bool walk_accept(struct code_walk *walk, const struct insn *old, const struct insn *new, bool is_entrance);

/* In instructions.c: checks the instructions at a pair, neither of which is silent, and expects what follows.
 */
void walk_match_instructions(struct code_walk *walk, struct pair pair);

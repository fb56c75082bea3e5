/*
 * What the verifier of a layout must tell from a machine's instructions, beyond what the decoder says. Each
 * span is one whole instruction. It shares no code with the machine's mover, whose work it has to judge.
 */
#pragma once

#include "base/util.h"
#include "isa/recognizer.h"

/* Sets of the machine's flags. */
struct flag_use {
	uint32_t read;
	uint32_t overwritten; /* whatever the operands are */
};

struct matcher {
	uint32_t all_flags;
	uint8_t patch_size;      /* of the jump that leads from old code to a copy */
	uint32_t rseq_signature; /* the four bytes before the abort handler of a restartable sequence */

	struct span above_or_equal; /* a branch with that test of the flags */

	/* Whether this FLOW_JUMP or FLOW_BRANCH is in a form that every processor reads alike. */
	bool (*is_plain_branch)(struct span bytes);
	/* What a conditional branch and another instruction test, whatever their targets. */
	enum test_relation (*compare_tests)(struct span branch, struct span other);
	/* For an instruction that reads or writes flags. NULL if it always uses all of them. */
	struct flag_use (*flag_use)(struct span bytes);
	/* Whether `other` is the same direct call, whatever its target. */
	bool (*is_same_call)(struct span call, struct span other);
	/*
	 * Whether `new` is the pc-relative instruction `old`, moved by `distance` and still naming the same
	 * address. NULL where that takes other instructions.
	 */
	bool (*is_moved_operand)(struct span old, struct span new, uint64_t distance);
};

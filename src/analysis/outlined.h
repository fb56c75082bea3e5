/*
 * Clang's -Oz moves any repeated run of instructions into a shared routine, which then works in its
 * caller's frame: it may compare the canary, or move sp. A call to one stands for its instructions.
 */
#pragma once

#include "object/object.h"

enum {
	LONGEST_OUTLINED = 32
};

struct outlined {
	struct insn insns[LONGEST_OUTLINED]; /* without the last branch */
	unsigned count;
	bool ends_in_call; /* it jumps on to an ordinary function, rather than returning */
};

/* False unless the instruction calls one short, straight run of instructions. */
bool outlined_read(const struct object *object, const struct insn *call, struct outlined *outlined);

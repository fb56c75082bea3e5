/*
 * Compilers move repeated instructions into functions of their own, which work on the caller's
 * registers as they are. Such a function, and any other that is short, straight and private to the
 * file, is judged as a part of each caller.
 */
#pragma once

#include "checks/context.h"

struct routine {
	const struct insn *insns; /* up to the return or jump that ends it */
	uint32_t count;           /* 0 if the code is not of this kind */
};

/* The instructions come from the arena. */
struct routine routine_read(const struct object *object, uint64_t address, struct arena *arena);

/*
 * Runs after the last function. Drops what was found in an outlined function for want of knowing its
 * callers, if all of those are known, and files what the callers found there under it.
 */
void routine_settle_findings(struct audit *audit, bool (*depends_on_caller)(const struct rule *rule));

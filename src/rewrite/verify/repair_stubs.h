/* Holds the added code of a repair against the old instructions that it stands for. For use inside this
 * folder. */
#pragma once

#include "rewrite/verify/unwind_match.h"

struct stub_check {
	struct verifier *verifier;
	struct unwind_matcher matcher;
	bool *is_reached; /* for each added word */
	size_t renamed_makers;
};

/* The stub at `stub` must run the old instructions from `start` to `end`, and then go on as they would. */
void stub_check_detour(struct stub_check *check, uint64_t start, uint64_t end, uint64_t stub);

/* `pad` must be an added pad for exactly this LANDS_* kind, and then jump to `target`. */
void stub_check_pad(struct stub_check *check, uint64_t pad, uint64_t target, unsigned kind);

/* Whether the new file unwinds alike at two addresses. Records the fault if not. */
bool stub_check_same_row(struct stub_check *check, uint64_t address, uint64_t like);

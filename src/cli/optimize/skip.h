/* --skip, which the commands that rewrite code share. */
#pragma once

#include "cli/addresses.h"
#include "elf/symbols.h"
#include "rewrite/study/binary.h"

extern const struct option_spec option_skip;

/*
 * Gives an address within each function that is named. With `needs_entry`, an address must lie in an unwind
 * entry, and else in the code. Reports a failure itself.
 */
bool skipped_functions_read(struct addresses *skipped, const struct invocation *invocation,
			    const struct binary *binary, const struct symbols *symbols, bool needs_entry);

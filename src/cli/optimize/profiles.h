/* The options of `optimize` that name profiles, and what they were taken on. */
#pragma once

#include "cli/command.h"
#include "rewrite/profile/load.h"

extern const struct option_spec option_profile;
extern const struct option_spec option_profiled_as;
extern const struct option_spec option_profiled_file;

/* Adds up all that were given for the first operand. Reports a failure itself. */
bool profiles_read(struct profile *profile, const struct invocation *invocation, const struct binary *binary,
		   const struct symbols *symbols);

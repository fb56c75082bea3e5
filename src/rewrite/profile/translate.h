/* Gives a profile that was taken on an optimized file back to the original's blocks. */
#pragma once

#include "rewrite/profile/carry.h"

/* Fills `foreign` from a profile of this file, whether or not it has been optimized. */
bool translate_profile(struct foreign_profile *foreign, const struct profile *profile,
		       const struct binary *profiled, struct error *error);

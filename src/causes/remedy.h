/* Chooses the advice that fits what made a cause's code. */
#pragma once

#include "causes/group.h"

/* `source_has_option`: the rest of the group's source was built with it. `is_guess` adds the alternative. */
const char *remedy_for(const struct group *group, bool source_has_option, bool is_guess,
		       const struct origins *origins);

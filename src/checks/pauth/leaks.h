/* The backward analysis: whether the result of an authentication can be seen before it is checked. */
#pragma once

#include "checks/context.h"

/* Reports each authentication oracle. `sources` has trust_source() of each instruction. False past the
 * budget. */
bool leaks_check(struct function_audit *audit, const uint8_t *sources);

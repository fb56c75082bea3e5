/* A thread that clone() starts has a new stack, which holds no return address. */
#pragma once

#include "checks/unwind/finder.h"

/* Reports each child's path whose row still claims a caller. */
void unwind_check_clones(struct function_audit *audit, struct row_finder *finder);

/*
 * A function's graph can have edges that never run: after a call that fails to return for its
 * arguments, from a table entry that no index selects, or to where a compiler left nothing for a case
 * that cannot happen. The frames past such an edge are wrong, and the table may well be right.
 */
#pragma once

#include "analysis/frame/frame.h"
#include "checks/unwind/finder.h"

/* Whether such an edge may lead to each block. The array lies in the function's scratch memory. */
const bool *unwind_find_disputes(const struct function_audit *audit, const struct frame_analysis *frames,
				 const struct placed_block *placed);

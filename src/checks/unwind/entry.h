/* Decides from a function's code how it is entered, where its first row claims that a frame is in place. */
#pragma once

#include "checks/unwind/finder.h"

/* Gives the frames to hold the rows against. With NULL, `outcome` has what to make of the function. */
const struct frame_analysis *unwind_choose_frames(struct function_audit *audit, struct row_finder *finder,
						  struct outcome *outcome);

/* Whether the table says that the function starts with a frame in place. */
bool unwind_claims_frame(const struct function *function);

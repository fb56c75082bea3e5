/* Holds the rows of one function against its frames. */
#pragma once

#include "checks/unwind/finder.h"

/* The kinds of memo. The key of each is the start of a part that some function runs. */
enum {
	MEMO_PART_FITS,
	MEMO_PART_MISFITS,
};

struct outcome unwind_walk(struct function_audit *audit, const struct frame_analysis *frames,
			   struct row_finder *finder);

/* What a report is about, as the user gave it. Shards and saved reports add up to the same as one whole run.
 */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "report/audit/path.h"

/* A zeroed run is empty and ready. It stays so for a report of release 0.1. */
struct run {
	string_list inputs;
	string_list options; /* those that bear on the results, such as "--require bti" */
	struct map seen;
	struct arena arena;
};

/* These copy the text, unless the run has it already. */
void run_add_input(struct run *run, const char *input);
void run_add_option(struct run *run, const char *option);
/* Sorts the options, since it does not matter which of them were given to `merge`. */
void run_finish(struct run *run);
void run_deinit(struct run *run);

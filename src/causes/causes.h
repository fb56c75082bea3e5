/* Groups the findings of one audit by what made them, and says how to mend each group. */
#pragma once

#include "checks/audit.h"
#include "input/debug.h"

struct cause_range {
	struct location start;
	uint64_t size;
};

/* Its texts hold no counts, so they stay true when a baseline accepts some of its findings. */
struct cause {
	const char *check;
	const char *summary;
	const char *remedy;
	const char *evidence;       /* why these findings belong together and to this owner, or NULL */
	const char *language;       /* "go", "rust", "c", "c++", "assembly", ..., or NULL */
	const char *toolchain;      /* such as "GCC 14.2.0", or NULL */
	const char *source;         /* a source or object file, or NULL */
	bool is_guess;              /* the language or the source is only likely */
	struct cause_range *ranges; /* by address */
	size_t range_count;
	uint64_t functions;
	uint64_t findings;
};

/* All of it lies in the arena that causes_find() was given. */
struct causes {
	struct cause *items; /* worst first */
	size_t count;
	size_t *of_finding; /* for each finding of the result, the position of its cause */
};

/* The library has no reader of debug data, so the program hands in that of input/debug.h. */
struct debug_reader {
	struct debug_data *data;
	const char *(*function_name)(struct debug_data *data, uint64_t address);
	bool (*find_unit)(struct debug_data *data, uint64_t address, struct debug_unit *unit);
};

/* Call it from an observer's on_end(), when the result is complete. `debug` may be NULL. */
struct causes causes_find(const struct audit *audit, const struct audit_result *result,
			  const struct debug_reader *debug, struct arena *arena);

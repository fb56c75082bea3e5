/* What made a function: its language, toolchain and source, from the best clue that the file has. */
#pragma once

#include "causes/causes.h"
#include "causes/rust_code.h"
#include "causes/source_map.h"
#include "causes/toolchains.h"
#include "checks/context.h"

enum clue {
	CLUE_NONE,
	CLUE_GO_TABLE,
	CLUE_DEBUG_DATA,
	CLUE_SYMBOL_TABLE,
	CLUE_MANGLING,
	CLUE_STAMP,
	CLUE_STUBS,
	CLUE_START_FILE,

	/* These only make it likely. */
	CLUE_RUST_LANDMARKS,
	CLUE_NO_UNWIND_ENTRY,
	CLUE_NEIGHBOURS,
	CLUE_RUN_BY_LOADER,
	CLUE_COUNT,
	CLUE_FIRST_GUESS = CLUE_RUST_LANDMARKS,
};

struct origin {
	enum language language;
	enum clue clue;
	const char *toolchain; /* or NULL */
	const char *source;    /* or NULL; never for Go and Rust, which are built as a whole */
};

struct origins {
	const struct audit *audit;
	const struct debug_reader *debug; /* or NULL */
	struct arena *arena;
	struct toolchains toolchains;
	struct source_map sources;
	struct rust_code rust;
	bool is_mostly_described; /* by unwind entries */

	/* Neighbours mostly share their unit. */
	const char *last_producer;
	const char *last_toolchain;
};

/*
 * What it gives holds as long as the image, the debug data and the arena do. Without `for_functions` it
 * serves only origin_of_file(), and costs less.
 */
void origins_init(struct origins *origins, const struct audit *audit, const struct debug_reader *debug,
		  bool for_functions, struct arena *arena);
void origins_deinit(struct origins *origins);

struct origin origin_of_function(struct origins *origins, struct address_range function);
/* What made most of the file. It does not open the debug data, which a note is not worth. */
struct origin origin_of_file(const struct origins *origins);

/*
 * Finds out whether calls return. A function returns if some path from its entry gets to a return,
 * passing only calls that return themselves; the least fixed point of that is found on demand.
 *
 * Answers are kept in the program, for all threads. They depend only on the file, so a race repeats
 * work but changes nothing.
 */
#pragma once

#include "base/map.h"
#include "discover/program.h"

/* A function whose answer is being worked out. */
struct open_question {
	uint64_t address;
	struct extent extent;
	uint32_t first_waiting; /* 1 + an index into `waiting`, or 0 */
	bool returns;
};

/* A place to walk on from. */
struct open_path {
	uint64_t address; /* 0 for a tail call: the function returns if the callee does */
	uint32_t question;
	uint32_t next_waiting;
};

/* One thread's scratch memory. Zero it, and set `program`. */
struct return_finder {
	const struct program *program;
	VECTOR(struct open_question) questions;
	VECTOR(struct open_path) ready;
	VECTOR(struct open_path) waiting;
	struct map question_by_address;
	struct map walked;
};

void return_finder_deinit(struct return_finder *finder);

bool call_returns(struct return_finder *finder, uint64_t callee);
/* The same for a call through a slot. */
bool call_through_slot_returns(struct return_finder *finder, uint64_t slot);

/*
 * What the code of an object has shown so far, as a whole. Threads share one: only its address sets
 * change. build.h builds one function from it, and explore.h all of them.
 */
#pragma once

#include "base/map.h"
#include "object/address_set.h"
#include "object/object.h"

struct program {
	const struct object *object;
	const struct machine *machine;
	const struct code *code;

	/* A shortcut saves work and changes no result. Every one of them asks this first. */
	bool takes_shortcuts;

	/* The callees and slots that some function ends by calling: its compiler knew them not to return. */
	struct map final_callees;

	/* A jump to one of these is a tail call. Exploring adds to it, but only between its rounds. */
	struct address_set entries;
	struct address_set called;
	struct address_set jumped_to;

	/* The parts that some function is known to run in its own frame; complete once they are settled. */
	struct address_set owned_parts;
	bool parts_are_settled;

	/* Answers about callees. An ordinary one returns once, has its own frame, and is no
	 * final callee. */
	struct address_set returning;
	struct address_set not_returning;
	struct address_set ordinary;
};

/* The object must outlive the program. */
void program_init(struct program *program, const struct object *object, bool takes_shortcuts);
void program_deinit(struct program *program);

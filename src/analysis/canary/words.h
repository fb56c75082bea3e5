/* Where the words that a function copies and compares come from. For use inside this folder. */
#pragma once

#include "analysis/canary/canary.h"

enum {
	CANARY_SIZE = 8,
	MOST_STEPS_BACK = 512, /* schedulers move the loads far up in long blocks */
};

/* One of the words that an instruction reads from memory. */
struct word {
	const struct insn *insn; /* NULL if the value is not from memory */
	unsigned position;       /* 8 for the second of a pair */
};

/* A variable at a fixed address. A variable of another module has only a name. */
struct variable {
	uint64_t address;
	const char *name;
};

struct comparison {
	struct word sides[2];
};

struct variable word_variable(const struct object *object, const struct graph *graph,
			      const struct insn *load);
const char *variable_name(const struct object *object, struct variable variable);
bool word_is_known_guard(const struct object *object, const struct graph *graph, const struct insn *load);

bool branches_on_equality(const struct insn *insn);
/* Whether the block ends in a branch on the equality of two words. */
bool find_comparison(const struct graph *graph, const struct block *block, struct comparison *comparison);

/* The place on the stack that a word is read from or written to, given the frame before that. */
struct canary word_slot(const struct frame *frame, struct word word);
bool word_is_canary(const struct frame_analysis *frames, const struct canary *canary, struct word word);

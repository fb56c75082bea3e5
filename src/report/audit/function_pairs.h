/* Tells which function of an old build each function of a new one is. */
#pragma once

#include "report/audit/record.h"

struct known_function {
	uint64_t name; /* 0 without a symbol */
	uint64_t shape;
	struct traits traits;
	const struct known_function *partner; /* on the other side, or NULL */
};

/* The functions of one file that have findings and traits, in the order of their code. */
struct known_functions {
	struct known_function *items;
	size_t count;
};

/*
 * Sets the partners on both sides. Names decide where both functions have one. Otherwise the most alike are
 * paired first, and those that are too unlike any stay alone.
 */
void function_pairs_find(struct known_functions old, struct known_functions new);

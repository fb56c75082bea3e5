/* Recognises a function of one build in another, wherever it and the things that it names have moved. */
#pragma once

#include "rewrite/study/binary.h"

struct shaped_function {
	uint64_t start;
	uint64_t size;
	uint64_t shape;
	const struct shaped_function *twin; /* in the other build, or NULL */
};

struct build_shapes {
	VECTOR(struct shaped_function) functions; /* by address */
};

/* A hash of the operations, registers, inner branches and compared constants. Stored profiles hold it. */
uint64_t shape_of(const struct binary *binary, const struct cfi_fde *fde);

/* Of the functions that start below `limit`. */
void shapes_find(struct build_shapes *shapes, const struct binary *binary, uint64_t limit);
void shapes_deinit(struct build_shapes *shapes);

/* Sets each `twin` of both. Gives true if every function is its twin's equal, at the same address. */
bool shapes_pair(struct build_shapes *old, struct build_shapes *new);

/* The function that holds `address`, or NULL. */
struct shaped_function *shapes_at(const struct build_shapes *shapes, uint64_t address);

/*
 * The section by which a profile that was taken on an optimized file is given back to the original. It has
 * a count of functions, each with its address and its shape before it was patched, and then the blocks.
 */
#pragma once

#include "rewrite/profile/carry.h"

#define COPY_MAP_SECTION ".map.elfvet"

struct block_origin {
	uint64_t copy;  /* where its copy starts */
	uint64_t probe; /* an instruction of the copy that runs whenever the block is left; 0 if it has none */
	uint64_t start;
	uint64_t last;
	bool is_inverted; /* the probe is a conditional branch with the opposite test */
};

struct copy_map {
	VECTOR(struct shaped_function) functions;
	VECTOR(struct block_origin) blocks; /* by `copy` */
};

/* `code` is the address of the new code. */
void copy_map_encode(struct buffer *section, const struct copy_map *map, uint64_t code);
void copy_map_deinit(struct copy_map *map);

/* Fills `foreign` from a profile of this file, whether or not it has been optimized. */
bool copy_map_translate(struct foreign_profile *foreign, const struct profile *profile, const struct binary *profiled,
		       struct error *error);

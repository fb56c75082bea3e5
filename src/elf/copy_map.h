/*
 * The section in which `optimize` records what it has copied. It has a count of functions, each with its
 * address and its shape before it was patched, and then the blocks. Addresses count from the new code, so
 * that none looks like a pointer.
 */
#pragma once

#include "base/buffer.h"
#include "elf/image.h"

#define LAYOUT_CODE_SECTION ".text.elfvet"
#define COPY_MAP_SECTION ".map.elfvet"

struct copied_function {
	uint64_t start;
	uint64_t shape; /* see rewrite/profile/shapes.h */
};

struct copied_block {
	uint64_t start;
	uint64_t last;    /* the address of its last instruction */
	uint64_t copy;    /* where its copy starts */
	uint64_t probe;   /* an instruction of the copy that runs whenever the block does; 0 if it has none */
	bool is_inverted; /* the probe is a conditional branch with the opposite test */
};

struct copy_map {
	uint64_t code; /* the address of the new code */
	/* In the order of their copies. */
	VECTOR(struct copied_function) functions;
	VECTOR(struct copied_block) blocks;
};

void copy_map_encode(struct buffer *section, const struct copy_map *map);
/* False if the file has none, or a damaged one. Call copy_map_deinit() whatever the result. */
bool copy_map_load(struct copy_map *map, const struct image *image);
void copy_map_deinit(struct copy_map *map);

/*
 * Profile-guided layout. The blocks that ran are copied, in a better order, to a new segment; one
 * word of each old block becomes a branch to its copy. The old code stays valid, so no pointer, jump
 * table or landing pad has to be found or changed. docs/optimize.md describes the design.
 */
#pragma once

#include "base/buffer.h"
#include "rewrite/edit/copies.h"
#include "rewrite/layout/reason.h"
#include "rewrite/profile/profile.h"
#include "rewrite/study/binary.h"

struct optimize_request {
	const struct binary *binary;
	const struct symbols *symbols;
	const struct profile *profile;
	const uint64_t *skipped; /* addresses within functions to leave alone */
	size_t skipped_count;
};

/* Weights are the profile's branches, by where they arrive, or its samples. */
struct left_alone {
	uint64_t function; /* its address; 0 for code outside all unwind entries */
	enum reason reason;
	bool whole; /* else only some of its blocks */
	double weight;
};

struct moved_function {
	uint64_t address;
	uint64_t copy_address;
	uint64_t copy_size;
	double weight;
};

struct optimize_summary {
	VECTOR(struct moved_function) moved; /* in their new order */
	VECTOR(struct left_alone) left;      /* heaviest first */
	struct copies copies;
	size_t blocks;
	uint64_t code_bytes;
	double weight_in_file;
	double weight_moved;
};

/* Fails, with the cause, on a file that no rewrite would leave working. */
bool optimize_check_file(const struct binary *binary, const struct symbols *symbols, struct error *error);

/*
 * Fills `output` with the new file, which is the old one if nothing could be moved. It is not yet
 * verified. Release both results whatever this returns.
 */
bool optimize(const struct optimize_request *request, struct buffer *output, struct optimize_summary *summary,
	      struct error *error);
void optimize_summary_deinit(struct optimize_summary *summary);

/*
 * Mends a linked file, as far as the verifier can then prove it. docs/repair.md describes the design.
 */
#pragma once

#include "base/buffer.h"
#include "rewrite/verify/verify.h"

struct repair_request {
	const struct binary *binary;
	fix_set fixes;           /* among those of the file's machine */
	const uint64_t *skipped; /* addresses within functions to leave alone */
	size_t skipped_count;
};

struct repair_result {
	struct buffer file; /* the old one if nothing could be mended */
	struct verification verification;
	VECTOR(struct unmended) left; /* by fix and function, with the first reason for each */
	struct arena arena;
};

/* On success the verification has no faults. Release the result whatever this returns. */
bool repair(const struct repair_request *request, struct repair_result *result, struct error *error);
void repair_result_deinit(struct repair_result *result);

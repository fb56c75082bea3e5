/* Hashes of a function's instructions that stay the same when code or data only moves. */
#pragma once

#include "gpu/references.h"

struct gpu_fingerprint {
	uint64_t own;     /* its instructions, and which functions and variables they refer to */
	uint64_t callees; /* the same of all that it leads to, also through tables of pointers */
};

struct gpu_fingerprints {
	/* Private. */
	struct gpu_links links;
	VECTOR(struct gpu_node) nodes; /* the functions, and then the relocated slots */
	VECTOR(size_t) edges;
	VECTOR(size_t) pending;
	uint64_t searches;
	uint64_t steps;
};

/* `functions` must outlive the result. */
void gpu_fingerprints_load(struct gpu_fingerprints *prints, const struct gpu_functions *functions);
void gpu_fingerprints_deinit(struct gpu_fingerprints *prints);

/* Fails if the object's calls are past the limit. */
bool gpu_fingerprint_of(struct gpu_fingerprints *prints, const struct gpu_function *function,
			bool with_callees, struct gpu_fingerprint *print, struct error *error);

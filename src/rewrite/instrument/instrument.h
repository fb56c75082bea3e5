/*
 * Makes a counting build: every function is copied as `optimize` would copy it, in its old order and with
 * enough counters to know how often each branch went each way. docs/profiles.md describes it.
 */
#pragma once

#include "rewrite/layout/optimize.h"

struct instrument_summary {
	size_t functions;
	size_t counters;
	size_t left_alone[REASON_COUNT]; /* functions */
};

/* The request's profile is not used. `name` is the file's, without folders. Release `output` in any case. */
bool instrument(const struct optimize_request *request, const char *name, struct buffer *output,
		struct instrument_summary *summary, struct error *error);

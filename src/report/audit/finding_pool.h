/*
 * Pairs the findings of a new file with those of one or more files of a baseline. Each old finding
 * covers one new one at most, so a second gap that looks like a known one is still new.
 */
#pragma once

#include "base/map.h"
#include "report/audit/function_pairs.h"

/* What a finding is recognised by. */
struct known_finding {
	uint64_t rule;
	enum severity severity; /* it covers no higher one */
	uint64_t place;         /* its address in this very build; 0 without a build id */
	uint64_t name;          /* 0 without a symbol */
	uint64_t shape;
	uint64_t uses;                         /* a hash of the names and texts among its function's traits */
	uint64_t offset;                       /* in its function */
	const struct known_function *function; /* in the baseline; NULL without traits */
	check_set check;                       /* empty for a rule of the gate */
	bool matched;
};

struct known_findings {
	struct known_finding *items; /* in the order of the file's findings */
	size_t count;
	struct known_functions functions;
};

struct known_findings known_findings_of(const struct file_record *file, struct arena *arena);

/* A zeroed pool is empty and ready. */
struct finding_pool {
	struct map chains; /* from what a pass compares to the first of its links */
	VECTOR(struct finding_link) links;
	bool lacks_traits; /* of some function, as a baseline of release 0.1 does */
};

/* The finding must outlive the pool, and may be in others too. Of equal ones, the last is used first. */
void finding_pool_add(struct finding_pool *pool, struct known_finding *old);
/* Suppresses the findings of the file that the pool has. `earlier` are those of its likeliest predecessor. */
void finding_pool_cover(struct finding_pool *pool, struct file_record *file, struct known_functions earlier);
void finding_pool_deinit(struct finding_pool *pool);

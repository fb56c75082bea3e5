/*
 * Pairs the findings of a new file with those of one or more files of a baseline. Each old finding
 * covers one new one at most, so a second gap that looks like a known one is still new.
 */
#pragma once

#include "base/map.h"
#include "report/audit/record.h"

/* What a finding is recognised by. */
struct known_finding {
	uint64_t rule;
	enum severity severity; /* it covers no higher one */
	uint64_t place;         /* its address in this very build; 0 without a build id */
	uint64_t name;          /* 0 without a symbol */
	uint64_t shape;
	uint64_t offset; /* in its function */
	bool matched;
};

struct known_finding known_finding_of(const struct file_record *file, const struct finding_record *finding);

/* A zeroed pool is empty and ready. */
struct finding_pool {
	struct map chains; /* from what a pass compares to the first of its links */
	VECTOR(struct finding_link) links;
};

/* The finding must outlive the pool, and may be in others too. Of equal ones, the last is used first. */
void finding_pool_add(struct finding_pool *pool, struct known_finding *old);
/* Suppresses the findings of the file that the pool has. */
void finding_pool_cover(struct finding_pool *pool, struct file_record *file);
void finding_pool_deinit(struct finding_pool *pool);

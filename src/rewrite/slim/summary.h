/* What became of each file of a directory or a package. */
#pragma once

#include "rewrite/slim/slim.h"

enum slim_action {
	SLIM_COPY,
	SLIM_REWRITE,
	SLIM_DROP,
};

struct slim_record {
	const char *path;
	enum slim_action action;
	uint64_t old_size;
	uint64_t new_size;
	size_t kept; /* code objects */
	size_t dropped;
	const char *left; /* why it may still hold code for other targets, or NULL */
};

struct slim_summary {
	struct slim_record total;
	VECTOR(struct slim_record) files; /* those with a path: not the ones that are simply copied */
	uint64_t old_package_size;        /* 0 for a directory */
	uint64_t new_package_size;
};

/* The record of a planned copy, without its path. */
struct slim_record slim_record_of(const struct slim *slim);
void slim_summary_add(struct slim_summary *summary, const struct slim_record *record);

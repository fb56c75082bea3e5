/*
 * Tells which of a baseline's paths a path of the new run stands for. The longest tail that differs
 * only in versions counts first. Of the paths that share it, those with the same numbers are
 * preferred, starting with the file's own name: libpcre2-16.so.1 is libpcre2-16.so.0, not libpcre2-8.so.1.
 */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"

/* Paths that a match cannot tell apart. */
struct path_group {
	VECTOR(size_t) members; /* positions in the order of path_matcher_add() */
	uint64_t key;
	uint64_t divided_by; /* a bit for each version by which its members have been grouped further */
};

struct path_match {
	const struct path_group *group; /* NULL if no path is alike; holds as long as the matcher */
	uint64_t closeness;             /* larger for a better match */
};

/* A zeroed matcher is empty and ready. */
struct path_matcher {
	VECTOR(struct path_versions) paths;
	VECTOR(struct path_group *) groups;
	struct map groups_by_key; /* to positions plus one */
	struct arena arena;
};

/* All paths must be added before the first search. */
void path_matcher_add(struct path_matcher *matcher, const char *path);
struct path_match path_matcher_find(struct path_matcher *matcher, const char *path);
void path_matcher_deinit(struct path_matcher *matcher);

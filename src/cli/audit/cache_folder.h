/*
 * A folder of entries, each a file named by its key. Any number of runs may use it at once, with no lock: an
 * entry ends in a checksum, so one that is half written or damaged is simply not found.
 */
#pragma once

#include "base/mapping.h"
#include "input/digest.h"

struct cache_folder {
	char *path;
	uint64_t size_limit;
	uint64_t added_size; /* since it was last trimmed */
};

/* Makes a folder of its own inside `parent`, and that too if it is missing. Close it after a failure too. */
bool cache_folder_open(struct cache_folder *folder, const char *parent, uint64_t size_limit,
		       struct error *error);
/* Trims it if anything was added. Safe on a zeroed folder. */
void cache_folder_close(struct cache_folder *folder);

/* Any thread may call it. `contents` lies in `mapping`, which the caller closes either way. */
bool cache_folder_find(const struct cache_folder *folder, struct digest key, struct mapping *mapping,
		       struct span *contents);
/* For one thread at a time. It may remove the entries that have gone unused the longest. */
bool cache_folder_add(struct cache_folder *folder, struct digest key, struct span contents,
		      struct error *error);

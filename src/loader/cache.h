/* Reads glibc's /etc/ld.so.cache. Strings point into its bytes. */
#pragma once

#include "base/util.h"
#include "base/vector.h"

struct cache_entry {
	const char *name;
	const char *path;
	bool depends_on_processor; /* it lies in a folder such as glibc-hwcaps/NAME */
};

typedef VECTOR(struct cache_entry) cache_entries;

/* Adds the entries in the loader's order of preference. False if this is no cache that can be read. */
bool cache_read(struct span bytes, cache_entries *entries);

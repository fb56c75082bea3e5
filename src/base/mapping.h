/* A regular file, mapped read-only. */
#pragma once

#include "base/error.h"
#include "base/util.h"

struct mapping {
	struct span bytes; /* empty, with no data, for an empty file */
	unsigned mode;     /* permission bits */
	struct hold *hold;
};

bool mapping_open(struct mapping *mapping, const char *path, struct error *error);
/* Maps part of an open file, which must hold it. `offset` is a multiple of the page size. */
bool mapping_open_part(struct mapping *mapping, int descriptor, uint64_t offset, size_t size,
		       struct error *error);
/* Safe on a zeroed mapping, and after a failed open. */
void mapping_close(struct mapping *mapping);

/* How much of a large mapping is read before it is given back. */
enum {
	MAPPING_STEP = 1 << 20
};

/* Lets the pages of a part of a mapping leave memory. It can still be read. */
void mapping_give_back(struct span part);

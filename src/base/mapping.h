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
/* Safe on a zeroed mapping, and after a failed open. */
void mapping_close(struct mapping *mapping);

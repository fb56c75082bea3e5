/* A scratch file that holds the members of archives, so that memory need not. For use inside this folder. */
#pragma once

#include "base/mapping.h"

#include <stdio.h>

struct spool {
	FILE *file;
	struct hold *hold;
};

struct spooled {
	uint64_t offset;
	uint64_t size;
};

bool spool_open(struct spool *spool, const char *folder, struct error *error);
void spool_close(struct spool *spool);

/* What is written to `file` between these two calls becomes the spooled part. It is aligned for any type. */
struct spooled spool_begin(struct spool *spool);
bool spool_end(struct spool *spool, struct spooled *part, struct error *error);
/* Frees the room of the part, and of all later ones. None of them may be mapped. */
void spool_cut(struct spool *spool, struct spooled first);

/* Release it with mapping_close(). */
bool spool_map(const struct spool *spool, struct spooled part, struct mapping *mapping, struct error *error);

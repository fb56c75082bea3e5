/* The findings of one cause, before it is put into words. */
#pragma once

#include "causes/owners.h"

struct group {
	const struct subject *subject;
	const struct rule *rule; /* of its first finding */
	enum owner_kind owner;
	const struct site *first; /* NULL for OWNER_FILE */
	VECTOR(struct address_range) ranges;

	uint64_t functions;
	uint64_t findings;
	enum severity worst;

	/* What made its functions, or the file. A toolchain or a source stands here only if all have it. */
	uint64_t by_language[LANGUAGE_COUNT];
	uint64_t by_clue[CLUE_COUNT];
	const char *toolchain;
	const char *source;
};

/* The cause lies wholly in `origins->arena`. */
struct cause group_describe(const struct group *group, struct origins *origins);

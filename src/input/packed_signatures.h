/* Recognises the start of a program, or of data that may hold one, in the middle of other bytes. */
#pragma once

#include "input/packed_codecs.h"

struct packed_signature {
	const char *magic;
	size_t length;
	const char *description;
	bool (*confirm)(struct span bytes); /* or NULL */
	packed_codec *unpack;               /* NULL if finding it is enough */
};

/* The first signature that starts at `*offset` or later, but before `end`; or NULL. Moves `*offset` to it. */
const struct packed_signature *packed_next_signature(struct span bytes, size_t *offset, size_t end);

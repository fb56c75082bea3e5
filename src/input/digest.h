/* SHA-256, to recognise bytes that nobody vouches for: no one can make two inputs with the same digest. */
#pragma once

#include "base/util.h"

#include <nettle/sha2.h>

struct digest {
	uint8_t bytes[SHA256_DIGEST_SIZE];
};

struct hasher {
	struct sha256_ctx state;
};

void hasher_init(struct hasher *hasher);
/* Each part counts with its length, so no other way to cut up the same bytes gives the same digest. */
void hasher_add(struct hasher *hasher, const void *bytes, size_t size);
/* The same for a mapped file, whose pages are given back as it goes. */
void hasher_add_mapped(struct hasher *hasher, struct span bytes);
struct digest hasher_finish(struct hasher *hasher);

/* Of these bytes alone, as other programs compute it. */
struct digest digest_of(struct span bytes);

static inline bool digests_equal(struct digest left, struct digest right)
{
	return memcmp(left.bytes, right.bytes, sizeof left.bytes) == 0;
}

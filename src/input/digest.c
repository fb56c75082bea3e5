#include "input/digest.h"

#include "base/mapping.h"

#include <nettle/version.h>

enum {
	/* Giving pages back interrupts every other thread, which is worth it only for a large file. */
	HASHING_STEP = 8 * MAPPING_STEP
};

void hasher_init(struct hasher *hasher)
{
	sha256_init(&hasher->state);
}

void hasher_add(struct hasher *hasher, const void *bytes, size_t size)
{
	sha256_update(&hasher->state, sizeof size, (const uint8_t *)&size);
	if (size)
		sha256_update(&hasher->state, size, bytes);
}

void hasher_add_mapped(struct hasher *hasher, struct span bytes)
{
	hasher_add(hasher, &bytes.size, sizeof bytes.size);
	for (size_t offset = 0; offset < bytes.size; offset += HASHING_STEP) {
		struct span part = span_slice(bytes, offset, MIN(HASHING_STEP, bytes.size - offset));

		hasher_add(hasher, part.data, part.size);
		if (part.size == HASHING_STEP)
			mapping_give_back(part);
	}
}

static struct digest finish(struct sha256_ctx *state)
{
	struct digest digest;

#if NETTLE_VERSION_MAJOR >= 4
	sha256_digest(state, digest.bytes);
#else
	sha256_digest(state, sizeof digest.bytes, digest.bytes);
#endif
	return digest;
}

struct digest hasher_finish(struct hasher *hasher)
{
	return finish(&hasher->state);
}

struct digest digest_of(struct span bytes)
{
	struct sha256_ctx state;

	sha256_init(&state);
	if (bytes.size)
		sha256_update(&state, bytes.size, bytes.data);
	return finish(&state);
}

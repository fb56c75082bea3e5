/* Hashes of a function's instructions, by which it is known again in another build. */
#pragma once

#include "report/unwind/file.h"

struct function_code {
	const struct image *image;
	uint64_t start;
	uint64_t size;
	struct span bytes; /* may be fewer */
};

/* A relink leaves all of these alone. */
struct function_shape {
	uint64_t exact;   /* with every constant that is not part of an address */
	uint64_t outline; /* with no constant at all */
	uint64_t bare;    /* as `exact`, but without signing, landing pads, padding and distances */
};

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ (hash >> 32);
}

struct function_code function_code_of(const struct unwind_file *file, const struct cfi_fde *fde);
/* Of its very bytes. */
uint64_t function_code_hash(struct function_code code);
struct function_shape function_shape_of(struct function_code code);
/* Whether the two have the same instructions, apart from the addresses that those refer to. */
bool function_code_is_same(struct function_code left, struct function_code right);

/*
 * The pointers that the loader or linker fills in: dynamic relocations (RELA and RELR) in a linked
 * file; in a relocatable one, absolute relocations and a made-up GOT. Immutable once loaded.
 */
#pragma once

#include "base/sorted.h"
#include "elf/image.h"

struct pointer {
	uint64_t slot;
	uint64_t target;  /* 0 when another module defines it */
	const char *name; /* of its symbol, or NULL */
	enum pointer_kind kind;
};

struct pointers {
	VECTOR(struct pointer) by_slot;
	struct sorted_index index;
};

void pointers_load(struct pointers *pointers, const struct image *image);
void pointers_deinit(struct pointers *pointers);

const struct pointer *pointers_at(const struct pointers *pointers, uint64_t slot);

/* What `slot` holds after loading, relocated or not. False if that is not known from this file. */
bool pointers_read(const struct pointers *pointers, const struct image *image, uint64_t slot,
		   uint64_t *target);

/* The undefined symbol whose made-up address in a relocatable file this is, or NULL. */
const char *pointers_import_at(const struct pointers *pointers, const struct image *image, uint64_t address);

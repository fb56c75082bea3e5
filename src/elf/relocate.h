/* Applies one static relocation. For use inside this folder. */
#pragma once

#include "elf/image.h"

struct relocation {
	uint32_t type;
	uint8_t *place;
	size_t room; /* bytes from `place` to the end of its section */
	uint64_t place_address;
	uint64_t symbol_address;
	uint64_t got_slot_address;
	uint64_t addend;
	bool addend_is_in_place; /* as in a REL table */
};

/*
 * Leaves alone the types that the machine's descriptor does not list, such as those of thread-local
 * storage. False if the field does not fit its section, or is an instruction's and holds its own addend.
 */
bool relocate(const struct image *image, const struct relocation *relocation);
bool relocation_is_known(const struct image *image, uint32_t type);

/* Whether this type stores a symbol's whole address in a pointer. */
bool relocation_is_pointer(const struct image *image, uint32_t type);

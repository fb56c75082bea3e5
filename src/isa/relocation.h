/* How a machine's ELF relocation types are described. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum relocation_value {
	RELOCATION_ABSOLUTE,
	RELOCATION_RELATIVE,
	RELOCATION_PAGE_RELATIVE,
	RELOCATION_PAGE_OFFSET,
	/* Where the linker may shorten code, a pair of these gives the distance between two labels. */
	RELOCATION_ADDED,
	RELOCATION_SUBTRACTED,
};

/* Some bits of a value, from `value_shift` up, and where they go in an instruction's word. */
struct relocation_field {
	uint8_t bits;
	uint8_t value_shift;
	uint8_t position;
};

/* A type that the linker resolves. It fills either a datum, or fields of a little-endian word. */
struct static_relocation {
	uint16_t type;
	enum relocation_value value;
	uint8_t datum_bits;
	bool through_got;
	struct relocation_field fields[2];
};

enum pointer_kind {
	POINTER_PLAIN,
	POINTER_PLT_SLOT, /* only a PLT stub reads it */
	POINTER_RESOLVED, /* the target is an ifunc resolver, whose result goes in the slot */
	POINTER_COPY,     /* the slot is this file's copy of the named variable */
};

/* A type by which the loader fills in a pointer. */
struct dynamic_relocation {
	uint16_t type;
	enum pointer_kind kind;
};

/* A table like DT_RELR, by its dynamic tags. */
struct packed_relocations {
	int64_t tag;
	int64_t size_tag;
	uint64_t target_mask; /* the part of a slot that holds the address */
};

/* Walks the notes of an image, and reads the few that other folders act on. */
#pragma once

#include "elf/image.h"

struct note {
	struct span owner; /* without the NULs that end it */
	uint32_t type;
	struct span description;
	const struct section *section; /* NULL when it came from a segment */
};

/* Start from `{.image = image}`. Sections are read if there are any, else segments. */
struct note_reader {
	const struct image *image;
	size_t next_container;
	const struct section *section;
	struct cursor cursor;
	size_t alignment;
	bool damaged;       /* a section or segment was cut short; the walk went on with the next */
	struct error error; /* about the first one */
};

bool note_next(struct note_reader *reader, struct note *note);
bool note_has_owner(const struct note *note, const char *owner);

/* Empty when the file has none. */
struct span note_build_id(const struct image *image);

/* The description of the first NT_GNU_PROPERTY_TYPE_0 note, which is the one that loaders read; or none. */
struct span note_properties(const struct image *image);
/* The PT_NOTE that holds that note and no other, or NULL. */
const struct segment *note_segment_of_properties(const struct image *image);
/* One entry of a NT_GNU_PROPERTY_TYPE_0 note. `cursor` runs over the note's description. */
bool note_next_property(const struct image *image, struct cursor *cursor, uint32_t *type, struct span *value);
/* The value of a GNU property; its data is NULL when the file does not have it. */
struct span note_find_property(const struct image *image, uint32_t type);
/* The value of a 32-bit GNU property, or 0. */
uint32_t note_property_bits(const struct image *image, uint32_t type);

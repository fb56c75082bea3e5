/* The contents of a section of debug information, which may be compressed and need relocating. */
#pragma once

#include "elf/image.h"

/* `name` begins with ".debug_"; the older ".zdebug_" spelling of a compressed section counts too. */
bool debug_section_is_named(const struct section *section, const char *name);

/* Whether it is a table that only speeds up the search for names, and must list every unit. */
bool debug_section_is_index(const struct section *section);

/*
 * Points `data` into the file, or at a copy in the arena. False if the section is damaged, or would
 * grow past the limit. It uses the image's `elf` handle.
 */
bool debug_section_load(const struct image *image, const struct section *section, struct arena *arena,
			Elf_Data *data);

/* Which source file each piece of code came from, by the STT_FILE symbols that linkers keep. */
#pragma once

#include "elf/image.h"

struct source_map {
	VECTOR(struct source_anchor) anchors; /* by address */
	bool marks_every_section;             /* each anchor holds up to the next */
	const char *only_source;              /* of a relocatable file that names just one */
};

/* Names point into the image. */
void source_map_init(struct source_map *map, const struct image *image);
void source_map_deinit(struct source_map *map);

/* NULL if the symbols do not tell. */
const char *source_map_find(const struct source_map *map, uint64_t address);
/* Whether it names no file, a temporary one, or the mixture that link-time optimization makes. True for NULL
 * too. */
bool source_is_made_up(const char *name);

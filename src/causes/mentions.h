/* What nameless code says about itself, through the data that it takes the address of. */
#pragma once

#include "elf/image.h"
#include "object/object.h"

/* The path of a source file, as in a failed assertion, or else the longest text. NULL if there is none. */
const char *mention_find_text(const struct image *image, const struct object *object,
			      struct address_range code);
/* Whether the code refers to a place in a Rust source, as every panic does. */
bool mentions_rust_source(const struct image *image, const struct object *object, struct address_range code);

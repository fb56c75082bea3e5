/* The ELF file behind an object, and the readers that fill one in. For use inside this folder. */
#pragma once

#include "elf/pointers.h"
#include "elf/symbols.h"
#include "object/object.h"

struct object_source {
	const struct image *image;
	struct symbols symbols;
	struct pointers pointers;
	struct address_range start_up_code; /* of a kernel module, which frees it afterwards */
};

/* Fills in `is_marked`, as the loader or the linker would judge it. */
void source_find_marks(struct object *object);
/* Fills in `starts` and `entrances`, from unwind entries, symbols, Go's table and the start-up lists. */
void source_find_starts(struct object *object);
/* Adds to `starts`, in no order. */
void source_add_go_functions(struct object *object);
/* These fill in `stored`, `data` and `patched_jumps`. */
void source_find_stored_addresses(struct object *object);
void source_find_marked_data(struct object *object);
void source_find_patched_jumps(struct object *object);

/* What the names that a file imports say about _FORTIFY_SOURCE. */
#pragma once

#include "elf/image.h"

struct fortify_imports {
	bool has_checked;     /* it imports one of the C library's checked functions */
	const char *telltale; /* a function that level 2 always replaces, or NULL */
	bool has_plain_copy;  /* a function that is replaced wherever the size of its target is known */
};

struct fortify_imports fortify_read_imports(const struct image *image);
bool fortify_is_plain_copy(const char *name);

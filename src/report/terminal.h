/* What the text reports share: colours, and the spelling of names and addresses. */
#pragma once

#include "elf/image.h"

#include <stdio.h>

/* Escape sequences, or empty strings when colour is off. */
struct palette {
	const char *bold;
	const char *dim;
	const char *error;
	const char *warning;
	const char *note;
	const char *good;
	const char *reset;
};

const struct palette *palette_get(bool colored);

/* A C++ or Rust symbol as people write it; any other name unchanged. Not escaped. Free it. */
char *demangle(const char *symbol);
/* The same, but NULL for a name that is not mangled. */
char *demangle_if_mangled(const char *symbol);
/* Demangled and escaped. */
void terminal_write_symbol(FILE *stream, const char *symbol);
/* "0x1234", or ".text+0x34" in a relocatable file. */
void terminal_write_location(FILE *stream, struct location location);

/* "s" unless `count` is 1. */
static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

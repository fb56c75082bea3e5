/* Names addresses of this process by the symbol tables of the modules' files. Not for a signal handler. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#pragma GCC visibility push(hidden)

/* The modules that have been read so far. Start it zeroed. */
struct symbol_names {
	struct named_module *modules;
};

/* The function's name, or else "[MODULE]". It has no semicolon and no line break. */
void symbol_names_write(struct symbol_names *names, FILE *stream, uintptr_t address);
void symbol_names_deinit(struct symbol_names *names);

#pragma GCC visibility pop

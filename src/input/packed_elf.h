/* Finds a program inside an ELF file, and passes over the ELF headers that such a file rightly holds. */
#pragma once

#include "elf/image.h"
#include "input/packed.h"

/* As packed_find(). A quick search leaves out symbols, relocations, unwind tables and debug data. */
char *packed_elf_find(const struct image *image, bool is_mapped, enum packed_effort effort);
/* Whether it only describes code that is in another file. */
bool packed_elf_is_debug_file(const struct image *image);

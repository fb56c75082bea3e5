/* Files that depend on where all their code is, or on their exact bytes. */
#pragma once

#include "elf/symbols.h"

/* Fails, with the cause, on a file that no rewrite would leave working. */
bool rewrite_check_file(const struct image *image, const struct symbols *symbols, struct error *error);

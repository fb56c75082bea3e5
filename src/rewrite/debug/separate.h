/* Fits the sections of a separate debug file to the rewritten program. For use inside this folder. */
#pragma once

#include "elf/append/section_table.h"

/* Gives the debug file a header for each loaded section that the program has gained. */
void dw_mirror_sections(struct section_table *debug, const struct image *program);
/* Puts the DWARF sections of the debug file into the program. Their bytes still belong to `debug`. */
void dw_embed_sections(struct section_table *program, const struct section_table *debug);
/* Makes the link to the file that dwz shares among debug files lead to `path`. */
void dw_set_shared_link(struct section_table *debug, const char *path);
/* Makes the program's .gnu_debuglink name this file. */
void dw_set_debug_link(struct section_table *program, const char *name, struct span file);

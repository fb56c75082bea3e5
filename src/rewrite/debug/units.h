/* Adds the twins of all units that have copied code to a file's DWARF. For use inside this folder. */
#pragma once

#include "rewrite/debug/translation.h"

/*
 * `holder` has the DWARF, and `table` has its sections. Gives the number of new units, and sets `warning` if
 * some copies may lack their description.
 */
size_t dw_add_units(const struct image *holder, const struct dw_translation *translation,
		    struct section_table *table, struct error *warning);

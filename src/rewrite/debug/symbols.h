/* Adds symbols for copies to a file's .symtab, if it has one. For use inside this folder. */
#pragma once

#include "elf/append/section_table.h"
#include "elf/symbols.h"
#include "rewrite/debug/translation.h"

/*
 * A copy that starts with its function's entry gets a label with that function's name, so that a breakpoint
 * on the name is set there too. With `adds_hot_names`, every copy also gets NAME.hot.
 */
void dw_name_copies(struct section_table *table, const struct dw_translation *translation,
		    const struct symbols *names, bool adds_hot_names);

/* Repeats the namespaces and types that are part of a function's name. For use inside this folder. */
#pragma once

#include "rewrite/debug/attributes.h"

/* Opens those around an old entry, and gives their number. */
size_t dw_open_qualifiers(struct dw_twin *twin, const struct dw_entry *entry);
void dw_close_qualifiers(struct dw_twin *twin, size_t count);

/*
 * The index that gdb 13 makes does not follow a reference into another unit to qualify a name, so
 * `break a::b` would pass the new unit by. The first notes where a copied function or inlined call is
 * declared, and the second repeats each such name, with its qualifiers, at the top level of the unit.
 */
void dw_note_declaration(struct dw_twin *twin, const struct dw_entry *entry);
void dw_repeat_declarations(struct dw_twin *twin);

/*
 * Writes the twin of a unit: a new unit that describes the copies of its code. For use inside this folder.
 *
 * An entry's twin repeats its attributes, and shares its types and abstract origin by reference. It does not
 * name the old entry as its origin, since gdb would then take over that entry's addresses and blocks.
 */
#pragma once

#include "rewrite/debug/translation.h"
#include "rewrite/debug/unit.h"

/* Only the root of `old` has been read. False if none of its code was copied, and nothing was written. */
bool dw_write_twin(struct dw_unit *old, const struct dw_translation *translation);

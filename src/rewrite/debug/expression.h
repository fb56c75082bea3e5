/* Carries a DWARF expression over to a new unit. For use inside this folder. */
#pragma once

#include "rewrite/debug/unit.h"

/*
 * Appends the expression to `out`. Some operations name a base type by its offset in the unit, and `types`
 * maps the old offsets to the new. False if the expression would not mean the same in the new unit.
 */
bool dw_expression_copy(const struct dw_unit *old, const struct map *types, struct span expression,
			struct buffer *out);

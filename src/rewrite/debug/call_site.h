/* Describes a copied call, by which a debugger finds what a callee's arguments were. For use inside this
 * folder. */
#pragma once

#include "rewrite/debug/attributes.h"

/* Writes nothing if the call was not copied. */
void dw_copy_call_site(struct dw_twin *twin, const struct dw_entry *entry);

/* Finds the unchecked copies that _FORTIFY_SOURCE would have replaced, since their target has a known size.
 */
#pragma once

#include "checks/context.h"

/* Whether the function calls strcpy or the like on a fixed place in its frame or in the file's data. */
bool fortify_copies_to_fixed_place(struct function_audit *audit);

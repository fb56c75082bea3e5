/* Whether a function shows that it was built with an option. `code` is the function, up to the next one. */
#pragma once

#include "object/object.h"

typedef bool option_sign(const struct object *object, struct address_range code);

option_sign signs_its_return_address;
option_sign starts_with_landing_pad;
option_sign has_unwind_entry;
option_sign calls_canary_failure;

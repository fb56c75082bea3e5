/* Proves from the tracer's waypoints alone that a function treats its return address as compilers do. */
#pragma once

#include "discover/function.h"

enum signing_form {
	SIGNING_UNUSUAL,    /* nothing is proven */
	SIGNING_NOT_NEEDED, /* only returns use the link register */
	SIGNING_USUAL,      /* it is signed while anything else uses it, and authenticated before each exit */
};

enum signing_form signing_form_of(const struct function *function);

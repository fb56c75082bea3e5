/* The addresses within the code that a function computes, and what it does with them. */
#pragma once

#include "discover/function.h"

enum reference_kind {
	REFERENCE_DATA,    /* it is read through */
	REFERENCE_ESCAPES, /* it is stored, passed on or returned */
	REFERENCE_BRANCH,  /* an indirect call or jump goes there */
};

struct reference {
	uint64_t target;
	uint64_t source; /* the instruction that computes it; for REFERENCE_BRANCH, the branch */
	enum reference_kind kind;
	uint32_t size;  /* of data, if the code shows it; else 0 */
	bool is_number; /* the code has it as a plain constant, which may only look like an address */
};

typedef void reference_visitor(void *context, const struct reference *reference);

/* Without `to_entries`, references to the functions that the program knows may be left out. */
void references_find(const struct function *function, bool to_entries, reference_visitor *visit,
		     void *context);

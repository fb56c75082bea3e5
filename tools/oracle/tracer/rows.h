/* Unwinds one frame of the stopped program by an unwind row, as an unwinder would. */
#pragma once

#include "machine.h"

#include <elfutils/libdw.h>

/* What a caller gets back. */
struct caller_state {
	uint64_t cfa;
	uint64_t return_address;
	uint64_t preserved[MAX_PRESERVED]; /* in the order of machine.preserved */
};

enum unwound {
	UNWOUND,
	UNWOUND_OUTERMOST,   /* the row says that there is no caller */
	UNWOUND_UNSUPPORTED, /* it needs an operation or a register that the tracer lacks */
};

/* A load from unmapped memory gives a value that matches nothing. */
enum unwound row_unwind(Dwarf_Frame *row, struct caller_state *caller);

/* Why a function is believed to start at an address, or control to take an edge. */
#pragma once

#include <stdint.h>

enum __attribute__((packed)) evidence {
	/* What the code, the data or the loader really does. */
	EVIDENCE_INSTRUCTION,   /* an instruction names the target, or runs on to it */
	EVIDENCE_TABLE,         /* an entry of a jump table that the index can select */
	EVIDENCE_CALLED,        /* a direct call goes there */
	EVIDENCE_JUMPED_TO,     /* another function jumps there directly */
	EVIDENCE_ADDRESS_TAKEN, /* the data holds the address, or the code computes it */
	EVIDENCE_EXPORTED,      /* other files can call it */
	EVIDENCE_STARTUP,       /* the loader runs it */

	/* What the file only claims. */
	EVIDENCE_SYMBOL,
	EVIDENCE_UNWIND_CLAIM,  /* an unwind entry, or its exception table */
	EVIDENCE_RUNTIME_TABLE, /* Go's table of functions, the kernel's static keys */

	EVIDENCE_GUESS, /* only the look of the code */
	EVIDENCE_COUNT,
};

typedef uint16_t evidence_set;

#define EVIDENCE_BIT(evidence) ((evidence_set)(1U << (evidence)))

/* The instructions of one function as text, with the names of what they call and refer to. */
#pragma once

#include "gpu/references.h"

struct gpu_instruction {
	struct disasm_line line;
	const char *callee;   /* the function that it calls or jumps to, or NULL */
	const char *referent; /* the function or variable whose address it computes, or NULL */
};

struct gpu_listing {
	VECTOR(struct gpu_instruction) instructions;
	struct arena texts;
};

/* After a failure it holds the lines so far. Call the deinit function whatever the result. */
bool gpu_listing_make(struct gpu_listing *listing, const struct gpu_links *links,
		      const struct gpu_function *function, struct disassembler *disassembler,
		      struct error *error);
void gpu_listing_deinit(struct gpu_listing *listing);

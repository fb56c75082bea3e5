/* The debug data of a rewritten program: its options, where it is found, and where it is written. */
#pragma once

#include "cli/command.h"
#include "rewrite/debug/describe.h"

extern const struct option_spec option_debug_folder;
extern const struct option_spec option_debug_output;
extern const struct option_spec option_embed_debug;

/* Starts zeroed. */
struct debug_output {
	struct description description;
	char *path;    /* of the new debug file; NULL if there is none */
	unsigned mode; /* the old one's, so that it stays as private */
};

/* Describes the copies in `program`, which is not yet verified. Reports warnings and failures itself. */
bool debug_output_make(struct debug_output *output, const struct invocation *invocation,
		       const struct binary *old, const struct copies *copies, struct buffer *program);
/* Writes the new debug file, if there is one. */
bool debug_output_write(const struct debug_output *output, const struct invocation *invocation);
void debug_output_deinit(struct debug_output *output);

/*
 * Makes copies debuggable. Every old byte of DWARF stays where it is, and each unit with copied code gets a
 * twin at the end. docs/debugging.md says what users see.
 */
#pragma once

#include "base/buffer.h"
#include "input/debug_file.h"
#include "rewrite/edit/copies.h"
#include "rewrite/study/binary.h"

struct describe_request {
	const struct binary *old;
	const struct copies *copies;
	const struct debug_file *separate; /* the old program's, or NULL */
	const char *link_name; /* of the new debug file; with NULL, the DWARF of `separate` goes into the
				  program */
};

struct description {
	size_t units;             /* of DWARF that were added */
	struct buffer debug_file; /* empty unless the program now links to it */
	struct error warning;     /* why some copies are not described; else empty */
};

/* Whether the image has DWARF of its own, so that a debugger looks for no separate file. */
bool describe_has_dwarf(const struct image *image);

/*
 * Changes only unloaded sections of `program`, which is the rewritten file. What cannot be described gives
 * a warning, and a program that still works. `description` starts zeroed.
 */
void describe_copies(const struct describe_request *request, struct buffer *program,
		     struct description *description);
void description_deinit(struct description *description);

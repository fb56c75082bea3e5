/*
 * Every file that the program writes. It appears whole or not at all: bytes go to a temporary file
 * beside it. Only one is open at a time. All failures are reported here.
 */
#pragma once

#include "base/util.h"
#include "cli/command.h"

#include <stdio.h>

struct output {
	FILE *stream;
	const char *path; /* NULL for standard output */
	char *final_path; /* with links resolved; NULL when the stream is written in place */
};

enum {
	OUTPUT_PLAIN_MODE = 0666
};

/* Refuses a path that is one of the invocation's inputs. `mode` and the umask are for a new file. */
bool output_open(struct output *output, const struct invocation *invocation, const char *path, unsigned mode);
/* Opens standard output if `path` is NULL. Also refuses to replace any program or package. */
bool output_open_report_at(struct output *output, const struct invocation *invocation, const char *path);
/* The same, at what -o names. */
bool output_open_report(struct output *output, const struct invocation *invocation);
/* Puts the file in place. Returns `code`, or EXIT_TROUBLE if any write failed. */
enum exit_code output_commit(struct output *output, enum exit_code code);
void output_discard(struct output *output);

/* Opens, writes and commits in one step. */
bool output_write_file(const struct invocation *invocation, const char *path, unsigned mode,
		       struct span bytes);

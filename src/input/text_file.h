/* A profile, baseline, waiver list or report: a file, a pipe, or standard input if its path is "-". */
#pragma once

#include "base/buffer.h"
#include "base/mapping.h"

struct text_file {
	struct span bytes;

	/* What holds them. */
	struct mapping mapping;
	struct buffer piped;
};

/* Call text_file_close() whatever the result. */
bool text_file_open(struct text_file *file, const char *path, struct error *error);
/* Safe on a zeroed file. */
void text_file_close(struct text_file *file);

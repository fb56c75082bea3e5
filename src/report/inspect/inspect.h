/* What an audit believes about some functions, and why. */
#pragma once

#include "checks/context.h"
#include "report/json.h"
#include "report/terminal.h"

/* A name or an address that the user gave. */
struct wanted_function {
	const char *text;
	VECTOR(uint64_t) addresses; /* a function that holds any of these is meant */
	bool is_found;
};

struct inspection {
	const struct image *image;
	VECTOR(struct wanted_function) wanted; /* if there is none, every function is */
	json_t *functions;                     /* the result, by address */
};

/* Audits the whole image, since what holds for one function depends on the others. */
void inspection_run(struct inspection *inspection, struct audit_options options);
void inspection_deinit(struct inspection *inspection);

/* The frame at the block's start, and wherever it changes. */
json_t *inspect_frames(const struct image *image, const struct frame_analysis *frames,
		       const struct block *block);

void inspect_write_text(FILE *stream, const struct palette *palette, const json_t *function);

/* The summary of `optimize` and the verdict of `verify`, as text and as JSON. */
#pragma once

#include "report/json.h"
#include "report/terminal.h"
#include "rewrite/layout/optimize.h"
#include "rewrite/verify/verify.h"

struct optimize_report {
	const char *input_path;
	const char *output_path;
	uint64_t input_size;
	uint64_t output_size;
	const struct symbols *symbols;
	const struct profile *profile;
	const struct optimize_summary *summary;
	const struct verification *verification; /* with faults, nothing was written */
	size_t debug_units;                      /* of DWARF that describe the copies */
	const char *debug_path;                  /* the separate debug file that was written, or NULL */
};

void optimize_report_text(FILE *stream, const struct palette *palette, const struct optimize_report *report);
void optimize_report_json(FILE *stream, const struct optimize_report *report);

void verification_report_text(FILE *stream, const struct palette *palette, const char *path,
			      const struct verification *verification);
void verification_report_json(FILE *stream, const char *old_path, const char *new_path,
			      const struct verification *verification);
/* The verdict's members alone, for the reports of the commands that verify what they write. */
void verification_write_json(struct json_stream *json, const struct verification *verification);

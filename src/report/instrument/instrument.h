/* The summary of `instrument`, as text and as JSON. */
#pragma once

#include "report/terminal.h"
#include "rewrite/instrument/instrument.h"

struct instrument_report {
	const char *input_path;
	const char *output_path;
	uint64_t input_size;
	uint64_t output_size;
	struct instrument_summary summary;
};

void instrument_report_text(FILE *stream, const struct palette *palette,
			    const struct instrument_report *report);
void instrument_report_json(FILE *stream, const struct instrument_report *report);

/* The summary of `repair`, as text and as JSON. */
#pragma once

#include "elf/symbols.h"
#include "report/terminal.h"
#include "rewrite/repair/repair.h"

struct repair_report {
	const char *input_path;
	const char *output_path;
	uint64_t input_size;
	const struct symbols *symbols;
	fix_set fixes;
	const struct repair_result *result;
};

void repair_report_text(FILE *stream, const struct palette *palette, const struct repair_report *report);
void repair_report_json(FILE *stream, const struct repair_report *report);

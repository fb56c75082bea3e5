/* The report of `elfvet process`, a program at a time. */
#pragma once

#include "checks/process/ranking.h"
#include "report/json.h"
#include "report/terminal.h"

struct process_report {
	FILE *stream;
	const struct palette *palette;
	bool show_all;
	const struct process_judge *judge;
	struct json_stream json;
	size_t programs_written;
};

struct judged_program {
	const char *path; /* as it was named */
	const struct process *process;
	const struct process_verdict *verdict;
	const char *unmet; /* which requirements it does not meet, or NULL */
};

struct process_writer {
	void (*begin)(struct process_report *report); /* these two may be NULL */
	void (*failure)(struct process_report *report, const char *path, const char *message);
	void (*program)(struct process_report *report, const struct judged_program *program);
	void (*end)(struct process_report *report, const struct ranking *ranking);
};

extern const struct process_writer process_text_writer;
extern const struct process_writer process_json_writer;

/* Decides which findings of a file count, and adds those that come from the user's demands. */
#pragma once

#include "report/audit/baseline.h"
#include "report/audit/waivers.h"

/* A zeroed gate changes nothing. */
struct gate {
	check_set required;
	bool strict;
	double min_coverage;      /* in percent */
	bool coverage_is_implied; /* by --strict */
	const char *only_input;   /* the run's operand, if it has just one */
	struct baseline baseline;
	struct waivers waivers;
};

/* Call it in the order of the report. The record must not outlive the gate. */
void gate_judge(struct gate *gate, struct file_record *file);
/* After the last file: whether the baseline's file at `index` has vanished. If so, fills in an empty record.
 */
bool gate_judge_vanished(struct gate *gate, size_t index, struct file_record *file);
void gate_deinit(struct gate *gate);

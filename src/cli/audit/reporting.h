/* What `audit` and `merge` share: each record goes through the gate, into the report and the exit code. */
#pragma once

#include "cli/output.h"
#include "report/audit/gate.h"
#include "report/audit/writer.h"

extern const struct option_spec option_min_coverage;
extern const struct option_spec option_strict;
extern const struct option_spec option_fail_on;
extern const struct option_spec option_baseline;
extern const struct option_spec option_waivers;
extern const struct option_spec option_all;

/* Start from zero. Before opening it, set `report.strictness`, and perhaps `gate.required` and
 * `report.shard`. */
struct reporting {
	struct gate gate;
	struct report report;
	const struct report_writer *writer;
	struct output output;
	/* Operands that nothing has come from yet. */
	string_list barren_directories;
	uint64_t gate_files_digest; /* of the baselines and waivers */
};

/* Reads the options above, and opens the output. Reports a failure itself. */
bool reporting_open(struct reporting *reporting, const struct invocation *invocation);
/* Makes it an error if the report ends with nothing checked in this directory. */
void reporting_expect_files_in(struct reporting *reporting, const char *directory);

/* Releases the record. */
void reporting_add(struct reporting *reporting, struct file_record *file);
void reporting_add_error(struct reporting *reporting, const char *path, uint64_t ordinal,
			 const char *message);

/* Ends the report, and puts it in place. */
enum exit_code reporting_finish(struct reporting *reporting);
/* Safe at any stage. */
void reporting_deinit(struct reporting *reporting);

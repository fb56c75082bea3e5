/* Writes a report one file at a time, so that memory does not grow with the number of files. */
#pragma once

#include "report/audit/record.h"
#include "report/audit/run.h"
#include "report/json.h"
#include "report/terminal.h"

enum {
	MOST_SHARDS = 1000000
};

/* Part `index` of `count`, from 1. The count is 0 for a whole run. */
struct shard {
	uint64_t index;
	uint64_t count;
	/* The shards of a run must agree on these. */
	uint64_t digest;      /* of the paths and bytes of the whole run; known at the end */
	string_list settings; /* the release, and the options that bear on the results */
	/* The operands that are directories. Only `merge` can tell whether one held nothing to check. */
	string_list directories;
};

struct unused_waiver {
	const char *path;
	uint64_t line;
	const char *text;
	bool is_expired;
};

/* From the least to the most. */
enum strictness {
	STRICTNESS_UNKNOWN, /* of a report from before gate/unaudited, which does not say what it left out */
	NOT_STRICT,
	STRICT,
};

struct report {
	FILE *stream;
	const struct palette *palette;
	bool show_all;
	enum strictness strictness;
	bool passes_warnings; /* --fail-on error */

	struct shard shard;
	struct run run; /* known at the end */

	struct totals totals; /* of the files written so far */
	bool has_baseline;
	uint64_t mended; /* findings of the baseline that are gone; known at the end */
	bool has_waivers;
	VECTOR(struct unused_waiver) unused_waivers; /* filled in before the end */

	void *state; /* the writer's own, from begin() to end() */
};

struct report_writer {
	void (*begin)(struct report *report);
	void (*file)(struct report *report, const struct file_record *file);
	void (*end)(struct report *report);
};

extern const struct report_writer text_writer;
extern const struct report_writer json_writer;
extern const struct report_writer sarif_writer;
extern const struct report_writer html_writer;
extern const struct report_writer code_scanning_writer;

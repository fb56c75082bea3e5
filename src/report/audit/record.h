/*
 * All that is known about one audited file. It owns its strings, so it outlives the file, and it is
 * the same whether it came from an audit (collect.h) or from a saved report (saved.h). Every report
 * format, the baseline and the waivers work on this alone. What the audit fills in must also be listed in
 * record_codec.c, for the cache.
 */
#pragma once

#include "causes/causes.h"
#include "report/audit/traits.h"

enum file_status {
	FILE_CHECKED,
	FILE_SKIPPED,
	FILE_ERROR,
};

enum suppression {
	NOT_SUPPRESSED,
	SUPPRESSED_BY_BASELINE,
	SUPPRESSED_BY_WAIVER,
};

struct place {
	struct location location;
	const char *source_file; /* NULL without debug data */
	uint64_t source_line;
};

struct witness_step {
	struct place place;
	const char *message;
};

struct code_line {
	struct location location;
	uint64_t size;
	const char *text;
	const uint8_t *bytes; /* only until it has its text; see listing.h */
};

struct listing {
	struct code_line *lines; /* by address */
	size_t count;
	const struct machine *machine; /* only until the lines have their text */
};

struct finding_record {
	const char *rule;
	enum severity severity;
	const char *message;
	bool whole_file; /* it has no place and no function */
	struct place place;
	const char *function; /* the symbol as stored, or NULL */
	struct location function_location;
	uint64_t function_shape;
	const struct traits *function_traits; /* only in a function's first finding, and only if asked for */
	struct witness_step *witness;
	size_t witness_count;
	struct listing code; /* empty without --show-code */
	size_t cause;        /* a position in the file's causes; every finding has one */
	enum suppression suppression;
	const char *suppression_reason;
};

/* The same for the findings of one cause in one function. */
uint64_t finding_function_key(const struct finding_record *finding);

struct check_record {
	const char *name;
	enum check_status status; /* never CHECK_NOT_RUN */
};

struct unchecked_record {
	struct location location;
	uint64_t size;
	const char *reason;
};

/* A zeroed record is empty and ready. */
struct file_record {
	const char *path;
	uint64_t ordinal; /* of its file on disk in the whole run, which puts shards back in order */
	enum file_status status;
	const char *message; /* why it was not checked */
	const char *warning; /* about its debug data, or NULL */

	const char *machine;
	const char *build_id; /* in hex, or NULL */
	bool has_no_code;     /* a library of data alone */
	struct coverage coverage;
	struct canary_counts canaries; /* zero unless stack-protector was required */
	VECTOR(struct check_record) checks;
	VECTOR(struct finding_record) findings; /* whole-file ones first, then by address */
	VECTOR(struct cause) causes;            /* the audit's, worst first, and then the gate's */
	VECTOR(struct unchecked_record) unchecked;

	struct arena arena;
};

void record_deinit(struct file_record *file);
/* About how many bytes of memory it takes up. */
size_t record_size(const struct file_record *file);

/* A copy that the record owns; NULL for NULL. */
const char *record_string(struct file_record *file, const char *text);
/* Marks the file as skipped or unreadable, and drops whatever was found in it. */
void record_set_unchecked(struct file_record *file, enum file_status status, const char *message);
/* Adds a cause that knows no more than its rule does, and has no findings yet. Gives its position. */
size_t record_add_cause(struct file_record *file, const char *rule, const char *summary);
/* Adds a finding about the file as a whole, with a cause of its own, unless it has this very one already. */
void record_add_finding(struct file_record *file, const struct rule *rule, const char *message);
bool record_has_finding(const struct file_record *file, const struct rule *rule);
/* CHECK_NOT_RUN if the record does not mention the check. */
enum check_status record_check_status(const struct file_record *file, const char *check);

/* The names that reports use, by value. Each list ends with NULL. */
extern const char *const file_status_names[];
extern const char *const check_status_names[];
extern const char *const suppression_names[];

/* Rounded down to a hundredth, so that 100 means all of it. */
double coverage_percent(const struct coverage *coverage);

struct totals {
	uint64_t files[FILE_ERROR + 1];        /* by status */
	uint64_t findings[SEVERITY_ERROR + 1]; /* by severity, without the suppressed ones */
	uint64_t suppressed;
	uint64_t known; /* those of them that a baseline covers and no waiver does */
	struct coverage coverage;
};

void totals_add(struct totals *totals, const struct file_record *file);
/* The findings of every severity that are not suppressed. */
uint64_t totals_open(const struct totals *totals);

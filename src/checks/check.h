/* A check is one file with one constant descriptor, and one line in registry.c. */
#pragma once

#include "isa/machine.h"

enum severity {
	SEVERITY_NOTE,
	SEVERITY_WARNING,
	SEVERITY_ERROR,
};

/* `elfvet explain` and the rule reference in docs/ are made from these texts. */
struct rule {
	const char *id;      /* "pac-ret/unprotected-return" */
	const char *summary; /* a phrase; the message of a finding that has none of its own */
	const char *meaning; /* what it means and why it matters, in sentences */
	const char *bad;     /* lines of assembly, or NULL */
	const char *good;
	const char *remedy; /* the compiler flag or change that mends it */
	enum severity severity;
	bool is_gap;     /* a note that keeps its check from being clean, and an error if that is required */
	bool is_absence; /* a gap that means that the file does not use the protection at all */
};

struct audit;          /* one file's audit; see context.h */
struct function_audit; /* one function's */

/* What a check made of one function, or of the file. Statuses and coverage follow from these alone. */
struct outcome {
	enum outcome_kind {
		OUTCOME_JUDGED,
		OUTCOME_NOT_APPLICABLE,
		OUTCOME_SKIPPED,
	} kind;
	const char *reason; /* a constant phrase, unless it was judged */
};

#define JUDGED ((struct outcome){OUTCOME_JUDGED, NULL})
#define NOT_APPLICABLE(reason) ((struct outcome){OUTCOME_NOT_APPLICABLE, reason})
#define SKIPPED(reason) ((struct outcome){OUTCOME_SKIPPED, reason})
#define TOO_COMPLEX SKIPPED("too complex to analyse")

enum check_scope {
	SCOPE_FUNCTION,
	SCOPE_FILE, /* it reads headers and tables, and no instruction */
};

struct check {
	const char *name;
	const char *summary;
	const struct rule *const *rules; /* ends with NULL */
	enum check_scope scope;

	/* It runs only on machines that have this protection; PROTECTION_NONE for all. */
	enum protection protection;
	/* It runs by default only on files that are marked for that. */
	bool needs_mark;
	/* It reads the exploration's references, which are else kept only as far as they lead to new code. */
	bool uses_references;

	/* An optional shortcut: true if check_function() would find nothing. It must not use the graph. */
	bool (*passes_at_a_glance)(struct function_audit *audit);
	/*
	 * For SCOPE_FILE, and optional: true if the headers leave a question that check_function() can
	 * settle. That then runs if the check is required, or if the code is read anyway.
	 */
	bool (*needs_code)(const struct audit *audit);
	/* For SCOPE_FUNCTION. Runs for every function, on any thread. */
	struct outcome (*check_function)(struct function_audit *audit);
	/* Runs once, after the last function. It is optional unless the scope is SCOPE_FILE. */
	struct outcome (*check_file)(struct audit *audit);

	/*
	 * For a protection that shows in a file: the rule that replaces the check's findings when the
	 * file does not use it, a test of that, and the message. NULL for other checks.
	 */
	const struct rule *absent_rule;
	bool (*is_used)(const struct audit *audit);
	const char *(*describe_absence)(struct audit *audit, size_t site_count);
};

/* Positions in checks[], and bits in a check_set. */
enum {
	MOST_CHECKS = 24
};
typedef uint32_t check_set;

extern const struct check *const checks[];
extern const size_t check_count;

/* The position of the check with this name, or -1. */
int check_find(const char *name);

bool check_has_rule(const struct check *check, const struct rule *rule);
check_set checks_with_scope(enum check_scope scope);
/* What `--require all` demands. */
check_set checks_of_all_protections(void);

const char *severity_name(enum severity severity);

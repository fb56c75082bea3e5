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
	const char *id; /* "pac-ret/unprotected-return" */
	enum severity severity;
	const char *summary; /* a phrase; the message of a finding that has none of its own */
	const char *meaning; /* what it means and why it matters, in sentences */
	const char *bad;     /* lines of assembly, or NULL */
	const char *good;
	const char *remedy; /* the compiler flag or change that mends it */
};

struct audit;          /* one file's audit; see context.h */
struct function_audit; /* one function's */

struct check {
	const char *name;
	const char *summary;
	const struct rule *const *rules; /* ends with NULL */

	/* The machine that it is for (EM_*), or EM_NONE for all. */
	uint16_t elf_machine;
	/* If set, the check runs by default only on files for which this holds. */
	bool (*wanted)(const struct audit *audit);

	/* It reads the exploration's references, which are else kept only as far as they lead to new code. */
	bool uses_references;

	/* If set, and true for a function, check_function() is left out. It must not use the graph. */
	bool (*passes_at_a_glance)(struct function_audit *audit);
	/* Runs for every function, on any thread. */
	void (*check_function)(struct function_audit *audit);
	/* If set, runs once after the last function. */
	void (*check_file)(struct audit *audit);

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
	MOST_CHECKS = 16
};
typedef uint32_t check_set;

extern const struct check *const checks[];
extern const size_t check_count;

/* The position of the check with this name, or -1. */
int check_find(const char *name);

const char *severity_name(enum severity severity);

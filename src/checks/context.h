/* What a check works with. */
#pragma once

#include "checks/audit.h"
#include "flow/solver.h"
#include "program/explore.h"

/* What one thread has found so far. */
struct audit_log {
	VECTOR(struct finding) findings;
	uint32_t observed[MOST_CHECKS];
	check_set incomplete_checks;
	struct arena arena;  /* messages and witnesses */
	char keep_apart[64]; /* from the next thread's cache line */
};

/* One file's audit. While functions are being checked, it is shared and must not change. */
struct audit {
	const struct audit_options *options;
	const struct machine *machine;
	const struct image *image;
	struct program program;
	struct exploration exploration; /* filled in before check_file() runs */
	struct audit_log log;           /* by then, that of all the threads */
	check_set running;
	uint64_t guard_size;
};

/* One function's turn. */
struct function_audit {
	const struct audit *audit;
	const struct machine *machine;
	const struct program *program;
	const struct function *function;
	const struct graph *graph;
	struct arena *scratch; /* released after the last check of this function */
	struct audit_log *log;
	unsigned check; /* the position of the one that is running */
	const char *incomplete;

	/* Analyses that several checks share; NULL until the first asks. */
	struct frame_analysis *frames;
};

/*
 * Adds a finding with the rule's severity and summary, which the caller may change until the next
 * one. Of several with the same rule and address, one is kept.
 */
struct finding *audit_report(struct function_audit *audit, const struct rule *rule, uint64_t address);
/* The same from check_file(), which names the function. */
struct finding *audit_report_in_file(struct audit *audit, const struct rule *rule, uint64_t address,
				     uint64_t function_address);

/* These work on the log's newest finding. The format must be a string literal. */
void audit_describe(struct audit_log *log, const char *format, ...) __attribute__((format(printf, 2, 3)));
void audit_add_witness(struct audit_log *log, uint64_t address, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Says that the function was not fully checked. `reason` is a constant phrase. */
void audit_mark_incomplete(struct function_audit *audit, const char *reason);

/* solve() in the function's scratch memory; a function past the budget is marked incomplete. */
bool audit_solve(struct function_audit *audit, struct solution *solution, const struct domain *domain,
		 void *context);

/* Notes facts about the file, in bits that the running check defines, for its is_used() and the like. */
void audit_observe(struct function_audit *audit, uint32_t facts);
uint32_t audit_observed(const struct audit *audit, const struct check *check);

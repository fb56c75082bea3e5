/* Which protections hold for a whole process, and which of its modules spoil the others. */
#pragma once

#include "checks/audit.h"
#include "loader/process.h"

/* What one file has, by position in checks[]. A protection that the loader turns on is judged by its mark. */
struct file_protections {
	bool is_known;
	enum check_status statuses[MOST_CHECKS];
	const struct rule *faults[MOST_CHECKS]; /* the first broken rule that is no mere absence, or NULL */
};

/* Audits each file of a system once. */
struct process_judge {
	struct audit_options options;          /* the checks that it names are judged beside the usual ones */
	VECTOR(struct file_protections) files; /* by their numbers */
};

enum protection_state {
	STATE_ON,
	STATE_PARTIAL,
	STATE_OFF,
};

extern const char *const protection_state_names[];

typedef VECTOR(size_t) module_list; /* positions in a process */

struct process_protection {
	unsigned check; /* its position in checks[] */
	enum protection_state state;
	module_list spoilers;
	module_list unjudged; /* nothing was found in these, but they could not be checked in full */
	bool awaits_missing;  /* it is not on, only because some library is missing */
};

struct process_verdict {
	VECTOR(struct process_protection) protections; /* those that apply */
};

void process_judge(struct process_judge *judge, const struct process *process,
		   struct process_verdict *verdict);
void process_verdict_deinit(struct process_verdict *verdict);
void process_judge_deinit(struct process_judge *judge);

/* For a module of a process that has been judged. */
static inline const struct file_protections *process_judge_file(const struct process_judge *judge,
								const struct module *module)
{
	return &judge->files.items[module->file->number];
}

/* The checks whose protections the kernel or the loader turns on for a process. */
check_set process_wide_checks(void);

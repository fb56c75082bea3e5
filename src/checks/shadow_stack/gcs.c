/* The Guarded Control Stack on AArch64. */
#include "checks/shadow_stack/returns.h"

static const struct rule rule_unmatched_return = {
	.id = "gcs/unmatched-return",
	.severity = SEVERITY_ERROR,
	.summary = "return goes elsewhere than to the newest open call",
	.meaning = "With GCS on, the processor keeps its own copy of each call's return address, and a "
		   "return to any other address kills the program. So does the next return after a function "
		   "has left by a jump.",
	.bad = "\tadr x30, elsewhere\n\tret\nelsewhere:\n\tbrk #1",
	.good = "\tb elsewhere\nelsewhere:\n\tbrk #1",
	.remedy = "Pair each call with one return, and use a jump for anything else. Code that switches "
		  "stacks must switch the shadow stack too. Until then, do not mark the file.",
};

static const struct rule rule_absent = {
	.id = "gcs/absent",
	.severity = SEVERITY_NOTE,
	.summary = "file is not marked for GCS",
	.meaning = "The loader turns the shadow stack on only if the program and all of its libraries are "
		   "marked for it, so this file turns it off for every process that loads it. With --require "
		   "gcs this is an error, and every return that would fault is listed.",
	.remedy = "Compile with -mbranch-protection=standard and GCC 15 or Clang 18 or later, and give each "
		  "assembly file a .note.gnu.property section. Linking with -z gcs-report=warning names the "
		  "objects that lack the note.",
};

static bool passes_at_a_glance(struct function_audit *audit)
{
	return shadow_stack_is_moot(audit, PROTECTION_GCS);
}

static struct outcome check_function(struct function_audit *audit)
{
	return shadow_stack_check_function(audit, &rule_unmatched_return);
}

static bool is_used(const struct audit *audit)
{
	return audit->object.is_marked[PROTECTION_GCS];
}

static const char *describe_absence(struct audit *audit, size_t site_count)
{
	return shadow_stack_describe_absence(audit, "GCS", site_count);
}

const struct check check_gcs = {
	.name = "gcs",
	.summary = "the file is marked for the shadow stack, and each return goes to its call (AArch64)",
	.rules = (const struct rule *const[]){&rule_unmatched_return, &rule_absent, NULL},
	.protection = PROTECTION_GCS,
	.passes_at_a_glance = passes_at_a_glance,
	.check_function = check_function,
	.absent_rule = &rule_absent,
	.is_used = is_used,
	.describe_absence = describe_absence,
};

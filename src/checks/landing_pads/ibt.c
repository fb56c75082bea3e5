/* Indirect Branch Tracking on x86-64. */
#include "checks/landing_pads/pads.h"

static const struct rule rule_missing_pad = {
	.id = "ibt/missing-pad",
	.severity = SEVERITY_ERROR,
	.summary = "target of an indirect branch has no landing pad",
	.meaning = "In a file that is marked for IBT, an indirect call or jump without the notrack prefix "
		   "must land "
		   "on endbr64. This address is exported, taken, listed in a jump table or entered by the "
		   "unwinder "
		   "or longjmp, and has none. Where IBT is enforced, the program dies there.",
	.bad = "callback:\n\tlea 1(%rdi), %rax\n\tret",
	.good = "callback:\n\tendbr64\n\tlea 1(%rdi), %rax\n\tret",
	.remedy = "Compile with -fcf-protection. In assembly, put endbr64 first (_CET_ENDBR from <cet.h>).",
};

static const struct rule rule_absent = {
	.id = "ibt/absent",
	.severity = SEVERITY_NOTE,
	.summary = "file is not marked for IBT",
	.meaning = "IBT can be turned on only for a file whose GNU property note asks for it, and the linker "
		   "writes "
		   "that note only if every object has it. With --require ibt this is an error, and every "
		   "missing "
		   "pad is listed.",
	.remedy = "Compile with -fcf-protection, and include <cet.h> in each assembly file. Linking with "
		  "-z cet-report=warning names the objects that lack the note.",
};

static const struct pad_rules pad_rules = {PROTECTION_IBT, &rule_missing_pad, NULL};

static struct outcome check_function(struct function_audit *audit)
{
	return landing_pads_check_function(audit, &pad_rules);
}

static struct outcome check_file(struct audit *audit)
{
	return landing_pads_check_file(audit, &pad_rules);
}

static bool is_used(const struct audit *audit)
{
	return audit->object.is_marked[PROTECTION_IBT];
}

static const char *describe_absence(struct audit *audit, size_t site_count)
{
	return landing_pads_describe_absence(audit, "IBT", site_count);
}

const struct check check_ibt = {
	.name = "ibt",
	.summary = "every target of an indirect branch has a landing pad (x86-64)",
	.rules = (const struct rule *const[]){&rule_missing_pad, &rule_absent, NULL},
	.protection = PROTECTION_IBT,
	.uses_references = true,
	.passes_at_a_glance = landing_pads_are_not_needed,
	.check_function = check_function,
	.check_file = check_file,
	.absent_rule = &rule_absent,
	.is_used = is_used,
	.describe_absence = describe_absence,
};

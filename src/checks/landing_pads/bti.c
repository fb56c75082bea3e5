/* Branch Target Identification on AArch64. */
#include "checks/landing_pads/pads.h"

static const struct rule rule_missing_pad = {
	.id = "bti/missing-pad",
	.severity = SEVERITY_ERROR,
	.summary = "target of an indirect branch has no landing pad",
	.meaning = "In a file that is marked for BTI, an indirect call or jump must land on a bti "
		   "instruction, or "
		   "on paciasp or pacibsp. This address is exported, taken, listed in a jump table or "
		   "entered by "
		   "the unwinder or longjmp, and has none. On a CPU with BTI the program dies there with "
		   "SIGILL.",
	.bad = "callback:\n\tadd x0, x0, #1\n\tret",
	.good = "callback:\n\tbti c\n\tadd x0, x0, #1\n\tret",
	.remedy = "Compile with -mbranch-protection=standard. In assembly, start a function with bti c (hint "
		  "34) "
		  "and the target of a jump with bti j (hint 36).",
};

static const struct rule rule_wrong_pad = {
	.id = "bti/wrong-pad",
	.severity = SEVERITY_ERROR,
	.summary = "indirect branch goes to a landing pad of the wrong kind",
	.meaning = "bti c, paciasp and pacibsp accept blr, and br through x16 or x17. bti j accepts br "
		   "through any "
		   "register, but not blr. With any other pairing the program dies with SIGILL on a CPU with "
		   "BTI.",
	.bad = "\tadr x8, helper\n\tbr x8\nhelper:\n\tbti c",
	.good = "\tadr x16, helper\n\tbr x16\nhelper:\n\tbti c",
	.remedy = "Make tail calls through x16 or x17, or give the target bti jc (hint 38).",
};

static const struct rule rule_absent = {
	.id = "bti/absent",
	.severity = SEVERITY_NOTE,
	.summary = "file is not marked for BTI",
	.meaning = "The loader turns BTI on only for a file whose GNU property note asks for it. The linker "
		   "writes "
		   "that note only if every object has it, so one assembly file without it leaves the whole "
		   "file "
		   "unprotected. With --require bti this is an error, and every missing pad is listed.",
	.remedy =
		"Compile with -mbranch-protection=standard, and give each assembly file landing pads and a "
		".note.gnu.property section. Linking with -z force-bti names the objects that lack the note.",
};

static const struct pad_rules pad_rules = {PROTECTION_BTI, &rule_missing_pad, &rule_wrong_pad};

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
	return audit->object.is_marked[PROTECTION_BTI];
}

static const char *describe_absence(struct audit *audit, size_t site_count)
{
	return landing_pads_describe_absence(audit, "BTI", site_count);
}

const struct check check_bti = {
	.name = "bti",
	.summary = "every target of an indirect branch has a landing pad of the right kind (AArch64)",
	.rules = (const struct rule *const[]){&rule_missing_pad, &rule_wrong_pad, &rule_absent, NULL},
	.protection = PROTECTION_BTI,
	.uses_references = true,
	.passes_at_a_glance = landing_pads_are_not_needed,
	.check_function = check_function,
	.check_file = check_file,
	.absent_rule = &rule_absent,
	.is_used = is_used,
	.describe_absence = describe_absence,
};

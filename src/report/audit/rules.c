#include "report/audit/rules.h"

#include "base/util.h"

#include <strings.h>

const struct rule rule_low_coverage = {
	.id = "gate/low-coverage",
	.severity = SEVERITY_ERROR,
	.summary = "too little of the file's code was checked",
	.meaning = "Less of the file's code could be analysed than --min-coverage asks for. Nothing is known "
		   "about the rest, so a gap could hide there. A baseline never covers this rule.",
	.remedy =
		"Run with --all to see each unchecked range and its reason. Give assembly functions a .type, "
		"a .size and .cfi directives, and move data out of the code sections.",
};

const struct rule rule_nothing_required_applies = {
	.id = "gate/not-applicable",
	.severity = SEVERITY_ERROR,
	.summary = "none of the required protections applies to the file",
	.meaning = "--require names only protections that do not exist on the file's machine, so the file "
		   "would pass without being tested. The usual cause is a build for the wrong architecture.",
	.remedy = "Audit the right build, or require a protection for each machine that you ship, as in "
		  "--require pac-ret,bti,ibt.",
};

const struct rule rule_lost_protection = {
	.id = "gate/lost-protection",
	.severity = SEVERITY_ERROR,
	.summary = "a protection that the baseline had is gone",
	.meaning = "The file used a protection when the baseline was made, and now does not use it at all. "
		   "On its own that is only a note, which would let the largest regression pass.",
	.remedy =
		"Restore the compiler flag. For bti and ibt, look for a new object file without the property "
		"note: one is enough to unmark the output. If the loss is intended, renew the baseline.",
};

const struct rule rule_unaudited = {
	.id = "gate/unaudited",
	.severity = SEVERITY_NOTE,
	.summary = "the file holds code that no check reads",
	.meaning = "The file is for another machine or system, is an archive that elfvet cannot open, or has "
		   "another program packed inside it. Or it is not what its name says, or none of the chosen "
		   "checks reads its code. --strict makes this an error, which a baseline never covers.",
	.remedy =
		"Audit the code before it is packed, leave the file out of what you ship, or accept it with "
		"a waiver such as: gate/unaudited *.exe - only for Windows",
};

const struct rule rule_vanished = {
	.id = "gate/vanished",
	.severity = SEVERITY_NOTE,
	.summary = "a file of the baseline is gone or is no longer checked",
	.meaning =
		"The file was checked when the baseline was made, and nothing that was checked in this run "
		"takes its place. A build that failed half-way would pass for want of findings. --strict "
		"makes this an error.",
	.remedy = "Restore the file, or renew the baseline if it is meant to be gone.",
};

static const struct rule *const gate_rules[] = {
	&rule_low_coverage, &rule_nothing_required_applies, &rule_lost_protection, &rule_unaudited,
	&rule_vanished,
};

const struct rule *rules_at(size_t index)
{
	for (size_t i = 0; i < check_count; i++)
		for (const struct rule *const *rule = checks[i]->rules; *rule; rule++)
			if (index-- == 0)
				return *rule;
	return index < ARRAY_LENGTH(gate_rules) ? gate_rules[index] : NULL;
}

int rules_find(const char *id)
{
	for (int i = 0; rules_at(i); i++)
		if (strcasecmp(rules_at(i)->id, id) == 0)
			return i;
	return -1;
}

bool rule_is_of_check(const char *id, const char *check)
{
	size_t length = strlen(check);

	return strncasecmp(id, check, length) == 0 && id[length] == '/';
}

/* Only a file that may be loaded anywhere gains from address space randomization. */
#include "checks/headers/headers.h"

static const struct rule absent = {
	.id = "pie/absent",
	.severity = SEVERITY_NOTE,
	.summary = "the program is not position-independent",
	.meaning = "The file's type is ET_EXEC, so it is always loaded at the address that it was linked "
		   "for. An attacker knows where its code and data are without any leak.",
	.remedy = "Compile with -fPIE and link with -pie, or with -static-pie in place of -static. For Go, "
		  "build with -buildmode=pie.",
	.is_gap = true,
	.is_absence = true,
};

static struct outcome check_file(struct audit *audit)
{
	if (image_is_relocatable(audit->image))
		return NOT_LINKED;
	if (audit->image->header.e_type != ET_DYN)
		report_file(audit, &absent);
	return JUDGED;
}

const struct check check_pie = {
	.name = "pie",
	.summary = "the file can be loaded at a random address",
	.rules = (const struct rule *const[]){&absent, NULL},
	.scope = SCOPE_FILE,
	.check_file = check_file,
};

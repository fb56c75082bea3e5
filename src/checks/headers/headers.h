/* What the checks of program headers and dynamic tags share. */
#pragma once

#include "checks/context.h"

#define NOT_LINKED NOT_APPLICABLE("the linker has yet to decide")
#define DAMAGED_LINKAGE SKIPPED("the dynamic segment is damaged")

/* Adds a finding about the whole file, which audit_describe() may then give a message. */
static inline struct finding *report_file(struct audit *audit, const struct rule *rule)
{
	struct finding *finding = audit_report_in_file(audit, rule, 0, 0);

	finding->whole_file = true;
	return finding;
}

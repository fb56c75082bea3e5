/* Turns what the checks have logged into an audit's result. For audit.c alone. */
#pragma once

#include "checks/context.h"

/* Fills in the statuses and the findings. */
void verdict_reach(struct audit *audit, struct audit_result *result);
/* Then the coverage, and the list of what was not checked. */
void coverage_count(struct audit *audit, struct audit_result *result);

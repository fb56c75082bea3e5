/* The rules of the `unwind` check. */
#pragma once

#include "checks/context.h"

extern const struct rule rule_unwind_wrong_cfa;
extern const struct rule rule_unwind_wrong_saved_register;
extern const struct rule rule_unwind_wrong_ra_state;
extern const struct rule rule_unwind_missing;
extern const struct rule rule_unwind_not_asynchronous;
extern const struct rule rule_unwind_damaged;

/* A wrong row that covers no call harms only profilers, debuggers and signal handlers. */
static inline enum severity unwind_severity(const struct function_audit *audit, bool covers_call)
{
	return covers_call || audit_is_required(audit->audit, audit->check) ? SEVERITY_ERROR
									    : SEVERITY_WARNING;
}

/* The options that choose and tune the checks. */
#pragma once

#include "checks/audit.h"
#include "cli/command.h"

extern const struct option_spec option_checks;
extern const struct option_spec option_require;
extern const struct option_spec option_auth_traps;
extern const struct option_spec option_guard_size;
extern const struct option_spec option_page_size;
extern const struct option_spec option_no_shortcuts;

/* Reports a usage error itself. */
bool check_options_read(const struct invocation *invocation, struct audit_options *options);
/* The same for one option that takes a list of checks. Lists add up when it is repeated. */
bool check_options_read_list(const struct invocation *invocation, const struct option_spec *spec,
			     check_set *set);

#include "cli/audit/commands.h"

const struct command *const audit_commands[] = {
	&command_audit, &command_explain, &command_inspect, &command_merge, &command_process, NULL,
};

#pragma once

#include "cli/command.h"

extern const struct command command_audit;
extern const struct command command_explain;
extern const struct command command_inspect;
extern const struct command command_merge;
extern const struct command command_process;

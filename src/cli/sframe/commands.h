#pragma once

#include "cli/output.h"
#include "report/sframe/reports.h"

extern const struct command sframe_add_command;

struct sframe_report sframe_report_to(const struct output *output, const struct invocation *invocation);

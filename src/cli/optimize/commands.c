#include "cli/command.h"

extern const struct command command_instrument;
extern const struct command command_optimize;
extern const struct command command_repair;
extern const struct command command_verify;

const struct command *const optimize_commands[] = {
	&command_instrument, &command_optimize, &command_repair, &command_verify, NULL,
};

/*
 * A command is one constant descriptor, listed in its folder's commands.c. Its options are constants too:
 * those that several commands take are defined once, so that they mean the same everywhere.
 */
#pragma once

#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>

enum exit_code {
	EXIT_CLEAN = 0,
	EXIT_FINDINGS = 1,
	EXIT_TROUBLE = 2, /* bad usage, or an input that could not be read */
};

struct option_spec {
	const char *name;     /* without the dashes */
	const char *alias;    /* a second long name, or NULL */
	char letter;          /* or 0 */
	const char *argument; /* its name in the help; NULL for a flag */
	const char *help;
	bool names_input;    /* its value is a file that is read, and so must not be the output */
	bool leaves_results; /* it cannot change what is found, so shards may differ in it */
};

extern const struct option_spec option_format;      /* --format */
extern const struct option_spec option_output;      /* -o, for a report */
extern const struct option_spec option_output_file; /* -o, which a command that writes a binary needs */
extern const struct option_spec option_jobs;        /* -j */
extern const struct option_spec option_color;

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_SARIF,
	FORMAT_HTML,
	FORMAT_CODE_SCANNING,
};

struct given_option {
	const struct option_spec *spec;
	const char *value; /* NULL for a flag */
};

/* One parsed command line. */
struct invocation {
	const struct command *command;
	char **operands;
	size_t operand_count;
	VECTOR(struct given_option) options; /* in the order given */

	/* The shared options, already checked. */
	enum format format;
	const char *output_path; /* NULL for standard output */
	unsigned jobs;
	bool colored; /* whether the report should use colour */
};

#define ANY_NUMBER SIZE_MAX

struct command {
	const char *name;     /* "audit", "unwind dump" */
	const char *operands; /* "FILE ADDRESS..." */
	const char *summary;  /* one line */
	const char *details;  /* more lines for the end of its help, or NULL */
	size_t min_operands;
	size_t max_operands;
	enum format last_format; /* it writes the formats up to this one, and always JSON */
	/* Ends with NULL. --format, -j and --color need no entry: every command takes them. */
	const struct option_spec *const *options;
	enum exit_code (*run)(const struct invocation *invocation);
};

/* The commands in the order of --help; NULL after the last. */
const struct command *command_at(size_t index);

bool invocation_has(const struct invocation *invocation, const struct option_spec *spec);
/* The last value given, or NULL. */
const char *invocation_value(const struct invocation *invocation, const struct option_spec *spec);
/*
 * Reads a decimal or 0x number within the bounds, and leaves `value` alone if the option was not
 * given. On a bad one it reports the usage error and returns false.
 */
bool invocation_number(const struct invocation *invocation, const struct option_spec *spec, uint64_t least,
		       uint64_t most, uint64_t *value);

/* These print "elfvet: ..." on standard error, escaped, and return EXIT_TROUBLE. */
enum exit_code cli_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
enum exit_code cli_usage_error(const struct command *command, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* Prints "elfvet: warning: ..." likewise. */
void cli_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

static inline enum exit_code exit_worst(enum exit_code left, enum exit_code right)
{
	return left > right ? left : right;
}

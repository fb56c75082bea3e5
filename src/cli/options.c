#include "cli/options.h"

#include "base/number.h"
#include "base/parallel.h"
#include "base/util.h"

#include <assert.h>
#include <getopt.h>
#include <inttypes.h>
#include <strings.h>
#include <unistd.h>

const struct option_spec option_format = {
	.name = "format", .argument = "FORMAT", .help = "the report's format", .leaves_results = true};
const struct option_spec option_output = {.name = "output",
					  .letter = 'o',
					  .argument = "FILE",
					  .help = "write the report to FILE",
					  .leaves_results = true};
const struct option_spec option_output_file = {
	.name = "output", .letter = 'o', .argument = "OUT", .help = "the file to write (required)"};
const struct option_spec option_jobs = {.name = "jobs",
					.letter = 'j',
					.argument = "N",
					.help = "use at most N threads (default: every usable core)",
					.leaves_results = true};
const struct option_spec option_color = {.name = "color",
					 .argument = "WHEN",
					 .help = "auto (the default), always or never",
					 .leaves_results = true};
const struct option_spec option_help = {.name = "help", .letter = 'h', .help = "show this help"};

/* getopt_long() gives an option without a letter as this plus its index. */
enum {
	FIRST_LONG_CODE = 256
};

struct option_list options_of(const struct command *command)
{
	static const struct option_spec *const shared[] = {&option_format, &option_jobs, &option_color,
							   &option_help};
	struct option_list list = {0};

	for (; command->options && command->options[list.count]; list.count++) {
		assert(list.count + ARRAY_LENGTH(shared) < MOST_OPTIONS);
		list.specs[list.count] = command->options[list.count];
	}
	for (size_t i = 0; i < ARRAY_LENGTH(shared); i++)
		list.specs[list.count++] = shared[i];
	return list;
}

const char *options_format_names(const struct command *command)
{
	return command->last_format > FORMAT_JSON ? "text, json, sarif, html or code-scanning"
						  : "text or json";
}

bool invocation_has(const struct invocation *invocation, const struct option_spec *spec)
{
	vector_for_each (given, &invocation->options)
		if (given->spec == spec)
			return true;
	return false;
}

const char *invocation_value(const struct invocation *invocation, const struct option_spec *spec)
{
	const char *value = NULL;

	vector_for_each (given, &invocation->options)
		if (given->spec == spec)
			value = given->value;
	return value;
}

bool invocation_number(const struct invocation *invocation, const struct option_spec *spec, uint64_t least,
		       uint64_t most, uint64_t *value)
{
	const char *text = invocation_value(invocation, spec);

	if (!text)
		return true;
	if (number_parse(text, strncasecmp(text, "0x", 2) == 0 ? 16 : 10, value) && *value >= least &&
	    *value <= most)
		return true;
	cli_usage_error(invocation->command, "--%s takes a number from %" PRIu64 " to %" PRIu64 ", not '%s'",
			spec->name, least, most, text);
	return false;
}

struct getopt_tables {
	struct option long_options[2 * MOST_OPTIONS + 1];
	char letters[2 * MOST_OPTIONS + 2];
};

static int option_code(const struct option_list *list, size_t index)
{
	return list->specs[index]->letter ? list->specs[index]->letter : FIRST_LONG_CODE + (int)index;
}

static void fill_getopt_tables(struct getopt_tables *tables, const struct option_list *list)
{
	struct option *next_long = tables->long_options;
	char *next_letter = tables->letters;

	*next_letter++ = ':';
	for (size_t i = 0; i < list->count; i++) {
		const struct option_spec *spec = list->specs[i];
		int has_argument = spec->argument ? required_argument : no_argument;

		*next_long++ = (struct option){spec->name, has_argument, NULL, option_code(list, i)};
		if (spec->alias)
			*next_long++ = (struct option){spec->alias, has_argument, NULL, option_code(list, i)};
		if (spec->letter)
			*next_letter++ = spec->letter;
		if (spec->letter && spec->argument)
			*next_letter++ = ':';
	}
}

static bool reject_option(const struct command *command, int code, const char *word)
{
	if (code == ':')
		cli_usage_error(command, "%s needs a value", word);
	else if (optopt && !string_starts_with(word, "--"))
		cli_usage_error(command, "unknown option -%c", optopt);
	else
		cli_usage_error(command, "unknown option %s", word);
	return false;
}

static bool read_options(struct invocation *invocation, int argc, char **argv)
{
	struct option_list list = options_of(invocation->command);
	struct getopt_tables tables = {0};
	int code;

	fill_getopt_tables(&tables, &list);
	while ((code = getopt_long(argc, argv, tables.letters, tables.long_options, NULL)) != -1) {
		size_t index = 0;

		while (index < list.count && option_code(&list, index) != code)
			index++;
		if (index == list.count)
			return reject_option(invocation->command, code, argv[optind - 1]);
		vector_push(&invocation->options, (struct given_option){list.specs[index], optarg});
	}
	invocation->operands = argv + optind;
	invocation->operand_count = (size_t)(argc - optind);
	return true;
}

static bool read_format(struct invocation *invocation)
{
	static const char *const names[] = {"text", "json", "sarif", "html", "code-scanning"};
	const char *name = invocation_value(invocation, &option_format);

	if (!name)
		return true;
	for (size_t format = 0; format < ARRAY_LENGTH(names); format++) {
		if (format <= MAX(invocation->command->last_format, FORMAT_JSON) &&
		    strcasecmp(name, names[format]) == 0) {
			invocation->format = (enum format)format;
			return true;
		}
	}
	cli_usage_error(invocation->command, "--format takes %s, not '%s'",
			options_format_names(invocation->command), name);
	return false;
}

static bool read_color(struct invocation *invocation)
{
	const char *when = invocation_value(invocation, &option_color);
	const char *no_color = getenv("NO_COLOR");

	if (!when || strcasecmp(when, "auto") == 0) {
		invocation->colored =
			!invocation->output_path && isatty(STDOUT_FILENO) && !(no_color && no_color[0]);
		return true;
	}
	invocation->colored = strcasecmp(when, "always") == 0;
	if (invocation->colored || strcasecmp(when, "never") == 0)
		return true;
	cli_usage_error(invocation->command, "--color takes auto, always or never, not '%s'", when);
	return false;
}

static bool check_required(const struct invocation *invocation)
{
	const struct command *command = invocation->command;
	struct option_list list = options_of(command);

	if (invocation->operand_count < command->min_operands ||
	    invocation->operand_count > command->max_operands) {
		cli_usage_error(command, "too %s arguments: expected elfvet %s %s",
				invocation->operand_count < command->min_operands ? "few" : "many",
				command->name, command->operands);
		return false;
	}
	for (size_t i = 0; i < list.count; i++) {
		const char *path = invocation_value(invocation, &option_output_file);

		if (list.specs[i] == &option_output_file && (!path || strcmp(path, "-") == 0)) {
			cli_usage_error(command, "name the file to write with -o%s",
					path ? ": it cannot go to standard output" : "");
			return false;
		}
	}
	return true;
}

bool options_parse(struct invocation *invocation, int argc, char **argv)
{
	uint64_t jobs = parallel_usable_cores();

	if (!read_options(invocation, argc, argv))
		return false;
	if (invocation_has(invocation, &option_help))
		return true;
	invocation->output_path = invocation_value(invocation, &option_output);
	if (invocation->output_path && strcmp(invocation->output_path, "-") == 0)
		invocation->output_path = NULL;
	if (!invocation_number(invocation, &option_jobs, 1, UINT32_MAX, &jobs))
		return false;
	invocation->jobs = (unsigned)MIN(jobs, PARALLEL_MAX_THREADS);
	return read_format(invocation) && read_color(invocation) && check_required(invocation);
}

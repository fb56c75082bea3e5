#include "cli/optimize/profiles.h"

#include "base/path.h"
#include "input/text_file.h"

const struct option_spec option_profile = {
	.name = "profile",
	.argument = "PROFILE",
	.help = "from instrument, perf script or BOLT (repeatable: they add up)",
	.names_input = true,
};

const struct option_spec option_profiled_as = {
	.name = "profiled-as",
	.argument = "NAME",
	.help = "the file's name when it was profiled, if it was another",
};

const struct option_spec option_profiled_file = {
	.name = "profiled-file",
	.argument = "FILE",
	.help = "the older or optimized build that a profile was taken on (repeatable)",
	.names_input = true,
};

static bool add_profile(struct profile *profile, const char *path, const struct profile_request *request)
{
	CLEANUP(text_file_close) struct text_file text = {0};
	struct error error;

	if (text_file_open(&text, path, &error) && profile_load(profile, text.bytes, request, &error))
		return true;
	cli_fail("%s: %s", path, error.message);
	return false;
}

bool profiles_read(struct profile *profile, const struct invocation *invocation, const struct binary *binary,
		   const struct symbols *symbols)
{
	const char *given_name = invocation_value(invocation, &option_profiled_as);
	/* perf records the name that links lead to. */
	AUTO_FREE char *real_path = path_resolve(invocation->operands[0]);
	AUTO_FREE const char **files = memory_zeroed(invocation->options.count, sizeof *files);
	const char *path = real_path ? real_path : invocation->operands[0];
	struct profile_request request = {binary, symbols, basename(given_name ? given_name : path), files,
					  0};

	vector_for_each (option, &invocation->options)
		if (option->spec == &option_profiled_file)
			files[request.profiled_file_count++] = option->value;
	vector_for_each (option, &invocation->options)
		if (option->spec == &option_profile && !add_profile(profile, option->value, &request))
			return false;
	return true;
}

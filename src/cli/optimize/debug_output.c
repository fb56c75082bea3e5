#include "cli/optimize/debug_output.h"

#include "base/path.h"
#include "cli/directories.h"
#include "cli/output.h"

#include <libgen.h>
#include <sys/stat.h>

const struct option_spec option_debug_folder = {
	.name = "debug-dir",
	.argument = "DIR",
	.help = "look here too for the file's separate debug file",
};

const struct option_spec option_debug_output = {
	.name = "debug-output",
	.argument = "FILE",
	.help = "write the new separate debug file here (default: OUT.debug)",
};

const struct option_spec option_embed_debug = {
	.name = "embed-debug",
	.help = "put the DWARF of a separate debug file into OUT itself",
};

static bool find_debug_file(struct debug_file *file, const struct invocation *invocation,
			    const struct image *image)
{
	AUTO_FREE const char **paths = memory_zeroed(invocation->options.count, sizeof *paths);
	struct debug_folders folders = {.paths = paths};
	struct error warning = {0};

	vector_for_each (given, &invocation->options) {
		if (given->spec != &option_debug_folder)
			continue;
		if (!is_directory(given->value))
			cli_warn("--debug-dir: %s is not a directory", given->value);
		paths[folders.count++] = given->value;
	}
	if (debug_file_find(file, image, invocation->operands[0], folders, &warning))
		return true;
	if (warning.message[0])
		cli_warn("%s: %s", invocation->operands[0], warning.message);
	return false;
}

static const char *file_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* The file need not exist yet. */
static char *resolve_name(const char *path)
{
	char *resolved = path_resolve(path);

	if (resolved)
		return resolved;

	AUTO_FREE char *copy = memory_string(path);
	AUTO_FREE char *folder = path_resolve(dirname(copy));

	return folder ? memory_format("%s/%s", folder, file_name(path)) : memory_string(path);
}

static bool is_same_file(const char *left, const char *right)
{
	AUTO_FREE char *left_name = resolve_name(left);
	AUTO_FREE char *right_name = resolve_name(right);

	return strcmp(left_name, right_name) == 0;
}

static bool is_device_or_pipe(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

static bool is_taken(const struct invocation *invocation, const struct debug_file *old, const char *path)
{
	return is_same_file(path, old->path) || is_same_file(path, invocation->operands[0]) ||
	       is_same_file(path, invocation_value(invocation, &option_output_file));
}

/* NULL, after a warning, if the usual name will not do. */
static char *default_path(const struct invocation *invocation, const struct debug_file *old)
{
	const char *program = invocation_value(invocation, &option_output_file);
	AUTO_FREE char *path = memory_format("%s.debug", program);

	if (!is_device_or_pipe(program) && !is_taken(invocation, old, path))
		return memory_string(path);
	cli_warn("the copies have no source lines: %s cannot be the new debug file; name one with "
		 "--debug-output",
		 path);
	return NULL;
}

/* Debuggers try the build ID before the link, and the rewrite keeps the build ID. */
static void warn_if_hidden(const struct image *image, const char *path)
{
	AUTO_FREE char *installed = debug_file_installed_path(image);

	if (installed && !is_same_file(installed, path))
		cli_warn("debuggers will prefer %s, which does not describe the copies; replace it with %s, "
			 "or use --embed-debug",
			 installed, path);
}

/* Leaves the path NULL where no debug file is to be written. */
static bool choose_path(struct debug_output *output, const struct invocation *invocation,
			const struct debug_file *old)
{
	const char *given = invocation_value(invocation, &option_debug_output);

	if (given && is_taken(invocation, old, given)) {
		cli_fail("%s: this is an input or the program itself; name another debug file", given);
		return false;
	}
	output->mode = old->mapping.mode & OUTPUT_PLAIN_MODE;
	output->path = given ? memory_string(given) : default_path(invocation, old);
	return true;
}

bool debug_output_make(struct debug_output *output, const struct invocation *invocation,
		       const struct binary *old, const struct copies *copies, struct buffer *program)
{
	CLEANUP(debug_file_close) struct debug_file separate = {0};
	struct describe_request request = {.old = old, .copies = copies};
	bool embeds = invocation_has(invocation, &option_embed_debug);
	bool names_output = invocation_has(invocation, &option_debug_output);

	if (embeds && names_output) {
		cli_usage_error(invocation->command, "--embed-debug and --debug-output exclude each other");
		return false;
	}
	if (!copies->functions.count)
		return true;
	if (!describe_has_dwarf(old->image) && find_debug_file(&separate, invocation, old->image)) {
		if (!embeds && !choose_path(output, invocation, &separate))
			return false;
		request.separate = embeds || output->path ? &separate : NULL;
		request.link_name = output->path ? file_name(output->path) : NULL;
	} else if (names_output) {
		cli_warn("--debug-output is not written, because %s uses no separate debug file",
			 invocation->operands[0]);
	}
	describe_copies(&request, program, &output->description);
	if (output->description.warning.message[0])
		cli_warn("%s: %s", invocation->operands[0], output->description.warning.message);
	if (!output->description.debug_file.bytes.count) {
		memory_free(output->path);
		output->path = NULL;
	}
	if (output->path)
		warn_if_hidden(old->image, output->path);
	return true;
}

bool debug_output_write(const struct debug_output *output, const struct invocation *invocation)
{
	return !output->path || output_write_file(invocation, output->path, output->mode,
						  buffer_span(&output->description.debug_file));
}

void debug_output_deinit(struct debug_output *output)
{
	description_deinit(&output->description);
	memory_free(output->path);
}

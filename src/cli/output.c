#include "cli/output.h"

#include "base/mapping.h"
#include "base/memory.h"
#include "base/path.h"
#include "input/identify.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

/* Global, because the signal handler must find them. */
static char temporary_path[PATH_MAX];
static volatile sig_atomic_t temporary_exists;

void output_remove_temporary(void)
{
	if (temporary_exists)
		unlink(temporary_path);
	temporary_exists = false;
}

static bool names_file(const char *path, const struct stat *file)
{
	struct stat named;

	return stat(path, &named) == 0 && named.st_dev == file->st_dev && named.st_ino == file->st_ino;
}

static bool is_in_folder(const char *path, const char *folder)
{
	AUTO_FREE char *real_path = path_resolve(path);
	AUTO_FREE char *real_folder = path_resolve(folder);

	if (!real_path || !real_folder || !string_starts_with(real_path, real_folder))
		return false;
	return real_path[strlen(real_folder)] == '/' || strcmp(real_folder, "/") == 0;
}

/* Of the files in a folder, only binaries and packages are inputs; an earlier report is not. */
static bool is_binary_or_package(const char *path)
{
	CLEANUP(mapping_close) struct mapping mapping = {0};
	struct error error;

	return mapping_open(&mapping, path, &error) && identify(mapping.bytes).format != FORMAT_OTHER;
}

static bool is_input(const struct invocation *invocation, const char *path, const struct stat *file)
{
	for (size_t i = 0; i < invocation->operand_count; i++)
		if (names_file(invocation->operands[i], file) ||
		    (is_in_folder(path, invocation->operands[i]) && is_binary_or_package(path)))
			return true;
	vector_for_each (given, &invocation->options)
		if (given->spec->names_input && names_file(given->value, file))
			return true;
	return false;
}

static FILE *open_temporary(const char *final_path, unsigned mode)
{
	AUTO_FREE char *copy = memory_string(final_path);
	mode_t mask = umask(0);

	umask(mask);
	snprintf(temporary_path, sizeof temporary_path, "%s/.elfvet-XXXXXX", dirname(copy));

	int descriptor = mkstemp(temporary_path);

	if (descriptor < 0)
		return NULL;
	temporary_exists = true;
	fchmod(descriptor, mode & ~mask);
	return fdopen(descriptor, "w");
}

bool output_open(struct output *output, const struct invocation *invocation, const char *path, unsigned mode)
{
	struct stat existing;
	bool exists = stat(path, &existing) == 0;

	*output = (struct output){.path = path};
	if (exists && !S_ISREG(existing.st_mode)) {
		/* Renaming over a device or a pipe would replace it. */
		output->stream = fopen(path, "w");
	} else if (exists && is_input(invocation, path, &existing)) {
		cli_fail("%s: this is an input, which is never overwritten; name another output", path);
		return false;
	} else {
		output->final_path = exists ? path_resolve(path) : memory_string(path);
		output->stream = output->final_path ? open_temporary(output->final_path, mode) : NULL;
	}
	if (output->stream)
		return true;
	cli_fail("%s: cannot write: %s", path, strerror(errno));
	output_discard(output);
	return false;
}

bool output_open_report(struct output *output, const struct invocation *invocation)
{
	if (invocation->output_path)
		return output_open(output, invocation, invocation->output_path, OUTPUT_PLAIN_MODE);
	*output = (struct output){.stream = stdout};
	return true;
}

void output_discard(struct output *output)
{
	if (output->stream && output->stream != stdout)
		fclose(output->stream);
	if (output->final_path)
		output_remove_temporary();
	memory_free(output->final_path);
	*output = (struct output){0};
}

static bool finish_file(struct output *output)
{
	bool written = !ferror(output->stream);

	written &= fclose(output->stream) == 0;
	output->stream = NULL;
	if (!written || (output->final_path && rename(temporary_path, output->final_path) != 0))
		return false;
	temporary_exists = false;
	return true;
}

enum exit_code output_commit(struct output *output, enum exit_code code)
{
	memory_check();
	/* main() checks standard output once, for every command. */
	if (output->path && !finish_file(output))
		code = cli_fail("%s: cannot write: %s", output->path, strerror(errno));
	output_discard(output);
	return code;
}

bool output_write_file(const struct invocation *invocation, const char *path, unsigned mode,
		       struct span bytes)
{
	struct output output;

	if (!output_open(&output, invocation, path, mode))
		return false;
	if (bytes.size)
		fwrite(bytes.data, 1, bytes.size, output.stream);
	return output_commit(&output, EXIT_CLEAN) == EXIT_CLEAN;
}

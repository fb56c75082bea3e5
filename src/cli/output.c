#include "cli/output.h"

#include "base/mapping.h"
#include "base/memory.h"
#include "base/path.h"
#include "cli/temporary.h"
#include "input/identify.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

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
	struct stat status;

	/* Merely opening a pipe would wake a writer that waits at it. */
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return false;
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

/* Where writing to `path` would create or change a file, even through a dangling link. NULL on failure. */
static char *follow_links(const char *path)
{
	char *current = memory_string(path);
	char target[PATH_MAX];

	for (int links = 0; links < MAXSYMLINKS; links++) {
		int length = (int)readlink(current, target, sizeof target);

		if (length < 0)
			return current;

		AUTO_FREE char *link = current;

		current = target[0] == '/' ? memory_format("%.*s", length, target)
					   : memory_format("%s/%.*s", dirname(link), length, target);
	}
	memory_free(current);
	errno = ELOOP;
	return NULL;
}

/* A file that is replaced stays as private as it was. Whoever may read a program may run it. */
static mode_t permissions_for(unsigned mode, const struct stat *replaced)
{
	mode_t mask = umask(0);

	umask(mask);
	if (!replaced)
		return mode & ~mask;

	mode_t readers = replaced->st_mode & (S_IRUSR | S_IRGRP | S_IROTH);

	return (replaced->st_mode & DEFFILEMODE) | (mode & readers >> 2);
}

static void open_temporary(struct output *output, unsigned mode, const struct stat *replaced)
{
	output->final_path = follow_links(output->path);

	int descriptor = output->final_path ? temporary_create(output->final_path) : -1;

	if (descriptor < 0)
		return;
	/* Only root can keep the owner, so the group has a try of its own. */
	if (replaced && fchown(descriptor, replaced->st_uid, replaced->st_gid) != 0)
		(void)!fchown(descriptor, (uid_t)-1, replaced->st_gid);
	fchmod(descriptor, permissions_for(mode, replaced));
	output->stream = fdopen(descriptor, "w");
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
		open_temporary(output, mode, exists ? &existing : NULL);
	}
	if (output->stream)
		return true;
	cli_fail("%s: cannot write: %s", path, strerror(errno));
	output_discard(output);
	return false;
}

/*
 * Inputs lead to more inputs, such as a thin archive's members and debug files, and those are not known
 * in advance. So a report replaces no binary at all.
 */
bool output_open_report_at(struct output *output, const struct invocation *invocation, const char *path)
{
	*output = (struct output){0};
	if (!path) {
		output->stream = stdout;
		return true;
	}
	if (!is_binary_or_package(path))
		return output_open(output, invocation, path, OUTPUT_PLAIN_MODE);
	cli_fail("%s: this is an input or another program or package, which a report never overwrites; name "
		 "another output",
		 path);
	return false;
}

bool output_open_report(struct output *output, const struct invocation *invocation)
{
	return output_open_report_at(output, invocation, invocation->output_path);
}

void output_discard(struct output *output)
{
	if (output->stream && output->stream != stdout)
		fclose(output->stream);
	if (output->final_path)
		temporary_remove();
	memory_free(output->final_path);
	*output = (struct output){0};
}

static bool finish_file(struct output *output)
{
	bool written = fflush(output->stream) == 0 && !ferror(output->stream);

	if (written && output->final_path)
		written = temporary_give_name(fileno(output->stream));
	written &= fclose(output->stream) == 0;
	output->stream = NULL;
	return written && (!output->final_path || temporary_rename(output->final_path));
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

#include "cli/temporary.h"

#include "base/memory.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Global, because the signal handler must find them. */
static char path[PATH_MAX];
static volatile sig_atomic_t has_name;

/* Only through this can a file without a name be given one. */
#define DESCRIPTORS "/proc/self/fd"

static int create_named(void)
{
	int descriptor = mkstemp(path);

	has_name = descriptor >= 0;
	return descriptor;
}

int temporary_create(const char *final_path)
{
	AUTO_FREE char *copy = memory_string(final_path);
	const char *folder = dirname(copy);
	int descriptor = -1;

	snprintf(path, sizeof path, "%s/.elfvet-XXXXXX", folder);
	if (access(DESCRIPTORS, F_OK) == 0)
		descriptor = open(folder, O_TMPFILE | O_WRONLY, S_IRUSR | S_IWUSR);
	return descriptor >= 0 ? descriptor : create_named();
}

/* A link cannot replace a file, so it takes a spare name first. */
bool temporary_give_name(int descriptor)
{
	if (has_name)
		return true;

	AUTO_FREE char *source = memory_format(DESCRIPTORS "/%d", descriptor);
	int placeholder = create_named();

	if (placeholder < 0)
		return false;
	close(placeholder);
	return unlink(path) == 0 && linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

bool temporary_rename(const char *final_path)
{
	if (rename(path, final_path) != 0)
		return false;
	has_name = false;
	return true;
}

void temporary_remove(void)
{
	if (has_name)
		unlink(path);
	has_name = false;
}

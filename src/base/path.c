#include "base/path.h"

#include "base/memory.h"

#include <limits.h>
#include <stdlib.h>

char *path_resolve(const char *path)
{
	char resolved[PATH_MAX];

	if (realpath(path, resolved))
		return memory_string(resolved);
	memory_check_errno();
	return NULL;
}

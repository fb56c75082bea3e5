#include "cli/directories.h"

#include "base/arena.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/util.h"

#include <errno.h>
#include <sys/stat.h>

bool is_directory(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool directory_make(const char *path, struct error *error)
{
	AUTO_FREE char *parent = memory_string(path);

	for (char *slash = strchr(parent, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(parent, ACCESSPERMS);
		*slash = '/';
	}
	return mkdir(path, ACCESSPERMS) == 0 || (errno == EEXIST && is_directory(path)) ||
	       error_set(error, "cannot make the folder %s: %m", path);
}

void directories_find(char *const *paths, size_t count, string_list *directories)
{
	CLEANUP(arena_deinit) struct arena arena = {0};
	string_list resolved = {0};

	for (size_t i = 0; i < count; i++) {
		const char *operand = paths[i];

		if (!is_directory(operand))
			continue;

		AUTO_FREE char *real = path_resolve(operand);
		bool is_new = real != NULL;

		vector_for_each (earlier, &resolved)
			is_new = is_new && !path_is_within(real, *earlier);
		if (is_new) {
			vector_push(&resolved, arena_string(&arena, real));
			vector_push(directories, operand);
		}
	}
	vector_deinit(&resolved);
}

void directories_drop_holders(string_list *directories, const char *path)
{
	size_t kept = 0;

	vector_for_each (directory, directories)
		if (!path_is_within(path, *directory))
			directories->items[kept++] = *directory;
	directories->count = kept;
}

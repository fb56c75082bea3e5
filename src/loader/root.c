#include "loader/root.h"

#include "base/path.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MOST_LINKS = 40 /* as in Linux */
};

/* One component at a time, since the kernel would follow an absolute link out of the root. */
struct resolution {
	char reached[PATH_MAX]; /* on disk, and free of links */
	size_t root_length;
	char *text; /* holds `rest` */
	const char *rest;
	unsigned links;
};

bool root_open(struct root *root, const char *folder, struct error *error)
{
	*root = (struct root){.current = folder ? NULL : path_resolve(".")};
	if (!root->current)
		root->current = memory_string("/");
	root->on_disk = path_resolve(folder ? folder : "/");
	if (!root->on_disk)
		return error_set(error, "%m");
	if (strcmp(root->on_disk, "/") == 0)
		root->on_disk[0] = '\0';
	return root_has_folder(root, "/") || error_set(error, "not a directory");
}

void root_close(struct root *root)
{
	memory_free(root->on_disk);
	memory_free(root->current);
	*root = (struct root){0};
}

static void go_up(struct resolution *resolution)
{
	char *slash = strrchr(resolution->reached + resolution->root_length, '/');

	if (slash)
		*slash = '\0';
}

/* These two give 0 or an errno value. */
static int follow_link(struct resolution *resolution)
{
	char target[PATH_MAX];
	ssize_t length = readlink(resolution->reached, target, sizeof target);

	if (length <= 0 || length == sizeof target)
		return ENOENT;
	if (++resolution->links > MOST_LINKS)
		return ELOOP;
	if (target[0] == '/')
		resolution->reached[resolution->root_length] = '\0';
	else
		go_up(resolution);

	char *text = memory_format("%.*s%s", (int)length, target, resolution->rest);

	memory_free(resolution->text);
	resolution->rest = resolution->text = text;
	return 0;
}

static int take_component(struct resolution *resolution)
{
	const char *name = resolution->rest + strspn(resolution->rest, "/");
	size_t length = strcspn(name, "/");
	size_t used = strlen(resolution->reached);
	struct stat status;

	resolution->rest = name + length;
	if (length == 0 || (length == 1 && name[0] == '.'))
		return 0;
	if (length == 2 && string_starts_with(name, "..")) {
		go_up(resolution);
		return 0;
	}
	if (used + length + 1 >= PATH_MAX)
		return ENAMETOOLONG;
	snprintf(resolution->reached + used, PATH_MAX - used, "/%.*s", (int)length, name);
	if (lstat(resolution->reached, &status) != 0)
		return errno;
	if (S_ISLNK(status.st_mode))
		return follow_link(resolution);
	return resolution->rest[0] && !S_ISDIR(status.st_mode) ? ENOTDIR : 0;
}

char *root_resolve(const struct root *root, const char *path)
{
	struct resolution resolution = {.root_length = strlen(root->on_disk)};
	int failure = strnlen(path, PATH_MAX) == PATH_MAX ? ENAMETOOLONG : 0;

	snprintf(resolution.reached, PATH_MAX, "%s", root->on_disk);
	resolution.text = memory_format("%s/%.*s", path[0] == '/' ? "" : root->current, PATH_MAX, path);
	resolution.rest = resolution.text;
	while (!failure && resolution.rest[0])
		failure = take_component(&resolution);
	memory_free(resolution.text);
	errno = failure;
	if (failure)
		return NULL;

	const char *inside = resolution.reached + resolution.root_length;

	return memory_string(inside[0] ? inside : "/");
}

static char *find_on_disk(const struct root *root, const char *path)
{
	AUTO_FREE char *resolved = root_resolve(root, path);

	return resolved ? memory_format("%s%s", root->on_disk, resolved) : NULL;
}

bool root_has_folder(const struct root *root, const char *path)
{
	AUTO_FREE char *on_disk = find_on_disk(root, path);
	struct stat status;

	return on_disk && stat(on_disk, &status) == 0 && S_ISDIR(status.st_mode);
}

bool root_map(const struct root *root, const char *path, struct mapping *mapping, struct error *error)
{
	AUTO_FREE char *on_disk = find_on_disk(root, path);
	struct stat status;

	*mapping = (struct mapping){0};
	if (!on_disk || stat(on_disk, &status) != 0)
		return error_set(error, "%m");
	/* Merely opening a device can have an effect. */
	if (!S_ISREG(status.st_mode))
		return error_set(error, "not a regular file");
	return mapping_open(mapping, on_disk, error);
}

static void close_folder(void *folder)
{
	closedir(folder);
}

static int compare_paths(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void root_list(const struct root *root, const char *folder, const char *pattern, struct arena *arena,
	       path_list *paths)
{
	AUTO_FREE char *on_disk = find_on_disk(root, folder);
	DIR *entries = on_disk ? opendir(on_disk) : NULL;
	struct hold *hold = memory_hold(entries, close_folder);
	const char *slash = folder[0] && folder[strlen(folder) - 1] == '/' ? "" : "/";
	size_t first = paths->count;

	for (const struct dirent *entry; entries && (entry = readdir(entries));)
		if (fnmatch(pattern, entry->d_name, FNM_PERIOD) == 0)
			vector_push(paths, arena_format(arena, "%s%s%s", folder, slash, entry->d_name));
	memory_free(hold);
	if (paths->count > first)
		qsort(paths->items + first, paths->count - first, sizeof *paths->items, compare_paths);
}

const char *path_folder(struct arena *arena, const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? arena_format(arena, "%.*s", (int)MAX(slash - path, 1), path) : ".";
}

#include "cli/tree_copy.h"

#include "base/memory.h"
#include "base/path.h"
#include "cli/command.h"
#include "report/audit/path.h"

#include <dirent.h>
#include <errno.h>
#include <fts.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	MOST_OPEN_FOLDERS = 16
};

struct copy {
	const char *from;
	const char *to;
	const char *draft; /* where it is made */
	tree_file_fn *write_file;
	tree_link_fn *keeps_link;
	void *context;
};

static bool fail_at(const char *path, const char *action)
{
	memory_check_errno();
	cli_fail("%s: %s%s", path, action, strerror(errno));
	return false;
}

static bool copy_link(const char *from, const char *to, const char *shown)
{
	char target[PATH_MAX] = "";

	if (readlink(from, target, sizeof target - 1) < 0)
		return fail_at(from, "");
	return symlink(target, to) == 0 || fail_at(shown, "cannot write: ");
}

static bool copy_entry(const struct copy *copy, const FTSENT *entry)
{
	const char *inner = entry->fts_path + strlen(copy->from);

	inner += strspn(inner, "/");

	AUTO_FREE char *to = memory_format("%s/%s", copy->draft, inner);
	AUTO_FREE char *shown =
		memory_format("%s%s%s", copy->to, copy->to[strlen(copy->to) - 1] == '/' ? "" : "/", inner);

	switch (entry->fts_info) {
	case FTS_D:
		return mkdir(to, (entry->fts_statp->st_mode & ACCESSPERMS) | S_IRWXU) == 0 ||
		       fail_at(shown, "cannot write: ");
	case FTS_DP:
		return true;
	case FTS_F:
		return copy->write_file(copy->context, entry->fts_path, to, shown);
	case FTS_SL:
		if (copy->keeps_link && !copy->keeps_link(copy->context, entry->fts_path))
			return true;
		return copy_link(entry->fts_path, to, shown);
	case FTS_DEFAULT:
		cli_warn("%s: not copied, since it is a device, a pipe or a socket", entry->fts_path);
		return true;
	default:
		errno = entry->fts_info == FTS_DC ? ELOOP : entry->fts_errno;
		return fail_at(entry->fts_path, "");
	}
}

static int compare_names(const FTSENT **left, const FTSENT **right)
{
	return strcmp((*left)->fts_name, (*right)->fts_name);
}

static void close_tree(void *tree)
{
	fts_close(tree);
}

static bool copy_entries(const struct copy *copy)
{
	char *roots[] = {(char *)copy->from, NULL};
	FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names);
	AUTO_FREE struct hold *hold = memory_hold(tree, close_tree);

	if (!hold)
		return fail_at(copy->from, "");
	for (const FTSENT *entry; (entry = fts_read(tree));)
		if (!copy_entry(copy, entry))
			return false;
	return errno == 0 || fail_at(copy->from, "");
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
			int kind __attribute__((unused)), struct FTW *place __attribute__((unused)))
{
	return remove(path);
}

static void remove_tree(void *path)
{
	nftw(path, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

static bool is_new_or_empty(const char *path)
{
	struct stat status;

	if (lstat(path, &status) != 0)
		return true;

	DIR *folder = S_ISDIR(status.st_mode) ? opendir(path) : NULL;
	size_t count = 0;

	if (!folder)
		return false;
	while (readdir(folder))
		count++;
	closedir(folder);
	return count <= 2; /* . and .. */
}

bool tree_copy(const char *from, const char *to, tree_file_fn *write_file, tree_link_fn *keeps_link,
	       void *context)
{
	AUTO_FREE char *scratch = memory_string(to);
	AUTO_FREE char *real_from = path_resolve(from);
	AUTO_FREE char *parent = path_resolve(dirname(scratch));

	if (!real_from || !parent)
		return real_from ? fail_at(to, "cannot write: ") : fail_at(from, "");
	if (!to[0] || path_is_within(parent, real_from) || !is_new_or_empty(to)) {
		cli_fail("%s: name a new or empty directory outside %s", to, from);
		return false;
	}

	AUTO_FREE char *workspace = memory_format("%s/.elfvet-XXXXXX", parent);

	if (!mkdtemp(workspace))
		return fail_at(to, "cannot write: ");

	AUTO_FREE struct hold *hold __attribute__((unused)) = memory_hold(workspace, remove_tree);
	AUTO_FREE char *draft = memory_format("%s/copy", workspace);

	return copy_entries(&(struct copy){from, to, draft, write_file, keeps_link, context}) &&
	       (rename(draft, to) == 0 || fail_at(to, "cannot write: "));
}

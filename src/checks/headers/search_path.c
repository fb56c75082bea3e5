/* Libraries must not come from a folder that another user may control. Only the path's text is judged. */
#include "checks/headers/headers.h"

enum {
	MOST_NAMED = 4,
	LONGEST_SHOWN = 200,
};

static const struct rule insecure = {
	.id = "search-path/insecure",
	.severity = SEVERITY_NOTE,
	.summary = "libraries are looked for in a folder that others may control",
	.meaning = "An element of RPATH or RUNPATH, or the path of a needed library or of the interpreter, "
		   "is relative to the current folder, lies in a temporary folder, or looks like the folder "
		   "of a build. Whoever can put a file there runs code in the process. An empty element is "
		   "the current folder.",
	.remedy = "Use a system folder or $ORIGIN, and quote the dollar sign from make and the shell. Give "
		  "each library a soname. In a finished file, patchelf --set-rpath changes the path.",
	.is_gap = true,
};

struct offenders {
	struct arena *arena;
	const char *text; /* about the first few */
	size_t count;
};

/* An absolute path without `.`, `..` and doubled slashes, and with a slash at its end. Free it. */
static char *fold(const char *path)
{
	char *folded = memory_zeroed(strlen(path) + 2, 1);
	size_t end = 0;

	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		if (length == 2 && string_starts_with(path, "..")) {
			while (end && folded[--end] != '/')
				continue;
		} else if (length != 1 || path[0] != '.') {
			folded[end++] = '/';
			memcpy(folded + end, path, length);
			end += length;
		}
	}
	folded[end] = '/';
	folded[end + 1] = '\0';
	return folded;
}

static bool starts_with_any(const char *path, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (string_starts_with(path, *prefixes))
			return true;
	return false;
}

static bool is_build_folder(const char *path)
{
	static const char *const tops[] = {
		"/home/",      "/root/", "/Users/",   "/builds/",          "/builddir/",
		"/workspace/", "/__w/",  "/usr/src/", "/var/lib/jenkins/", NULL};
	static const char *const parts[] = {"/build/", "/_build/", "/BUILD/", "/conda-bld/", "/.libs/", NULL};
	/* Only the administrator writes to these, whatever their subfolders are called. */
	static const char *const installed[] = {"/usr/lib", "/lib/", "/lib64/", "/home/linuxbrew/", NULL};

	if (starts_with_any(path, installed))
		return false;
	for (const char *const *part = parts; *part; part++)
		if (strstr(path, *part))
			return true;
	return starts_with_any(path, tops);
}

/* What is wrong with a path, or NULL. */
static const char *fault_of(const char *path)
{
	static const char *const temporary[] = {"/tmp/", "/var/tmp/", "/dev/shm/", "/run/shm/", NULL};

	if (!path[0])
		return "is the current folder";
	if (linkage_token_length(path, "ORIGIN"))
		return NULL;
	if (path[0] != '/')
		return "is relative to the current folder";

	AUTO_FREE char *folded = fold(path);

	if (starts_with_any(folded, temporary))
		return "is in a temporary folder";
	return is_build_folder(folded) ? "looks like a build folder" : NULL;
}

static void judge_path(struct offenders *offenders, const char *what, const char *path)
{
	const char *fault = fault_of(path);

	if (fault && offenders->count++ < MOST_NAMED)
		offenders->text =
			arena_format(offenders->arena, "%s%s%s '%.*s' %s", offenders->text,
				     offenders->count > 1 ? "; " : "", what, LONGEST_SHOWN, path, fault);
}

static void judge_list(struct offenders *offenders, const char *what, const char *list, bool skips_empty)
{
	/* A list that is wholly empty is ignored. */
	if (!list || !list[0])
		return;

	AUTO_FREE char *copy = memory_string(list);

	for (char *rest = copy; rest;) {
		const char *element = strsep(&rest, ":");

		if (element[0] || !skips_empty)
			judge_path(offenders, what, element);
	}
}

static struct outcome check_file(struct audit *audit)
{
	const struct linkage *linkage = &audit->linkage;
	struct offenders offenders = {.arena = &audit->log.arena, .text = ""};
	bool skips_empty = linkage->c_library == C_LIBRARY_MUSL;

	if (image_is_relocatable(audit->image))
		return NOT_LINKED;
	judge_list(&offenders, "RUNPATH element", linkage->runpath, skips_empty);
	if (linkage->c_library != C_LIBRARY_BIONIC)
		judge_list(&offenders, "RPATH element", linkage->rpath, skips_empty);
	vector_for_each (dependency, &linkage->dependencies)
		if (strchr(dependency->name, '/'))
			judge_path(&offenders, "needed library", dependency->name);
	if (linkage->interpreter && linkage->is_program)
		judge_path(&offenders, "interpreter", linkage->interpreter);
	if (offenders.count)
		report_file(audit, &insecure)->message = offenders.text;
	if (offenders.count > MOST_NAMED)
		audit_describe(&audit->log, "%s; and %zu more", offenders.text, offenders.count - MOST_NAMED);
	return linkage->is_damaged ? DAMAGED_LINKAGE : JUDGED;
}

const struct check check_search_path = {
	.name = "search-path",
	.summary = "libraries come from safe folders",
	.rules = (const struct rule *const[]){&insecure, NULL},
	.scope = SCOPE_FILE,
	.check_file = check_file,
};

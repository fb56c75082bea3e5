/*
 * Function names and source lines for one image, from its own DWARF, from a separate debug file
 * found by build id or debuglink, or from MiniDebugInfo.
 *
 * Nothing is searched for or read before the first question, so a file without findings costs
 * nothing. Missing or damaged debug data only means no answer. One thread uses a handle at a time,
 * and every string that it gives holds until debug_destroy().
 */
#pragma once

#include "elf/symbols.h"
#include "input/digest.h"

#include <limits.h>

/* The folders of --debug-dir. The system's /usr/lib/debug is searched after them. */
struct debug_folders {
	const char *const *paths;
	size_t count;
};

/* What an image calls its debug file. Each is empty if it is missing, or too long to name a file. */
struct debug_names {
	char build_id[NAME_MAX + 1]; /* in hex */
	char link[NAME_MAX + 1];
};

/* What a handle's answers owe to other files. */
struct debug_search {
	bool was_made;
	bool is_for_member;
	struct debug_names names;
	struct digest files;
};

/* Of all the files that a search for these names could meet. `path` is as for debug_create(). */
struct digest debug_files_digest(const struct debug_names *names, const char *path,
				 struct debug_folders folders);

struct source_line {
	const char *file; /* absolute, unless the build mapped its folder to a relative one */
	unsigned line;
	unsigned column; /* 0 if unknown */
};

/* A compilation unit. Either member may be NULL. */
struct debug_unit {
	const char *source;   /* as the compiler was given it, unless that starts with .. */
	const char *producer; /* the compiler, and often its options */
};

/*
 * `path` is where the image lies on disk, or NULL for a member of a package. `search`, unless it is NULL, is
 * filled in if a debug file is looked for. All four must outlive the handle, and no other thread may load
 * tables from the image while it is asked.
 */
struct debug_data *debug_create(const struct image *image, const char *path, struct debug_folders folders,
				struct debug_search *search);
/* Safe on NULL. */
void debug_destroy(struct debug_data *debug);

/* The stripped name of the function that starts at or covers `address`, or NULL. */
const char *debug_function_name(struct debug_data *debug, uint64_t address);
/* `address` is the image's own, also in a relocatable file. */
bool debug_find_line(struct debug_data *debug, uint64_t address, struct source_line *line);
bool debug_find_unit(struct debug_data *debug, uint64_t address, struct debug_unit *unit);

/* Why debug data that was found could not be used, such as a stale debug file; else NULL. Unescaped. */
const char *debug_warning(const struct debug_data *debug);

/* A folder that stands for /. No path, link or `..` leads out of it. Paths are those inside, unless said. */
#pragma once

#include "base/arena.h"
#include "base/mapping.h"
#include "base/vector.h"

typedef VECTOR(const char *) path_list;

struct root {
	char *on_disk; /* "" for the real root */
	char *current; /* where relative paths start */
};

/* With NULL for `folder`, it is the real root with the real current folder. */
bool root_open(struct root *root, const char *folder, struct error *error);
void root_close(struct root *root);

/* The absolute path without links, to be freed. NULL, with errno set, if it leads nowhere. */
char *root_resolve(const struct root *root, const char *path);
bool root_has_folder(const struct root *root, const char *path);
bool root_map(const struct root *root, const char *path, struct mapping *mapping, struct error *error);
/* Adds the paths of the folder's entries whose names match a shell's pattern, in order. */
void root_list(const struct root *root, const char *folder, const char *pattern, struct arena *arena,
	       path_list *paths);

/* The part of a path before its last slash. */
const char *path_folder(struct arena *arena, const char *path);

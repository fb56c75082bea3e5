/*
 * Copies a directory, and lets the caller write each regular file. Symbolic links are copied as they are. The
 * copy is made under another name, so it appears whole or not at all. All failures are reported here.
 */
#pragma once

#include <stdbool.h>

/* Writes the file `to`. `shown` is the path that it will have in the end. False ends the copy. */
typedef bool tree_file_fn(void *context, const char *from, const char *to, const char *shown);

/* Whether the symbolic link at `from` is copied. */
typedef bool tree_link_fn(void *context, const char *from);

/* `to` must lie outside `from`, and be new or empty. With NULL for `keeps_link`, every link is copied. */
bool tree_copy(const char *from, const char *to, tree_file_fn *write_file, tree_link_fn *keeps_link,
	       void *context);

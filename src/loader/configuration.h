/* Reads the text files that tell loaders where to look. */
#pragma once

#include "loader/root.h"

/* Adds the folders that ldconfig would index, from /etc/ld.so.conf and what it includes. */
void configuration_read_folders(const struct root *root, struct arena *arena, path_list *folders);

/* Adds the words of a file that lists them with colons or blanks between. False if there is no such file. */
bool configuration_read_words(const struct root *root, const char *path, struct arena *arena,
			      path_list *words);

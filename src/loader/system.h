/* A root's files and its loader's settings, each read once for all the programs in it. */
#pragma once

#include "base/text_index.h"
#include "elf/linkage.h"
#include "loader/cache.h"
#include "loader/root.h"

struct system_file {
	const char *path;    /* with links resolved */
	const char *failure; /* why it is no ELF file that can be read, or NULL */
	size_t number;       /* its position among the system's files */
	struct mapping mapping;
	struct image image;
	struct linkage linkage;
};

struct system {
	struct root root;
	const char *library_path; /* as LD_LIBRARY_PATH, or NULL */
	path_list preloads;

	bool has_cache;
	struct mapping cache_file;
	cache_entries cache;
	path_list configured; /* without a cache, the folders that ldconfig would make one from */

	VECTOR(struct system_file *) files;
	struct text_index paths; /* numbered as `files` are */
	struct arena arena;
};

/* `folder` is as for root_open(). Close it after a failure too. */
bool system_open(struct system *system, const char *folder, struct error *error);
void system_close(struct system *system);

/* NULL, with errno set, if the path leads nowhere. */
const struct system_file *system_file_at(struct system *system, const char *path);

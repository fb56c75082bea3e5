/* Where each C library's loader looks for a library. For use inside this folder. */
#pragma once

#include "loader/process.h"

struct library_search {
	struct system *system;
	struct process *process;
	path_list built_in;         /* the loader's own folders */
	const char *library_folder; /* what $LIB means */
	int64_t attempts_left;      /* negative once a file has asked for too many */

	/* Of the latest search. */
	const struct system_file *found; /* or NULL; it may be one that cannot be loaded */
	const char *found_at;            /* before links are resolved */
};

/* The process must hold its program already. */
void library_search_init(struct library_search *search, struct system *system, struct process *process);
void library_search_deinit(struct library_search *search);

/* Looks for a name or a path on behalf of a module. */
void library_search_run(struct library_search *search, size_t needer, const char *name);

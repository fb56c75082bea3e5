/* Finds and opens the ELF file that holds an image's debug data. */
#pragma once

#include "base/mapping.h"
#include "input/debug.h"

/* In a relocatable one, sections are given the addresses that they have in the image. */
struct debug_file {
	struct image image;
	struct mapping mapping;
	void *memory;
	char *path; /* NULL for MiniDebugInfo */
};

struct debug_names debug_names_of(const struct image *image);

/* Both set `warning` if they pass over something that they found, and leave it alone otherwise. */
bool debug_file_find(struct debug_file *file, const struct image *image, const char *path,
		     struct debug_folders folders, struct error *warning);
bool debug_file_unpack_mini(struct debug_file *file, const struct image *image, struct error *warning);

/* The file that debuggers find for the image by its build ID, or NULL. Release both with memory_free(). */
char *debug_file_installed_path(const struct image *image);
/* The absolute path of the file in which dwz has put what this one shares with others, or NULL. */
char *debug_file_shared_path(const struct debug_file *file);

/* Safe on a zeroed file. */
void debug_file_close(struct debug_file *file);

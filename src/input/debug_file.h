/* Finds and opens the ELF file that holds an image's debug data. For use inside this folder. */
#pragma once

#include "base/mapping.h"
#include "input/debug.h"

/* In a relocatable one, sections are given the addresses that they have in the image. */
struct debug_file {
	struct image image;
	struct mapping mapping;
	void *memory;
};

struct debug_names debug_names_of(const struct image *image);

/* Both set `warning` if they pass over something that they found, and leave it alone otherwise. */
bool debug_file_find(struct debug_file *file, const struct image *image, const char *path,
		     struct debug_folders folders, struct error *warning);
bool debug_file_unpack_mini(struct debug_file *file, const struct image *image, struct error *warning);

/* Safe on a zeroed file. */
void debug_file_close(struct debug_file *file);

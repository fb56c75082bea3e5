/*
 * Makes a smaller copy of a linked ELF file or a file of bundles, which keeps the GPU code for some devices
 * only.
 *
 * The bundles are packed at the start of their section, and the pages that this frees are cut out of
 * the file. They leave a hole in memory, so nothing else changes its
 * address. The wrappers, and any symbols of the bundles, follow them.
 */
#pragma once

#include "gpu/file.h"

#include <stdio.h>

#define SLIM_EMBEDDED_STAYS "code objects that are embedded as plain data cannot be removed"

/* Bytes of the copy. Between pieces it holds zeros. */
struct slim_piece {
	uint64_t offset;
	struct span bytes;
};

struct slim {
	uint64_t size; /* of the copy */
	size_t kept;   /* entries, without the hosts' */
	size_t dropped;
	bool keeps_others;  /* it has embedded code objects for other devices, which stay */
	bool moved_headers; /* the program headers left the start of the file, which GNU strip cannot handle
			     */

	/* The rest is private to this folder. */
	const struct gpu_file *file;
	VECTOR(struct slim_piece) pieces; /* by offset */
	struct arena arena;
};

/* Whether the file holds nothing but code for other devices. */
bool slim_drops_whole(const struct gpu_file *file, const struct gpu_targets *devices);

/*
 * Works out the copy. Refuses if a bundle would be left with no code, or if anything but a wrapper
 * may depend on where a bundle is. `file` must outlive `slim`. Call slim_deinit() whatever the result.
 */
bool slim_plan(struct slim *slim, const struct gpu_file *file, const struct gpu_targets *devices,
	       struct error *error);
/* The caller checks the stream for errors. */
void slim_write(const struct slim *slim, FILE *stream);
void slim_deinit(struct slim *slim);

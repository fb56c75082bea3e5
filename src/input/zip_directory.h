/*
 * Checks a zip file's central directory against its members' own headers. Installers go by the first and
 * libarchive by the second, so where they disagree a file would be installed that was never read.
 */
#pragma once

#include "base/error.h"
#include "base/util.h"
#include "base/vector.h"

struct zip_directory {
	uint64_t entry_count;
	VECTOR(struct span) gaps; /* the bytes that belong to no member */
};

/* Whether the bytes end like a zip file, whatever they start with. */
bool zip_directory_is_present(struct span bytes);
/* `directory` starts zeroed. Deinit it after a failure too. */
bool zip_directory_read(struct zip_directory *directory, struct span bytes, struct error *error);
void zip_directory_deinit(struct zip_directory *directory);

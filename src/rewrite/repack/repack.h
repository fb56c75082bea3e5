/*
 * Copies a tar or zip archive, a wheel, or a Debian or conda package, with some files replaced or dropped.
 * The copy has the same format and compression, and its lists of files and checksums are made true again.
 */
#pragma once

#include "base/error.h"
#include "base/util.h"

#include <stdio.h>

enum repack_edit {
	REPACK_KEEP,
	REPACK_REPLACE,
	REPACK_DROP, /* and the links to it */
};

/* Decides on one file. `bytes` are a read-only file mapping. To replace them, write to `replacement`. */
typedef enum repack_edit repack_editor(void *context, const char *name, struct span bytes, FILE *replacement);

struct repack_options {
	repack_editor *edit;
	void *context;
	const char *scratch_folder; /* gets a file with no name, as large as the unpacked copy */
	uint64_t unpack_limit;      /* in bytes */
	unsigned threads;
};

/* Whether a file that starts so is an archive of any kind. */
bool repack_is_archive(struct span head);
/* Fails, with advice, for the kinds that cannot be copied. */
bool repack_check_format(struct span head, struct error *error);

/* The caller checks `output` for errors. */
bool repack(struct span input, FILE *output, const struct repack_options *options, struct error *error);

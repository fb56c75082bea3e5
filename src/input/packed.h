/*
 * Finds a program that lies anywhere inside other bytes: as it is, compressed in a common format, or in an
 * archive. That is how installers, stubs and disk images carry them. What is encrypted or
 * compressed in a format without a signature is not found.
 *
 * A result is a phrase such as "an ELF file, in zstd data", which the caller frees; or NULL.
 */
#pragma once

#include "input/stream.h"

enum packed_effort {
	PACKED_QUICK,    /* opens only the compressed data that starts like a binary or an archive */
	PACKED_THOROUGH, /* opens all of it, and Base64 and hexadecimal text */
};

/* If the bytes are part of a mapped file, their pages are given back as they are read. */
char *packed_find(struct span bytes, bool is_mapped, enum packed_effort effort);
/* Reads until it finds one, and holds little more than one piece of compressed data at a time. */
char *packed_find_in_stream(struct stream *stream, enum packed_effort effort);

/* Reads the members of one archive in turn. For use inside this folder; failures go to the monitor. */
#pragma once

#include "input/stream.h"

/* With neither `contents` nor `description`, it is a thin archive's member and `name` is a path. */
struct member {
	const char *name;        /* holds until the next member */
	struct stream *contents; /* the caller destroys it before it asks for the next member */
	uint64_t size;           /* as the archive claims */
	const char *description; /* of a member that has no contents, such as "symbolic link" */
	bool is_executable;
};

/* Each kind of reader is a larger struct that starts with this one. */
struct reader {
	/* Returns false at the end, or on failure. Directories are passed over. */
	bool (*next)(struct reader *reader, struct member *member);
	void (*destroy)(struct reader *reader);
	/* Set by the end, if the archive may hold code that is in none of its members. The reader owns it. */
	char *doubt;
};

/* The input must outlive each of these. They may fail it, and then may give NULL. */
struct reader *reader_for_ar(struct stream *input, enum file_format format);
struct reader *reader_for_tar(struct stream *input);
/* What follows its end, as in an initramfs of several parts, is one more member. */
struct reader *reader_for_cpio(struct stream *input, const char *description);
/* These have their directory at the end, so they need all their bytes; `input` only takes the blame. */
struct reader *reader_for_zip(struct stream *input, struct span bytes);
struct reader *reader_for_7zip(struct stream *input, struct span bytes);

/* Each gives a stream that owns `source`. An RPM package counts as a compressed form of its payload. */
struct stream *decompress_gzip(struct stream *source);
struct stream *decompress_other(struct stream *source, struct identity identity);
/* For data in the middle of a file, where anything may follow it. */
struct stream *decompress_embedded(struct stream *source, struct identity identity);

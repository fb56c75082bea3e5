/* What a file's name says that it is. A failed download keeps its name, so only that can expose it. */
#pragma once

#include "input/identify.h"

enum promise {
	PROMISES_NOTHING,
	PROMISES_COMPRESSED_FILE,
	PROMISES_PROGRAM, /* it is executable, and has no suffix */
	PROMISES_BINARY,  /* a library, an object or a disk image, perhaps compressed */
	/* The rest are archives. */
	PROMISES_STATIC_LIBRARY,
	PROMISES_TAR,
	PROMISES_COMPRESSED_TAR,
	PROMISES_DEB,
	PROMISES_ARCHIVE, /* of another kind */
};

enum promise promise_of_file(const char *path, bool is_executable);
/* Whether breaking it is damage, rather than only a doubt. */
bool promise_is_archive(enum promise promise);
/* Whether a file that is neither ELF nor an archive may rightly have such a name. */
bool promise_allows(enum promise promise, struct span head, bool was_compressed);

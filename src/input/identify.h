/* Tells what a file is from its first bytes. */
#pragma once

#include "base/util.h"

/* No more than this is looked at. */
enum {
	IDENTIFY_HEAD_SIZE = 1024
};

enum file_format {
	FORMAT_OTHER, /* text or data */
	FORMAT_SCRIPT,
	FORMAT_FOREIGN, /* code that is not ELF, or an archive or file system that we cannot open */
	FORMAT_ELF,
	FORMAT_AR,
	FORMAT_THIN_AR,
	FORMAT_DEB,
	FORMAT_TAR,
	FORMAT_CPIO,
	FORMAT_ZIP,
	FORMAT_7ZIP,
	FORMAT_RPM,
	FORMAT_GZIP,
	FORMAT_BZIP2,
	FORMAT_XZ,
	FORMAT_LZMA,
	FORMAT_LZIP,
	FORMAT_LZ4,
	FORMAT_ZSTD,
};

struct identity {
	enum file_format format;
	/* A constant phrase: "empty", "LLVM bitcode", "linker script", "script", "text", "data", ... */
	const char *description;
};

struct identity identify(struct span bytes);
/* Whether the first bytes are as evenly spread as those of encrypted or well compressed data. */
bool identify_looks_random(struct span bytes);

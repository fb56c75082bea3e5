/* Reads languages and toolchains from the names and stamps that compilers leave in a file. */
#pragma once

#include "elf/image.h"

enum language {
	LANGUAGE_UNKNOWN,
	LANGUAGE_C,
	LANGUAGE_CXX,
	LANGUAGE_FORTRAN,
	LANGUAGE_ASSEMBLY,
	LANGUAGE_RUST,
	LANGUAGE_GO,
	LANGUAGE_COUNT,
};

/* As reports spell it; NULL for LANGUAGE_UNKNOWN. */
const char *language_name(enum language language);
enum language language_of_source(const char *path);
enum language language_of_symbol(const char *symbol);

/* Those that made some of a file. Each is a name such as "GCC 14.2.0", or NULL. */
struct toolchains {
	const char *compiler; /* GCC or Clang, if the file names just one release of one */
	const char *rustc;
	const char *go;
	bool linker_names_every_object; /* else one without a name passes for part of the one before it */
};

struct toolchains toolchains_find(const struct image *image, struct arena *arena);
/* From an entry of .comment or a DWARF producer; NULL for a tool that is not known. */
const char *toolchain_of_stamp(const char *stamp, struct arena *arena);

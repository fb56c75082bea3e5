/* What a linked file tells the kernel and the dynamic loader. Strings point into the file. */
#pragma once

#include "elf/image.h"

enum c_library {
	C_LIBRARY_UNKNOWN, /* or none */
	C_LIBRARY_GLIBC,
	C_LIBRARY_MUSL,
	C_LIBRARY_BIONIC,
};

struct dependency {
	const char *name;
	bool is_optional; /* DT_AUXILIARY */
};

struct linkage {
	const char *interpreter; /* each of these four may be NULL */
	const char *soname;
	const char *rpath; /* NULL too beside a DT_RUNPATH, which turns it off */
	const char *runpath;
	VECTOR(struct dependency) dependencies;
	uint64_t flags;   /* DF_* */
	uint64_t flags_1; /* DF_1_* */
	enum c_library c_library;
	bool is_program;
	bool is_damaged; /* the dynamic segment, or a string that it names, is not in the file */
};

/* Leaves it empty for a relocatable file. */
void linkage_read(struct linkage *linkage, const struct image *image);
void linkage_deinit(struct linkage *linkage);

static inline bool linkage_is_static(const struct linkage *linkage)
{
	return linkage->is_program && !linkage->interpreter && !linkage->dependencies.count;
}

/* Of several headers of one type, loaders obey the last. NULL if there is none. */
const struct segment *linkage_last_segment(const struct image *image, uint32_t type);

enum stack_request {
	REQUEST_NOT_EXECUTABLE,
	REQUEST_EXECUTABLE_BY_HEADER,
	REQUEST_EXECUTABLE_BY_DEFAULT,
	REQUEST_UNKNOWN, /* there is no header, and the machine's default is not known */
};

/* What the file makes of the stacks of a process that has this C library. */
enum stack_request linkage_stack_request(const struct image *image, bool is_program,
					 enum c_library c_library);

/* The length of $NAME or ${NAME} at the start of a search path's text; 0 if it is not there. */
size_t linkage_token_length(const char *text, const char *name);

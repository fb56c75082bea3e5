/* Reads a profile in any format, whichever build of the subject it was taken on. */
#pragma once

#include "rewrite/profile/profile.h"
#include "rewrite/study/binary.h"

struct profile_request {
	const struct binary *binary;
	const struct symbols *symbols;
	const char *name;                  /* the file's name when it was profiled, without folders */
	const char *const *profiled_files; /* paths of other builds that profiles may be of */
	size_t profiled_file_count;
};

/* Adds the profile's counts. The files that it names are opened too, if it does not fit the subject. */
bool profile_load(struct profile *profile, struct span bytes, const struct profile_request *request,
		  struct error *error);

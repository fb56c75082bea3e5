/*
 * An execution profile of one file, read from BOLT's pre-aggregated format, from .fdata or
 * from the text of `perf script`. Addresses are the file's link-time addresses, and each is that of
 * an instruction in an executable segment. Equal records are summed. Counts are floating-point, so
 * that no sum of them overflows.
 */
#pragma once

#include "elf/symbols.h"

/* In place of an address that is not in this file's code. */
#define PROFILE_OUTSIDE UINT64_MAX

struct profile_record {
	uint64_t from;
	uint64_t to;
	double count;
};

struct profile_records {
	VECTOR(struct profile_record) list; /* by `from` */
};

struct profile {
	const char *format; /* "pre-aggregated", "fdata", "perf-script", "instrumented" or "mixed" */
	struct profile_records branches; /* taken; one end may be PROFILE_OUTSIDE */
	struct profile_records runs;     /* straight code, both ends included */
	struct profile_records samples;  /* `to` equals `from` */
	double weight;                   /* of all branches and samples, also those of other files */
	/* What was counted in the functions of older builds, and the part of it in those that are unchanged.
	 */
	double weight_of_older_builds;
	double weight_carried_over;
};

/* The file that a profile must describe. */
struct profile_subject {
	const struct image *image; /* of a machine that can be rewritten */
	const struct symbols *symbols;
	const char *name; /* its file name when the profile was recorded, without folders */
};

/*
 * Fails on a profile that is malformed (the message gives the line), that has nothing for this
 * file, or that does not fit its code. Stray records that do not fit are dropped. Call
 * profile_deinit() whatever the result.
 */
bool profile_read(struct profile *profile, struct span text, const struct profile_subject *subject,
		  struct error *error);
/* Adds the counts of `more`. A zeroed profile is an empty one. */
void profile_add(struct profile *profile, const struct profile *more);
void profile_deinit(struct profile *profile);

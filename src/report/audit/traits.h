/*
 * What a function is recognised by when it has no name, and has been compiled again. Stored baselines hold
 * traits, so a change in how they are made turns users' known findings into new ones.
 */
#pragma once

#include "checks/audit.h"

enum {
	MOST_USES = 16,
	SKETCH_SIZE = 32,
};

/* The low bits of a use. The others are a hash. */
enum use_kind {
	USES_CODE, /* a function without a public name, which is known by its first instructions */
	USES_NAME, /* a function or a variable */
	USES_TEXT,
	USE_KINDS = 4,
};

struct traits {
	uint32_t size;            /* in instructions */
	uint32_t itself;          /* the use by which its callers and neighbours know it */
	uint32_t neighbours[2];   /* those of the functions before and after it; 0 for none */
	uint32_t uses[MOST_USES]; /* ascending, and then zeros. Of more, the lowest are kept as a sample. */
	/* The more operations and constants two functions share, the more of these are equal. 0 is empty. */
	uint8_t sketch[SKETCH_SIZE];
};

/*
 * For each finding, the traits of its function if it is that function's first, and else NULL. All of it lies
 * in the arena. Call it from an observer's on_end().
 */
const struct traits **traits_find(const struct audit *audit, const struct audit_result *result,
				  struct arena *arena);

/* The form that reports give in hexadecimal. It lies in `bytes`. */
struct span traits_to_bytes(const struct traits *traits, uint8_t bytes[sizeof *traits]);
/* Fills in zeroed traits. */
bool traits_from_text(struct traits *traits, const char *text);

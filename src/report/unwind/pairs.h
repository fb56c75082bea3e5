/* Finds out which function of one build is which of another. Here a function is what one FDE covers. */
#pragma once

#include "report/unwind/file.h"

/* One is NULL for a function that only the other file has. */
struct unwind_pair {
	const struct cfi_fde *old;
	const struct cfi_fde *new;
	bool only_table_is_missing; /* the file that lacks the FDE has the code */
	bool by_address_alone;      /* so they may be two unrelated functions */
};

struct unwind_pairs {
	VECTOR(struct unwind_pair) list; /* in the old file's order, then what is only in the new */
};

/* Pairs by name; a function with no name pairs by its code, or failing that by its address. */
void unwind_pairs_find(struct unwind_pairs *pairs, const struct unwind_file *old,
		       const struct unwind_file *new);

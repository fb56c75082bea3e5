/* Works out the unwind row that holds for every function that runs an instruction. */
#pragma once

#include "rewrite/survey/surveyor.h"

/* What the row must go with. */
struct row_setting {
	const struct machine *machine;
	unsigned return_column;
	const struct cfi_kept_row *initial; /* the CIE's, or NULL in an entry to be added */
	const struct cfi_kept_row *old;     /* the one to be replaced, or NULL likewise */
	struct arena *arena;                /* for the result */
};

/* `sites` are all at one address. Gives NULL and a reason if there is no such row. */
const struct cfi_kept_row *derive_row(const struct row_setting *setting, const struct row_site *sites,
				      size_t count, const char **reason);
/* The row of the outermost frame, which has no caller. */
const struct cfi_kept_row *derive_outermost_row(const struct row_setting *setting);

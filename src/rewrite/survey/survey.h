/*
 * One audit of a file, from which all is kept that says what can be mended in it. A repair is planned from
 * this. The verifier takes one of its own, to know what the old code does.
 */
#pragma once

#include "object/code.h"
#include "rewrite/survey/fix.h"
#include "rewrite/verify/binary.h"

/* Code of a function. Ranges of different functions may overlap. */
struct owned_range {
	uint64_t start;
	uint64_t end;
	uint64_t function;
};

/* The right row for code that has none, or a wrong one. */
struct mended_row {
	uint64_t start;
	uint64_t end;
	const struct cfi_kept_row *row;
};

/* The range of an unwind entry to add. Mended rows cover all of it but padding. */
struct missing_entry {
	uint64_t start;
	uint64_t end;
	bool b_key;
};

/* Each vector is in address order. */
struct survey {
	const struct binary *binary;
	fix_set fixes;
	VECTOR(struct owned_range) code;
	VECTOR(struct unmended) unmended;

	VECTOR(struct mended_row) rows;
	VECTOR(struct missing_entry) missing;

	bool may_run_stack; /* nothing shows that the file can do without an executable stack */

	struct arena arena;
};

/* The binary must outlive the survey. Rows are worked out whatever the fixes are. */
void survey_take(struct survey *survey, const struct binary *binary, fix_set fixes);
void survey_deinit(struct survey *survey);

static inline const struct mended_row *survey_row_at(const struct survey *survey, uint64_t address)
{
	const struct mended_row *mended = sorted_floor(SORTED(&survey->rows), address);

	return mended && address < mended->end ? mended : NULL;
}

/* What the parts of the survey share. For use inside this folder. */
#pragma once

#include "checks/context.h"
#include "rewrite/survey/survey.h"

/* An instruction that needs another row, as one function that runs it sees it. */
struct row_site {
	uint64_t address;
	uint64_t function;
	const struct frame *view; /* NULL if this function's frames are not to be trusted */
	regset preserved;
	uint8_t length;
	bool b_key;
};

struct surveyor {
	struct survey *survey;
	VECTOR(struct row_site) sites;
	struct arena scratch; /* until the survey is complete */
};

/* One function, with what the audit has just made of it. */
struct surveyed {
	struct function_audit *audit;
	fix_set faulty;          /* the fixes whose checks have a finding in it */
	struct map doubted_rows; /* the instructions whose rows the audit would not judge */
};

static inline void survey_leave(struct survey *survey, enum fix fix, uint64_t function, uint64_t address,
				const char *reason)
{
	vector_push(&survey->unmended, (struct unmended){function, address, fix, reason});
}

/* Each part looks at every function, and then at the whole audit. */
void survey_rows_of(struct surveyor *surveyor, const struct surveyed *surveyed);
void survey_settle_rows(struct surveyor *surveyor, const struct audit *audit);

void survey_stack_of(struct survey *survey, struct function_audit *audit);
void survey_settle_stack(struct survey *survey, const struct audit *audit);

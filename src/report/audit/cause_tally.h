/* What is left of each cause of a file once the baseline and the waivers have had their say. */
#pragma once

#include "report/audit/record.h"

/* But for `suppressed`, it tells only of the findings that count. */
struct cause_tally {
	const struct cause *cause;
	uint64_t by_severity[SEVERITY_ERROR + 1];
	uint64_t open;
	uint64_t suppressed;
	uint64_t functions;
	enum severity worst;
	const struct finding_record
		*example; /* the first of the worst, with a place if any has one; or NULL */
	VECTOR(const struct finding_record *) findings; /* all of them, in the file's order */
};

/* One for each cause that has findings, worst first. */
typedef VECTOR(struct cause_tally) cause_tallies;

cause_tallies cause_tallies_of(const struct file_record *file);
void cause_tallies_deinit(cause_tallies *tallies);

/* "2 errors and 1 note in 3 functions". Free it. */
char *cause_tally_describe(const struct cause_tally *tally);

/* An audit's results in their public form, independent of the image that they came from. */
#pragma once

#include "causes/causes.h"

#include <elfvet/audit.h>

struct elfvet_audit {
	struct error error;
	struct elfvet_summary summary;
	VECTOR(struct elfvet_check) checks;
	VECTOR(struct kept_finding) findings;
	VECTOR(struct kept_cause) causes;
	VECTOR(struct elfvet_unchecked) unchecked;
	struct arena arena;
};

/* The causes must lie in the arena of `audit`. */
void results_keep(struct elfvet_audit *audit, const struct image *image, const struct audit_result *result,
		  const struct causes *causes);

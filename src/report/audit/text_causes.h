/* The causes of a file in text, and at the end those that weigh most in the whole run. */
#pragma once

#include "base/map.h"
#include "report/audit/writer.h"

/* What is remembered from file to file. A zeroed one is ready. */
struct text_causes {
	struct map remedies;  /* the hashes of those that were given for a whole file */
	struct map positions; /* from a cause's words to 1 + its position in `shared` */
	VECTOR(struct shared_cause) shared;
	struct arena arena;
};

void text_causes_write_file(struct text_causes *causes, const struct report *report,
			    const struct file_record *file);
void text_causes_write_ranking(struct text_causes *causes, const struct report *report);
void text_causes_deinit(struct text_causes *causes);

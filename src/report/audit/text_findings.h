/* One finding in text, with its function, its witness and its code. */
#pragma once

#include "report/audit/writer.h"

void text_write_finding(const struct report *report, const struct file_record *file,
			const struct finding_record *finding);
/* On one line, under a cause. */
void text_write_example(const struct report *report, const struct finding_record *finding);

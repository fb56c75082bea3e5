/* Puts a fault into words: what the table says, and what is true. */
#pragma once

#include "checks/context.h"
#include "checks/unwind/judge.h"

/* Gives the log's newest finding its message. */
void unwind_describe(struct function_audit *audit, enum fault fault, const struct verdict *verdict,
		     const struct cfi_row *row, const struct frame *frame);

void unwind_describe_damage(struct audit_log *log, const struct cfi_damage *damage);

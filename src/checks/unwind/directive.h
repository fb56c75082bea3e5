/* Spells the assembler directive that mends a wrong row. */
#pragma once

#include "checks/context.h"
#include "checks/unwind/judge.h"

/* NULL if no plain one would do. Registers are DWARF numbers, which every assembler takes. */
const char *unwind_directive(struct function_audit *audit, enum fault fault, const struct verdict *verdict,
			     const struct cfi_row *row, const struct frame *frame);

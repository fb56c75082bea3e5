/*
 * Encodes absolute rows as an FDE's instructions. Each row is written as its difference from the one
 * before, so the signing state flips exactly where the new order of the rows needs it.
 */
#pragma once

#include "base/buffer.h"
#include "cfi/encode/timeline.h"

struct cfi_program {
	struct buffer *output;
	const struct cfi_cie *cie;
	const struct cfi_kept_row *row; /* in effect; start with the timeline's initial one */
	uint64_t location;              /* start with the FDE's address */
};

/* Makes `row`, from a timeline of the same CIE, hold from `address` on. Addresses must rise. */
void cfi_program_set_row(struct cfi_program *program, uint64_t address, const struct cfi_kept_row *row);

/* Sets each of these rows from its `start` on. One that comes back after an epilogue is remembered. */
void cfi_program_set_rows(struct cfi_program *program, const struct cfi_kept_row *rows, size_t count);

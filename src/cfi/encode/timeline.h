/*
 * All the rows of one FDE, kept so that they can be looked up in any order, compared with those of
 * another file and given to code at another address. They point into the table's bytes.
 */
#pragma once

#include "cfi/rows.h"

struct cfi_kept_rule {
	unsigned reg;
	struct cfi_rule rule;
};

struct cfi_kept_row {
	uint64_t start;
	struct cfi_rule cfa;
	enum cfi_ra_state ra_state;
	uint64_t args_size;
	uint32_t rule_count;
	const struct cfi_kept_rule *rules; /* by register */
};

struct cfi_timeline {
	struct cfi_kept_row initial; /* the CIE's */
	VECTOR(struct cfi_kept_row) rows;
	VECTOR(struct cfi_kept_rule) rules;
	bool may_read_pc; /* as a general register, like the rule for an x86-64 PLT */
};

/*
 * Refills a timeline, which starts zeroed. False if the rows are damaged or too many, if one starts
 * off a multiple of `insn_alignment`, or if one would mean something else at another address.
 */
bool cfi_timeline_load(struct cfi_timeline *timeline, struct cfi_rows *scratch, const struct cfi_table *table,
		       const struct cfi_fde *fde, unsigned insn_alignment);
void cfi_timeline_deinit(struct cfi_timeline *timeline);

/* `address` lies within the FDE. */
const struct cfi_kept_row *cfi_timeline_at(const struct cfi_timeline *timeline, uint64_t address);

/* Where the next row starts; UINT64_MAX after the last. */
static inline uint64_t cfi_timeline_row_end(const struct cfi_timeline *timeline,
					    const struct cfi_kept_row *row)
{
	return row == vector_last(&timeline->rows) ? UINT64_MAX : row[1].start;
}

/* Whether two rows unwind alike, wherever they start. */
bool cfi_kept_row_equal(const struct cfi_kept_row *left, const struct cfi_kept_row *right);

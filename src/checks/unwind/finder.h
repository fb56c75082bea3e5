/* Finds the rows for a function's instructions, which is cheap as long as their addresses rise. */
#pragma once

#include "cfi/rows.h"
#include "checks/context.h"

struct placed_block {
	uint64_t address;
	const struct block *block;
};

/* The function's blocks by address, in its scratch memory. */
const struct placed_block *unwind_place_blocks(const struct function_audit *audit);

struct row_finder {
	const struct cfi_table *table;
	const struct cfi_fde *likely;
	struct address_range undescribed; /* the last range that was found to have no FDE */
	int64_t budget;       /* bytes of instructions left to run; once it is negative, nothing is found */
	struct cfi_rows rows; /* `fde` is NULL where no table describes the address */
};

void row_finder_init(struct row_finder *finder, const struct function_audit *audit);
void row_finder_deinit(struct row_finder *finder);

/* Whether the current row holds `address`. */
static inline bool row_finder_is_at(const struct row_finder *finder, uint64_t address)
{
	return finder->rows.fde && address >= finder->rows.row.start && address < finder->rows.row.end;
}

/* False if there is no row; `rows.damage` may then have a cause. */
bool row_finder_seek(struct row_finder *finder, uint64_t address);

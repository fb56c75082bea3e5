/* The DWARF table from which an SFrame table is built, or against which it is checked. */
#pragma once

#include "sframe/translate.h"

static inline struct sframe_translation
sframe_translate_row(const struct sframe_abi *abi, const struct cfi_cie *cie, const struct cfi_row *row)
{
	return sframe_translate(abi, cie,
				&(struct sframe_original){
					.cfa = row->cfa,
					.ra = cfi_row_rule(row, cie->return_address_register),
					.fp = cfi_row_rule(row, abi->fp),
					.sp = cfi_row_rule(row, abi->sp),
					.ra_state = row->ra_state,
				});
}

/* Where unwinders stop using an FDE: at its end, or at the next one's start if that is sooner. */
static inline uint64_t sframe_fde_reach(const struct cfi_table *table, const struct cfi_fde *fde)
{
	return fde == vector_last(&table->fdes) ? fde->end : MIN(fde->end, fde[1].start);
}

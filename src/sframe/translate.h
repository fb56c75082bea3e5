/* Says a row of DWARF call frame information in SFrame's terms, whatever the version. */
#pragma once

#include "cfi/rows.h"
#include "sframe/row.h"

enum {
	SFRAME_PLT_ENTRY_SIZE = 16,
	SFRAME_PLT_PUSH_SIZE = 8,
};

/* The part of a DWARF row that SFrame has words for. */
struct sframe_original {
	struct cfi_rule cfa, ra, fp, sp;
	enum cfi_ra_state ra_state;
};

struct sframe_translation {
	const char *obstacle; /* constant text if no SFrame row can say this, and the rest is unset */
	struct elfvet_sframe_row row;
	/* In an x86-64 PLT, the offset in each aligned entry from which it has pushed a word; else 0. */
	uint8_t plt_push_end;
};

struct sframe_translation sframe_translate(const struct sframe_abi *abi, const struct cfi_cie *cie,
					   const struct sframe_original *row);

static inline struct elfvet_sframe_row sframe_translation_at(const struct sframe_translation *translation,
							     uint64_t address)
{
	struct elfvet_sframe_row row = translation->row;

	if (translation->plt_push_end && address % SFRAME_PLT_ENTRY_SIZE >= translation->plt_push_end)
		row.cfa_offset += SFRAME_PLT_PUSH_SIZE;
	return row;
}

/* Parses one CIE or FDE. Most users want table.h, which reads them all. */
#pragma once

#include "cfi/table.h"

/* What every record begins with. */
struct cfi_record {
	uint64_t offset;
	uint64_t end;
	uint64_t cie_offset; /* of an FDE */
	enum {
		CFI_RECORD_TERMINATOR,
		CFI_RECORD_CIE,
		CFI_RECORD_FDE,
	} kind;
	struct cfi_reader body; /* over the section up to `end`, placed after the CIE id or pointer */
};

/* Each gives NULL, or what is wrong with the record. */
const char *cfi_record_open(struct cfi_record *record, const struct cfi_target *target,
			    const struct cfi_section *section, uint64_t offset);
const char *cfi_record_read_cie(struct cfi_record *record, struct cfi_cie *cie);
/* An FDE of code that the linker discarded comes back empty. */
const char *cfi_record_read_fde(struct cfi_record *record, const struct cfi_section *section,
				const struct cfi_cie *cie, struct cfi_fde *fde);

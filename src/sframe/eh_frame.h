/*
 * Lookups in .eh_frame where it lies. Nothing is validated ahead, so opening takes no time; each lookup
 * reads through cursors. Lookups are signal-safe, and need little stack.
 */
#pragma once

#include "cfi/rows.h"
#include "sframe/format.h"

#include <elfvet/sframe.h>

enum {
	EH_FRAME_COLUMNS = 33 /* the general registers of every machine, and AArch64's pc */
};

struct eh_frame_entry {
	uint64_t start; /* of the code */
	uint64_t fde;   /* the record's address */
};

/* Zeroed, it has no rows. */
struct eh_frame {
	const struct sframe_abi *abi;
	struct cfi_section section; /* may run on past the last record */
	size_t count;               /* of FDEs */
	/* They are found either by the index of .eh_frame_hdr, whose entries count from its start, */
	struct span index;
	uint64_t index_base;
	/* or by one that was built. */
	struct eh_frame_entry *entries;
	void *copy; /* holds `section` and `index` after sframe_eh_frame_detach() */
};

struct eh_frame_columns {
	uint64_t has_rule;
	struct cfi_rule rules[EH_FRAME_COLUMNS]; /* stale unless in `has_rule` */
};

struct eh_frame_row {
	uint64_t start;
	uint64_t end;
	struct cfi_cie cie;
	struct cfi_rule cfa;
	enum cfi_ra_state ra_state;
	struct eh_frame_columns columns;
};

static inline struct cfi_rule eh_frame_rule(const struct eh_frame_columns *columns, unsigned reg)
{
	return reg < EH_FRAME_COLUMNS && (columns->has_rule >> reg & 1) ? columns->rules[reg]
									: (struct cfi_rule){0};
}

static inline struct cfi_target eh_frame_target(const struct sframe_abi *abi)
{
	return (struct cfi_target){abi->machine, sizeof(uint64_t), abi->big_endian};
}

/*
 * Reads .eh_frame_hdr, and takes up its index if that has the form that all linkers write. Sets the
 * section's address, and leaves its bytes to the caller. Signal-safe.
 */
bool sframe_eh_frame_read_header(struct eh_frame *table, struct span header, uint64_t address);
/* For a table that has no index. Fails only for lack of memory. */
int sframe_eh_frame_build_index(struct eh_frame *table);
/* Copies the bytes that lookups read, so that the table outlives them. */
int sframe_eh_frame_detach(struct eh_frame *table);
void sframe_eh_frame_deinit(struct eh_frame *table);

/* False if no FDE describes `pc`, or if it is damaged. */
bool sframe_eh_frame_find(const struct eh_frame *table, uint64_t pc, struct eh_frame_row *row);
/* For eh_frame.c: runs the instructions of row->cie and then those of the FDE, as far as `pc`. */
bool sframe_eh_frame_run(const struct eh_frame *table, const struct cfi_fde *fde, uint64_t pc,
			 struct eh_frame_row *row);

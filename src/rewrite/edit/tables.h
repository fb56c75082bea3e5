/* Gives a copy of a file new unwind tables: .eh_frame, its index, and an SFrame table if the file had one. */
#pragma once

#include "cfi/encode/eh_frame.h"
#include "elf/append/append.h"

struct new_entry {
	const struct cfi_cie *cie;
	struct cfi_fde fde; /* its instructions lie in `programs` */
};

struct new_tables {
	struct cfi_writer exceptions; /* for the exception tables that the entries need anew */

	/* The rest is private. */
	struct appender *copy;
	struct buffer programs;
	VECTOR(struct new_entry) entries;
};

/* No section may be added to the copy from here until new_tables_append(). */
void new_tables_init(struct new_tables *tables, struct appender *copy);
void new_tables_deinit(struct new_tables *tables);

/* Takes the range and the LSDA from `fde`. The CIE must stay where it is. */
void new_tables_add(struct new_tables *tables, const struct cfi_cie *cie, struct cfi_fde fde,
		    struct span instructions);

bool new_tables_append(struct new_tables *tables, const struct cfi_target *target,
		       const char *exceptions_section, struct error *error);

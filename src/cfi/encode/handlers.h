/*
 * A whole exception table (LSDA), kept so that it can be looked up, compared with that of another
 * file and written again for code at another address.
 */
#pragma once

#include "cfi/encode/writer.h"
#include "cfi/lsda.h"

struct cfi_handlers {
	struct cfi_lsda lsda;
	VECTOR(struct cfi_call_site) sites; /* in address order, and disjoint */

	/* How far the sites' action chains reach into each table. An LSDA does not record that. */
	uint64_t action_bytes;
	uint64_t type_count;
	uint64_t specification_bytes;
};

/*
 * Refills `handlers`, which start zeroed, from an opened LSDA. False if it is damaged, if a site is
 * off a multiple of `insn_alignment`, or if a pointer fails cfi_encoding_is_settled().
 */
bool cfi_handlers_load(struct cfi_handlers *handlers, const struct cfi_lsda *lsda, unsigned insn_alignment,
		       bool is_fixed);
void cfi_handlers_deinit(struct cfi_handlers *handlers);

/* Whether the routine reads the common format. One with no name is trusted if its table reads as that. */
bool cfi_personality_is_known(const char *name);

/* NULL where an exception ends the program. */
const struct cfi_call_site *cfi_handlers_site_at(const struct cfi_handlers *handlers, uint64_t address);

/* Whether two sites lead to the same pad, with the same selectors for the same types. */
bool cfi_handlers_act_alike(const struct cfi_handlers *left, const struct cfi_call_site *left_site,
			    const struct cfi_handlers *right, const struct cfi_call_site *right_site);

/* Writes an LSDA for the function at `start`. Its `sites` have the pads and actions of `handlers`. */
void cfi_handlers_write(const struct cfi_handlers *handlers, struct cfi_writer *writer, uint64_t start,
			const struct cfi_call_site *sites, size_t site_count);

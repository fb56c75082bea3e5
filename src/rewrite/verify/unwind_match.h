/* Compares how old and new addresses unwind. For use inside this folder. */
#pragma once

#include "rewrite/verify/verifier.h"

/* The unwinding of each FDE of one file, loaded when first needed. */
struct unwinding_cache {
	const struct binary *binary;
	struct cached_unwinding *by_fde;
};

/* All that an unwinder and a personality routine learn at one address. */
struct unwind_state {
	const struct cfi_fde *fde;
	const struct cfi_handlers *handlers;
	const struct cfi_kept_row *row; /* NULL if there is none, or none that code elsewhere could share */
	const struct cfi_call_site *site;
};

struct unwind_matcher {
	struct unwinding_cache old, new;
	struct unwind_state equal_old, equal_new; /* the last pair that was found equal */
};

enum unwind_match {
	UNWIND_SAME,
	UNWIND_NO_ROW,
	UNWIND_OTHER_CIE,
	UNWIND_OTHER_SIGNING,
	UNWIND_OTHER_ROW,
	UNWIND_OTHER_HANDLER,
};

void unwind_matcher_init(struct unwind_matcher *matcher, const struct verifier *verifier);
void unwind_matcher_deinit(struct unwind_matcher *matcher);

struct unwind_state unwind_state_at(struct unwinding_cache *cache, uint64_t address);

enum unwind_match unwind_match_at(struct unwind_matcher *matcher, uint64_t old_address, uint64_t new_address);
/* Records the fault, unless `match` is UNWIND_SAME. */
bool unwind_match_require(struct verifier *verifier, enum unwind_match match, uint64_t old_address,
			  uint64_t new_address);

/* What the parts of the verifier share. For use inside this folder. */
#pragma once

#include "base/map.h"
#include "rewrite/verify/verify.h"

struct verifier {
	struct verification *verification;
	const struct binary *old;
	const struct binary *new;
	const struct survey *survey; /* of the old file, for a repair; else NULL */
	fix_set audited;

	/* From verify_segments(). */
	uint64_t old_end;          /* all that was added lies above */
	const struct region *code; /* the added executable segment, or NULL */

	/* From verify_renamed_functions(): for each such function, the pad that now stands for it. */
	struct map new_names;

	/* From verify_contents(): where the changed instructions of old code start, in order. */
	VECTOR(uint64_t) patches;

	/* From verify_repaired_tables(): the code whose rows the audit must prove, by address. */
	VECTOR(struct address_range) unproven;

	/* From verify_repaired_code(): how many signing steps each group has got. */
	struct map signed_groups;
};

/* Always false. */
bool verifier_fault(struct verifier *verifier, enum rewrite_fault_kind kind, uint64_t address,
		    const char *format, ...) __attribute__((format(printf, 4, 5)));

/* In this order; each relies on those before it having found no fault. */
void verify_segments(struct verifier *verifier);
void verify_renamed_functions(struct verifier *verifier); /* only for a repair */
void verify_sections(struct verifier *verifier);
void verify_contents(struct verifier *verifier);
/* Then, for a layout: */
void verify_tables(struct verifier *verifier);
void verify_code(struct verifier *verifier);
/* Or for a repair: */
void verify_repaired_headers(struct verifier *verifier);
void verify_repaired_tables(struct verifier *verifier);
void verify_repaired_code(struct verifier *verifier);
void verify_repair_by_audit(struct verifier *verifier);

/* The start of the patch that has overwritten this address, or 0. */
uint64_t verifier_patch_over(const struct verifier *verifier, uint64_t address);

/* Whether verify_repaired_headers() checks this program header of either file. */
bool verifier_is_repaired_segment(const struct verifier *verifier, const struct image *image,
				  const struct segment *segment);
/* What a pointer to `address` must have become. */
uint64_t verifier_new_name(const struct verifier *verifier, uint64_t address);
/* Whether the eight bytes at `offset` of these two are a pointer, and its new name. */
bool verifier_is_renamed_pointer(const struct verifier *verifier, struct span old, struct span new,
				 size_t offset);
/* The bytes of the new file that held .eh_frame, if a repair has rightly cleared them; else none. */
struct span verifier_cleared_table(const struct verifier *verifier);

/* How far section number `index` of the old file has moved in memory. */
uint64_t verifier_section_shift(const struct verifier *verifier, size_t index);
/* Whether `new` starts with the symbols of `old`, changed only by moved sections and new names. */
bool verifier_same_symbols(const struct verifier *verifier, struct span old, struct span new,
			   bool are_dynamic);
bool verifier_same_cie(const struct cfi_cie *old, const struct cfi_cie *new);
/* Whether two entries, under the same CIE, are written alike. */
bool verifier_same_program(const struct verifier *verifier, const struct cfi_fde *old,
			   const struct cfi_fde *new);
/* Whether these instructions of a CIE or an FDE are ones that every unwinder reads. */
bool verifier_is_plain_program(struct span instructions);
/* Checks the index and any SFrame table. The old ones will not do if the entries have changed. */
void verifier_check_lookup(struct verifier *verifier, bool entries_changed);

static inline bool verifier_is_new_code(const struct verifier *verifier, uint64_t address)
{
	return verifier->code && address - verifier->code->address < verifier->code->bytes.size;
}

/* What the steps of a repair hand to each other. For use inside this folder. */
#pragma once

#include "base/map.h"
#include "elf/append/append.h"
#include "rewrite/repair/repair.h"

/* A word of added code. */
struct stub_word {
	uint64_t origin; /* the old address that it unwinds like; 0 for one that never runs */
	regset restored; /* registers for which the rules of that row are not needed */
	uint32_t word;
	bool is_signed; /* by this repair */
	bool starts_entry;
};

struct patch {
	uint64_t address;
	uint32_t word;
};

struct added_code {
	uint64_t address;
	VECTOR(struct stub_word) words;
	VECTOR(struct patch) patches; /* of the old code, by address */
	struct map new_names;         /* by function: its new pad */
	struct map handler_pads;      /* likewise, by exception handler */
	bool is_out_of_reach;
};

/* All that the survey offers is done, but for what has been withdrawn here. */
struct mending {
	const struct survey *survey;
	fix_set fixes;
	fix_set marks;
	struct map kept_entries;    /* by start: those in which nothing changes */
	struct map unsigned_groups; /* of functions */
	struct added_code code;     /* of the file that was made last */
};

/* The range of the old or missing unwind entry that covers `address`; empty if there is none. */
struct address_range mending_entry_at(const struct mending *mending, uint64_t address);
bool mending_has_b_key(const struct mending *mending, uint64_t address);
bool mending_changes_rows(const struct mending *mending, struct address_range entry);

/* The range that this repair signs and that holds `address`, or NULL. Lowers `end` to where that may change.
 */
const struct owned_range *mending_signed_at(const struct mending *mending, uint64_t address, uint64_t *end);
/* Whether the changes that BTI needs are made at `address`. */
bool mending_may_pad(const struct mending *mending, uint64_t address);
/* Whether the exception handlers of the entry that starts here are reached through new pads. */
bool mending_rehandles(const struct mending *mending, uint64_t start);

/* The steps, in order. Each does nothing, or gives false, if it has nothing to change. */
void mending_make_code(struct mending *mending, uint64_t address);
bool mending_append_code(const struct mending *mending, struct appender *copy);
bool mending_changes_tables(const struct mending *mending);
bool mending_append_tables(const struct mending *mending, struct appender *copy, struct error *error);
bool mending_change_headers(const struct mending *mending, struct appender *copy);

/* This one works on the finished file, in which the loader's tables may have moved. */
bool mending_rename_functions(const struct mending *mending, struct buffer *file, struct error *error);

void added_code_deinit(struct added_code *code);

/* The fixes whose mark, or header, the file has already. */
fix_set fixes_in_force(const struct binary *binary);

enum {
	STUB_ALIGNMENT = 16
};

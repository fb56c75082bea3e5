/* What the steps of a repair hand to each other. For use inside this folder. */
#pragma once

#include "base/map.h"
#include "elf/append/append.h"
#include "rewrite/repair/repair.h"

/* All that the survey offers is done, but for what has been withdrawn here. */
struct mending {
	const struct survey *survey;
	fix_set fixes;
	struct map kept_entries; /* by start: those whose rows stay as they were, or that are not added */
};

/* The range of the old or missing unwind entry that covers `address`; empty if there is none. */
struct address_range mending_entry_at(const struct mending *mending, uint64_t address);
bool mending_changes_rows(const struct mending *mending, struct address_range entry);

/* Each step gives false, or does nothing, if it has nothing to change. */
bool mending_changes_tables(const struct mending *mending);
bool mending_append_tables(const struct mending *mending, struct appender *copy, struct error *error);
bool mending_change_headers(const struct mending *mending, struct appender *copy);

/* The fixes whose mark, or header, the file has already. */
fix_set fixes_in_force(const struct binary *binary);

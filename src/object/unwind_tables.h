/* Finds the unwind tables of an image, linked or relocatable, with or without section headers. */
#pragma once

#include "cfi/table.h"
#include "elf/image.h"

/*
 * Fills in `table` from .eh_frame and .debug_frame. It never fails: what cannot be read is listed as
 * damage. The image must outlive the table; release that with cfi_table_deinit().
 */
void unwind_tables_load(struct cfi_table *table, const struct image *image);

/*
 * Adds damage if the index in .eh_frame_hdr would hide one of the table's FDEs from an unwinder.
 * Call it, if at all, before the table is shared.
 */
void unwind_tables_check_index(struct cfi_table *table, const struct image *image);

/* A static program hands its table to the unwinder itself, and so did any program long ago. */
bool unwind_tables_are_registered(const struct image *image);

/* Whether the file has .eh_frame, but nothing leads the running program's unwinder to it. */
bool unwind_tables_are_out_of_reach(const struct cfi_table *table, const struct image *image);

/* The cause of the damage that lld does when a function of no bytes starts where another does. */
#define UNWIND_ENTRY_IS_HIDDEN "the index in .eh_frame_hdr leads to an empty or false FDE instead of this one"

/*
 * The reports of `unwind dump`, `lookup` and `diff`. Each goes through a writer that was just set up,
 * and adds the damage that it meets in the instructions to its file's table.
 */
#pragma once

#include "report/unwind/protections.h"
#include "report/unwind/writer.h"

/* `selected` has a flag for each FDE, or is NULL for all. */
void unwind_report_dump(struct unwind_writer *writer, struct unwind_file *file, const bool *selected);

/* Whether every address has a row. */
bool unwind_report_lookup(struct unwind_writer *writer, struct unwind_file *file, const uint64_t *addresses,
			  size_t count);

/*
 * Gives whether it lists no function. The files are for one machine. `only` has a bit for each
 * `enum protection_change` to list, or is 0 for every difference.
 */
bool unwind_report_diff(struct unwind_writer *writer, struct unwind_file *old, struct unwind_file *new,
			unsigned only);

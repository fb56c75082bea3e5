/* Names the code that a run saw and did not read, as gate/unaudited. */
#pragma once

#include "input/packed.h"
#include "report/audit/record.h"

/* `what` is a phrase such as "Mach-O". */
void unaudited_report(struct file_record *file, const char *what);
/*
 * For an ELF file that has been checked or skipped: reports its own code if that was skipped, and else any
 * program that is packed inside it. See packed_find() for `is_mapped`.
 */
void unaudited_judge_image(struct file_record *file, const struct image *image, bool is_mapped,
			   enum packed_effort effort);
/* Whether the file seems to hold code, for any machine. */
bool unaudited_has_code(const struct image *image);

/* Audits one file's bytes, and keeps what a report needs. Threads may do so side by side. */
#pragma once

#include "input/debug.h"
#include "input/walk.h"
#include "report/audit/record.h"

struct collect_options {
	struct audit_options audit;
	struct debug_folders debug_folders;
	enum packed_effort effort; /* of the search for programs inside other files */
	bool with_traits;          /* for a report that meets a baseline, or may become one */
	bool show_code;            /* the listings still need listing_disassemble() */
};

/*
 * Fills in a record that has only its path and ordinal.
 * Never fails: a damaged file, or one that memory does not suffice for, gets FILE_ERROR, and one with
 * nothing to audit gets FILE_SKIPPED. For `search`, which may be NULL, see debug_create().
 */
void collect_file(struct file_record *file, const struct walk_item *item,
		  const struct collect_options *options, struct debug_search *search);

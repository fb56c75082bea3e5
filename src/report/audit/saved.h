/*
 * Reads a JSON audit report back. Only one file's entry is parsed at a time, so a report on a whole
 * distribution needs little memory.
 */
#pragma once

#include "report/audit/writer.h"

struct saved_entry {
	uint64_t ordinal;
	struct span text;
};

struct saved_report {
	struct span text;
	VECTOR(struct saved_entry) entries;
	enum strictness strictness;
	bool passes_warnings;
	struct shard shard;
	string_list inputs;
	string_list options;
	bool has_baseline;
	uint64_t mended;
	bool has_waivers;
	VECTOR(struct unused_waiver) unused_waivers;
	struct arena arena;
};

/*
 * Checks the whole report; the error names the line. `text` must outlive it. Call saved_close()
 * after a failure too.
 */
bool saved_open(struct saved_report *report, struct span text, struct error *error);
/* Fills in an empty record. */
void saved_read(const struct saved_entry *entry, struct file_record *file);
void saved_close(struct saved_report *report);

/* The files and findings of an earlier report. Known findings do not count again, and lost files do. */
#pragma once

#include "report/audit/finding_pool.h"
#include "report/audit/path_matcher.h"
#include "report/audit/saved.h"

/* A zeroed baseline is empty and ready. */
struct baseline {
	VECTOR(struct known_file) files;
	struct map files_by_path; /* to positions plus one */
	struct path_matcher paths;
	VECTOR(struct namesakes) namesakes;
	struct map namesakes_by_group; /* to positions plus one */
	struct arena arena;
};

/*
 * Adds a report, which need not outlive the call. Fails if its run could not read an input, since what
 * that held would never be missed.
 */
bool baseline_load(struct baseline *baseline, const struct saved_report *report, bool strict,
		   struct error *error);
/*
 * Takes each file of the run in turn, also those that were not checked. Suppresses the known findings,
 * and adds an error for each protection that the file has lost. If the file is `alone` in its run, a
 * baseline of one file is about it whatever its name.
 */
void baseline_apply(struct baseline *baseline, struct file_record *file, bool alone);
/* After the last file: if nothing took the place of the file at `index`, fills in an empty record for it. */
bool baseline_describe_vanished(const struct baseline *baseline, size_t index, struct file_record *file);
/* After the last file: how many findings are gone from files that were checked for them again. */
uint64_t baseline_count_mended(const struct baseline *baseline);
void baseline_deinit(struct baseline *baseline);

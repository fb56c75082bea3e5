#include "cli/audit/commands.h"

#include "base/memory.h"
#include "base/sorted.h"
#include "cli/audit/reporting.h"
#include "input/text_file.h"
#include "report/audit/identity.h"
#include "report/audit/saved.h"

#include <inttypes.h>

struct source {
	const char *path;
	struct saved_report saved;
	struct text_file text;
	bool readable;
	struct error error; /* if it is not */
};

struct merge {
	VECTOR(struct source) sources;
	struct reporting reporting;
};

static void open_source(struct source *source)
{
	source->readable = text_file_open(&source->text, source->path, &source->error) &&
			   saved_open(&source->saved, source->text.bytes, &source->error);
}

static void merge_deinit(struct merge *merge)
{
	reporting_deinit(&merge->reporting);
	vector_for_each (source, &merge->sources) {
		saved_close(&source->saved);
		text_file_close(&source->text);
	}
	vector_deinit(&merge->sources);
}

static void add_entries(struct merge *merge, const struct saved_entry *entries, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct file_record file = {0};

		saved_read(&entries[i], &file);
		reporting_add(&merge->reporting, &file);
	}
}

static bool is_shard(const struct source *source)
{
	return source->readable && source->saved.shard.count;
}

/* A setting of `shard` that `other` lacks, or NULL. */
static const char *find_extra_setting(const struct shard *shard, const struct shard *other)
{
	vector_for_each (setting, &shard->settings) {
		bool is_shared = false;

		vector_for_each (other_setting, &other->settings)
			is_shared |= strcmp(*setting, *other_setting) == 0;
		if (!is_shared)
			return *setting;
	}
	return NULL;
}

/* Refuses a shard that cannot be part of the same run as `first`. `seen` has a flag for each index. */
static void admit_shard(struct source *source, const struct source *first, bool *seen)
{
	const struct shard *shard = &source->saved.shard;
	const char *extra = find_extra_setting(shard, &first->saved.shard);
	const char *lacking = find_extra_setting(&first->saved.shard, shard);

	if (shard->count != first->saved.shard.count)
		source->readable = error_set(&source->error,
					     "this is one of %" PRIu64 " shards, but %s is one of %" PRIu64,
					     shard->count, first->path, first->saved.shard.count);
	else if (shard->digest != first->saved.shard.digest)
		source->readable = error_set(
			&source->error,
			"this shard saw other files than %s did, or another build of them; give all the same "
			"operands, and write them outside those",
			first->path);
	else if (extra)
		source->readable = error_set(&source->error, "this shard was made with '%s', and %s was not",
					     extra, first->path);
	else if (lacking)
		source->readable = error_set(&source->error, "%s was made with '%s', and this shard was not",
					     first->path, lacking);
	else if (seen[shard->index])
		source->readable = error_set(&source->error, "shard %" PRIu64 "/%" PRIu64 " is given twice",
					     shard->index, shard->count);
	else
		seen[shard->index] = true;
}

/* Returns whether none is missing. */
static bool report_missing_shards(struct merge *merge, const struct source *first, const bool *seen)
{
	uint64_t count = first->saved.shard.count;
	uint64_t missing = 0;
	uint64_t lowest = 0;

	for (uint64_t index = count; index > 0; index--) {
		missing += !seen[index];
		lowest = seen[index] ? lowest : index;
	}
	if (!missing)
		return true;

	AUTO_FREE char *message =
		memory_format("the run lacks %" PRIu64 " of its shards, starting with %" PRIu64 "/%" PRIu64,
			      missing, lowest, count);

	reporting_add_error(&merge->reporting, first->path, 0, message);
	return false;
}

/* Puts the files of all shards back in the order of an unsharded run. */
static void add_shards(struct merge *merge, const struct source *first)
{
	AUTO_FREE bool *seen = memory_zeroed(first->saved.shard.count + 1, sizeof *seen);
	VECTOR(struct saved_entry) entries = {0};

	vector_for_each (source, &merge->sources) {
		if (is_shard(source))
			admit_shard(source, first, seen);
		if (is_shard(source))
			vector_for_each (entry, &source->saved.entries)
				vector_push(&entries, *entry);
	}
	if (report_missing_shards(merge, first, seen))
		vector_for_each (directory, &first->saved.shard.directories)
			reporting_expect_files_in(&merge->reporting, *directory);
	sorted_sort(SORTED(&entries));
	add_entries(merge, entries.items, entries.count);
	vector_deinit(&entries);
}

static void add_sources(struct merge *merge)
{
	bool added_shards = false;

	vector_for_each (source, &merge->sources) {
		if (!source->readable) {
			reporting_add_error(&merge->reporting, source->path, 0, source->error.message);
		} else if (!is_shard(source)) {
			add_entries(merge, source->saved.entries.items, source->saved.entries.count);
		} else if (!added_shards) {
			add_shards(merge, source);
			added_shards = true;
		}
	}
}

static uint64_t waiver_key(const struct unused_waiver *waiver)
{
	return identity_combine(identity_of_text(waiver->text), waiver->line);
}

static bool had_waivers(const struct source *source)
{
	return source->readable && source->saved.has_waivers;
}

/* A waiver stays unused if no report that was made with waivers used it. */
static void keep_unused_waivers(struct merge *merge, const struct saved_report *first)
{
	CLEANUP(map_deinit) struct map unused_in = {0}; /* how many of the reports in a row list a waiver */
	uint64_t reports = 0;

	vector_for_each (source, &merge->sources) {
		if (!had_waivers(source))
			continue;
		vector_for_each (waiver, &source->saved.unused_waivers) {
			uint64_t *count = map_insert(&unused_in, waiver_key(waiver));

			*count += *count == reports;
		}
		reports++;
	}
	merge->reporting.report.has_waivers = true;
	vector_for_each (waiver, &first->unused_waivers)
		if (*map_insert(&unused_in, waiver_key(waiver)) == reports)
			vector_push(&merge->reporting.report.unused_waivers, *waiver);
}

/* With a baseline of its own, `merge` counts the mended findings afresh. */
static void keep_runs(struct merge *merge)
{
	struct report *report = &merge->reporting.report;
	bool counts_afresh = report->has_baseline;

	vector_for_each (source, &merge->sources) {
		if (!source->readable)
			continue;
		vector_for_each (input, &source->saved.inputs)
			run_add_input(&report->run, *input);
		vector_for_each (option, &source->saved.options)
			run_add_option(&report->run, *option);
		report->has_baseline |= source->saved.has_baseline;
		report->mended += counts_afresh ? 0 : source->saved.mended;
	}
}

static enum strictness shared_strictness(const struct merge *merge)
{
	enum strictness least = STRICT;

	vector_for_each (source, &merge->sources)
		if (source->readable)
			least = MIN(least, source->saved.strictness);
	return least;
}

static bool all_pass_warnings(const struct merge *merge)
{
	vector_for_each (source, &merge->sources)
		if (!source->readable || !source->saved.passes_warnings)
			return false;
	return true;
}

static bool is_shard_with_baseline(const struct source *source)
{
	vector_for_each (setting, &source->saved.shard.settings)
		if (string_starts_with(*setting, "--baseline "))
			return true;
	return false;
}

/* Refuses to be strict with reports that do not say all that they left out. */
static bool may_be_strict(const struct merge *merge, const struct invocation *invocation)
{
	vector_for_each (source, &merge->sources) {
		const char *obstacle = NULL;

		if (!source->readable ||
		    (!invocation_has(invocation, &option_strict) && source->saved.strictness != STRICT))
			continue;
		if (source->saved.strictness == STRICTNESS_UNKNOWN)
			obstacle = "this report does not name what was not audited; run the audit again";
		else if (is_shard_with_baseline(source) && !invocation_has(invocation, &option_baseline))
			obstacle =
				"a shard cannot tell which files have vanished; give --baseline to merge too";
		if (obstacle) {
			cli_fail("%s: --strict: %s", source->path, obstacle);
			return false;
		}
	}
	return true;
}

static enum exit_code run_merge(const struct invocation *invocation)
{
	CLEANUP(merge_deinit) struct merge merge = {0};

	for (size_t i = 0; i < invocation->operand_count; i++) {
		vector_push(&merge.sources, (struct source){.path = invocation->operands[i]});
		open_source(vector_last(&merge.sources));
	}
	merge.reporting.report.strictness = shared_strictness(&merge);
	merge.reporting.report.passes_warnings = all_pass_warnings(&merge);
	if (!may_be_strict(&merge, invocation) || !reporting_open(&merge.reporting, invocation))
		return EXIT_TROUBLE;
	add_sources(&merge);
	keep_runs(&merge);
	vector_for_each (source, &merge.sources)
		if (had_waivers(source) && !merge.reporting.report.has_waivers)
			keep_unused_waivers(&merge, &source->saved);
	return reporting_finish(&merge.reporting);
}

const struct command command_merge = {
	.name = "merge",
	.operands = "REPORT.json...",
	.summary = "join JSON audit reports, or turn one into another format",
	.details = "The shards of one run give the report of an unsharded run; a missing shard is an error.\n"
		   "The exit status is the one that 'elfvet audit' would have had.",
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.last_format = FORMAT_CODE_SCANNING,
	.options = (const struct option_spec *const[]){&option_min_coverage, &option_strict, &option_fail_on,
						       &option_baseline, &option_waivers, &option_all,
						       &option_output, NULL},
	.run = run_merge,
};

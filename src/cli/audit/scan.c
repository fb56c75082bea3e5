/* A task's run_ function works on what that task alone holds. pick_task() and the after_ functions share the
 * rest. */
#include "cli/audit/scan.h"

#include "base/parallel.h"
#include "cli/audit/progress.h"
#include "report/audit/listing.h"

#include <stdatomic.h>
#include <sys/queue.h>

enum {
	/* In bytes of records that wait for an earlier one. Past it, threads help with that one instead. */
	BACKLOG_PER_THREAD = 32 << 20,
	/* What an entry of the cache counts as at least, which limits how many are mapped at once. */
	LEAST_ENTRY_BACKLOG = 256 << 10,
};

/* One item of the walk, and then its record. */
struct result {
	STAILQ_ENTRY(result) link;
	struct source *source;
	struct walk_item item; /* released as soon as it is audited */
	bool is_elf;
	bool in_named_archive;
	bool is_ready;
	struct file_record record;
	struct debug_search search;
	size_t size; /* of the record, as it counts in a backlog */
};

/* A file on disk. */
struct source {
	STAILQ_ENTRY(source) link;
	TAILQ_ENTRY(source) open_link;
	STAILQ_HEAD(, result) results; /* not reported yet */
	size_t backlog;
	bool is_taken;
	bool is_open; /* it may give more */

	struct walk_file file;
	struct cache_entry entry;
	bool is_begun;
	bool is_cached;        /* then it gives no results: its records are read as they are reported */
	struct result *newest; /* what its latest step gave, or NULL at the end */

	/* An archive or a package that is named must hold something to check, like any other named file. */
	bool has_reported;
	bool must_hold_code; /* all its members so far were skipped */
	char *example;       /* what the first of them is, or better the first with code */
	bool example_is_code;
};

struct scan {
	struct collect_options options;
	struct cache *cache;
	atomic_bool cannot_report; /* so there is no point in going on */

	STAILQ_HEAD(, source) sources; /* not wholly reported yet */
	TAILQ_HEAD(, source) open_sources;
	struct result *unaudited;
	size_t backlog;
	unsigned readers; /* tasks that run, other than reporting */
	bool is_walking;
	bool walk_has_ended;
	bool is_reporting;
	bool runs_alone; /* the report must have no other task beside it */

	struct walk *walk;
	struct source *opened; /* by the walk's latest step, or NULL at the end */

	struct reporting *reporting;
	uint64_t sources_reported;
	struct progress progress;
	struct disassembler disassembler;
	bool lacks_disassembler;
};

/* Opening */

static void run_walk(void *context, void *subject)
{
	struct scan *scan = context;
	struct walk_file file;

	(void)subject;
	scan->opened = NULL;
	if (scan->cannot_report || !walk_next_file(scan->walk, &file))
		return;
	scan->opened = memory_zeroed(1, sizeof *scan->opened);
	scan->opened->file = file;
	scan->opened->is_open = true;
	STAILQ_INIT(&scan->opened->results);
}

static void after_walk(void *context, void *subject)
{
	struct scan *scan = context;

	(void)subject;
	scan->readers--;
	scan->is_walking = false;
	scan->walk_has_ended = !scan->opened;
	if (scan->opened) {
		STAILQ_INSERT_TAIL(&scan->sources, scan->opened, link);
		TAILQ_INSERT_TAIL(&scan->open_sources, scan->opened, open_link);
	}
}

/* Auditing */

static void run_audit(void *context, void *subject)
{
	const struct scan *scan = context;
	struct result *result = subject;
	struct file_record *record = &result->record;
	const struct walk_item *item = &result->item;

	record->path = record_string(record, item->path);
	collect_file(record, item, &scan->options, scan->cache ? &result->search : NULL);
	if (item->named && result->is_elf && record->status == FILE_SKIPPED)
		record_set_unchecked(record, FILE_ERROR, record->message);
	walk_item_deinit(&result->item);
}

static void after_audit(void *context, void *subject)
{
	struct scan *scan = context;
	struct result *result = subject;

	scan->readers--;
	result->is_ready = true;
	result->size = record_size(&result->record);
	result->source->backlog += result->size;
	scan->backlog += result->size;
}

/* Unpacking */

static bool next_result(const struct scan *scan, struct source *source, struct result *result)
{
	if (scan->cache && !source->is_begun)
		source->is_cached = cache_find(scan->cache, &source->file, &source->entry);
	source->is_begun = true;
	if (source->is_cached || !walk_file_next(&source->file, &result->item))
		return false;
	result->is_elf = result->item.kind == WALK_FILE;
	result->in_named_archive = result->item.from_operand && result->item.member;
	return true;
}

static void run_unpack(void *context, void *subject)
{
	const struct scan *scan = context;
	struct source *source = subject;
	struct result result = {.source = source};

	source->newest = NULL;
	if (!scan->cannot_report && next_result(scan, source, &result))
		source->newest = memory_copy(&result, sizeof result);
}

static void after_unpack(void *context, void *subject)
{
	struct scan *scan = context;
	struct source *source = subject;
	struct result *result = source->newest;

	source->is_taken = false;
	if (source->is_cached) {
		source->backlog = MAX(source->entry.mapping.bytes.size, LEAST_ENTRY_BACKLOG);
		scan->backlog += source->backlog;
	}
	if (!result) {
		scan->readers--;
		source->is_open = false;
		TAILQ_REMOVE(&scan->open_sources, source, open_link);
		return;
	}
	STAILQ_INSERT_TAIL(&source->results, result, link);
	scan->unaudited = result; /* this thread picks next, and stays a reader */
}

/* Reporting */

static void note_member(struct source *source, const struct result *result)
{
	const struct file_record *record = &result->record;
	bool is_code = result->is_elf || record->findings.count;

	if (!source->has_reported)
		source->must_hold_code = result->in_named_archive;
	source->has_reported = true;
	source->must_hold_code &= record->status == FILE_SKIPPED;
	if (source->must_hold_code && (!source->example || (is_code && !source->example_is_code))) {
		memory_free(source->example);
		source->example = memory_string(record->message);
		source->example_is_code = is_code;
	}
}

/* Without libLLVM the audit goes on, with one warning and no listings. */
static void show_code(struct scan *scan, struct file_record *record)
{
	struct error error;

	if (scan->lacks_disassembler) {
		listing_drop(record);
	} else if (!listing_disassemble(record, &scan->disassembler, &error)) {
		cli_warn("--show-code: %s", error.message);
		scan->lacks_disassembler = true;
	}
}

static void run_report(void *context, void *subject)
{
	struct scan *scan = context;
	struct result *result = subject;
	struct source *source = result->source;

	progress_hide(&scan->progress);
	result->record.ordinal = source->file.ordinal;
	note_member(source, result);
	cache_add_record(&source->entry, &source->file, &result->record, &result->search);
	if (scan->options.show_code)
		show_code(scan, &result->record);
	reporting_add(scan->reporting, &result->record);
	progress_show(&scan->progress, scan->sources_reported + 1);
	scan->cannot_report = ferror(scan->reporting->report.stream);
}

static void after_report(void *context, void *subject)
{
	struct scan *scan = context;
	struct result *result = subject;

	scan->is_reporting = scan->runs_alone = false;
	scan->backlog -= result->size;
	result->source->backlog -= result->size;
	STAILQ_REMOVE_HEAD(&result->source->results, link);
	memory_free(result);
}

/* One thread reads and writes each record, as handing it over would cost more than reading it. */
static void report_cached(struct scan *scan, struct source *source)
{
	struct file_record record = {0};

	while (!scan->cannot_report && cache_next_record(&source->entry, &source->file, &record)) {
		record.ordinal = source->file.ordinal;
		reporting_add(scan->reporting, &record);
		scan->cannot_report = ferror(scan->reporting->report.stream);
	}
}

static void run_close(void *context, void *subject)
{
	struct scan *scan = context;
	struct source *source = subject;

	progress_hide(&scan->progress);
	if (source->is_cached) {
		report_cached(scan, source);
	} else if (source->must_hold_code) {
		AUTO_FREE char *message =
			memory_format("holds no machine code to check (one member: %s)", source->example);

		reporting_add_error(scan->reporting, source->file.path, source->file.ordinal, message);
	} else if (scan->cache && !scan->cannot_report) {
		cache_store(scan->cache, &source->file, &source->entry);
	}
	progress_show(&scan->progress, ++scan->sources_reported);
	cache_entry_deinit(&source->entry);
	walk_file_close(&source->file);
	memory_free(source->example);
}

static void after_close(void *context, void *subject)
{
	struct scan *scan = context;
	struct source *source = subject;

	scan->is_reporting = false;
	scan->backlog -= source->backlog;
	STAILQ_REMOVE_HEAD(&scan->sources, link);
	memory_free(source);
}

/* Choosing */

static bool pick_report(struct scan *scan, struct task *task)
{
	struct source *source = STAILQ_FIRST(&scan->sources);
	struct result *result = source ? STAILQ_FIRST(&source->results) : NULL;

	if (scan->is_reporting || !source || (result ? !result->is_ready : source->is_open))
		return false;
	/* The disassembler is a forked child, which must not start with another thread's locks held. */
	scan->runs_alone = result && scan->options.show_code && listing_is_present(&result->record);
	if (scan->runs_alone && scan->readers)
		return false;
	*task = result ? (struct task){run_report, after_report, result}
		       : (struct task){run_close, after_close, source};
	scan->is_reporting = true;
	return true;
}

static bool pick_reading(struct scan *scan, struct task *task)
{
	size_t most_backlog = (size_t)BACKLOG_PER_THREAD * scan->options.audit.threads;
	struct source *source;

	TAILQ_FOREACH (source, &scan->open_sources, open_link) {
		/* What comes after the first source cannot be reported before it goes on. */
		size_t backlog = source == STAILQ_FIRST(&scan->sources) ? source->backlog : scan->backlog;

		if (!source->is_taken && backlog < most_backlog) {
			*task = (struct task){run_unpack, after_unpack, source};
			source->is_taken = true;
			return true;
		}
	}
	if (scan->is_walking || scan->walk_has_ended || scan->backlog >= most_backlog)
		return false;
	*task = (struct task){run_walk, after_walk, NULL};
	scan->is_walking = true;
	return true;
}

static bool pick_task(void *context, struct task *task)
{
	struct scan *scan = context;

	if (scan->unaudited) {
		*task = (struct task){run_audit, after_audit, scan->unaudited};
		scan->unaudited = NULL;
		return true;
	}
	if (pick_report(scan, task))
		return true;
	if (scan->runs_alone || !pick_reading(scan, task))
		return false;
	scan->readers++;
	return true;
}

void scan_operands(const struct invocation *invocation, const struct collect_options *options,
		   struct cache *cache, struct reporting *reporting)
{
	struct shard *shard = &reporting->report.shard;
	struct stat own_files[2];
	struct walk_options walk_options = {
		.looks_for_code = true,
		.effort = options->effort,
		.shard_index = shard->count ? shard->index - 1 : 0,
		.shard_count = shard->count,
		.ignored = own_files,
	};
	struct scan scan = {.options = *options, .cache = cache, .reporting = reporting};

	if (fstat(fileno(reporting->report.stream), &own_files[walk_options.ignored_count]) == 0)
		walk_options.ignored_count++;
	if (cache && stat(cache->folder.path, &own_files[walk_options.ignored_count]) == 0)
		walk_options.ignored_count++;
	if (progress_is_wanted())
		progress_start(&scan.progress,
			       walk_count(invocation->operands, invocation->operand_count, &walk_options));
	scan.options.audit.threads = invocation->jobs;
	scan.walk = walk_create(invocation->operands, invocation->operand_count, &walk_options);
	STAILQ_INIT(&scan.sources);
	TAILQ_INIT(&scan.open_sources);
	parallel_tasks(invocation->jobs, pick_task, &scan);
	progress_hide(&scan.progress);
	disasm_stop(&scan.disassembler);
	shard->digest = walk_digest(scan.walk);
	walk_destroy(scan.walk);
}

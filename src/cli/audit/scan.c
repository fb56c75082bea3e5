#include "cli/audit/scan.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "cli/audit/progress.h"
#include "input/walk.h"
#include "report/audit/listing.h"

enum {
	LARGE_FILE_SIZE = 4 << 20,
	BATCH_BYTES_PER_THREAD = 8 << 20,
	BATCH_FILES_PER_THREAD = 64,
};

struct job {
	struct walk_item item; /* released as soon as it is audited, so the rest is copied from it */
	bool is_elf;
	bool in_named_archive;
	size_t disk_path_length;
	struct file_record record;
};

/* The file on disk that the latest records came from. */
struct disk_file {
	uint64_t ordinal;
	char *path;
	bool must_hold_code; /* it is an operand, and all its members so far were skipped */
	char *example;       /* what the first of them is, or better the first with code */
	bool example_is_code;
};

struct scan {
	struct collect_options options;
	unsigned threads;
	struct reporting *reporting;

	VECTOR(struct job) batch;
	size_t batch_bytes;
	size_t batch_files; /* the jobs that have something to audit */

	struct disk_file current;
	uint64_t disk_files_begun;
	struct progress progress;
	struct disassembler disassembler;
};

static void run_job(void *context, unsigned worker, size_t index)
{
	const struct scan *scan = context;
	struct job *job = &scan->batch.items[index];
	struct file_record *record = &job->record;
	const struct walk_item *item = &job->item;

	(void)worker;
	record->path = record_string(record, item->path);
	record->ordinal = item->ordinal;
	collect_file(record, item, &scan->options);
	if (item->named && job->is_elf && record->status == FILE_SKIPPED)
		record_set_unchecked(record, FILE_ERROR, record->message);
	walk_item_deinit(&job->item);
}

static void finish_disk_file(struct scan *scan)
{
	struct disk_file *file = &scan->current;

	if (file->must_hold_code) {
		AUTO_FREE char *message =
			memory_format("holds no machine code to check (one member: %s)", file->example);

		progress_hide(&scan->progress);
		reporting_add_error(scan->reporting, file->path, file->ordinal, message);
	}
	memory_free(file->example);
	memory_free(file->path);
	*file = (struct disk_file){0};
}

/* An archive or a package that is named must hold something to check, like any other named file. */
static void follow_disk_file(struct scan *scan, const struct job *job)
{
	const struct file_record *record = &job->record;
	struct disk_file *file = &scan->current;
	bool is_code = job->is_elf || record->findings.count;

	if (!file->path || file->ordinal != record->ordinal) {
		finish_disk_file(scan);
		scan->disk_files_begun++;
		file->ordinal = record->ordinal;
		file->path = memory_format("%.*s", (int)job->disk_path_length, record->path);
		file->must_hold_code = job->in_named_archive;
	}
	file->must_hold_code &= record->status == FILE_SKIPPED;
	if (file->must_hold_code && (!file->example || (is_code && !file->example_is_code))) {
		memory_free(file->example);
		file->example = memory_string(record->message);
		file->example_is_code = is_code;
	}
}

/* Without libLLVM the audit goes on, with one warning and no listings. */
static void show_code(struct scan *scan, struct file_record *record)
{
	struct error error;

	if (!scan->options.show_code) {
		listing_drop(record);
	} else if (!listing_disassemble(record, &scan->disassembler, &error)) {
		cli_warn("--show-code: %s", error.message);
		scan->options.show_code = false;
	}
}

static void run_batch(struct scan *scan)
{
	unsigned file_threads = (unsigned)MAX(1, MIN(scan->threads, scan->batch_files));

	scan->options.audit.threads = scan->threads / file_threads;
	parallel_for(file_threads, scan->batch.count, 1, run_job, scan);
	progress_hide(&scan->progress);
	vector_for_each (job, &scan->batch) {
		follow_disk_file(scan, job);
		show_code(scan, &job->record);
		reporting_add(scan->reporting, &job->record);
	}
	progress_show(&scan->progress, scan->disk_files_begun);
	scan->batch.count = scan->batch_bytes = scan->batch_files = 0;
}

static bool batch_is_full(const struct scan *scan)
{
	return scan->threads == 1 || scan->batch.count >= (size_t)BATCH_FILES_PER_THREAD * scan->threads ||
	       scan->batch_bytes >= (size_t)BATCH_BYTES_PER_THREAD * scan->threads;
}

static void add_item(struct scan *scan, const struct walk_item *item)
{
	bool is_large = item->bytes.size >= LARGE_FILE_SIZE;

	if (is_large)
		run_batch(scan);
	vector_push(&scan->batch, (struct job){.item = *item,
					       .is_elf = item->kind == WALK_FILE,
					       .in_named_archive = item->from_operand && item->member,
					       .disk_path_length = item->disk_path_length});
	scan->batch_bytes += item->bytes.size;
	scan->batch_files += item->kind == WALK_FILE;
	if (is_large || batch_is_full(scan))
		run_batch(scan);
}

void scan_operands(const struct invocation *invocation, const struct collect_options *options,
		   struct reporting *reporting)
{
	struct shard *shard = &reporting->report.shard;
	struct stat own_report;
	struct walk_options walk_options = {
		.looks_for_code = true,
		.shard_index = shard->count ? shard->index - 1 : 0,
		.shard_count = shard->count,
		.ignored = fstat(fileno(reporting->report.stream), &own_report) == 0 ? &own_report : NULL,
	};
	struct scan scan = {.options = *options, .threads = invocation->jobs, .reporting = reporting};
	struct walk *walk = walk_create(invocation->operands, invocation->operand_count, &walk_options);
	struct walk_item item;

	if (progress_is_wanted())
		progress_start(&scan.progress,
			       walk_count(invocation->operands, invocation->operand_count, &walk_options));
	/* There is no point in going on once the report cannot be written. */
	while (!ferror(reporting->report.stream) && walk_next(walk, &item))
		add_item(&scan, &item);
	run_batch(&scan);
	finish_disk_file(&scan);
	progress_hide(&scan.progress);
	disasm_stop(&scan.disassembler);
	shard->digest = walk_digest(walk);
	walk_destroy(walk);
	vector_deinit(&scan.batch);
}

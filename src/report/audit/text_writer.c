/* For each file its causes, what was not checked, and one summary line. */
#include "report/audit/writer.h"

#include "base/memory.h"
#include "base/text.h"
#include "report/audit/file_table.h"
#include "report/audit/text_causes.h"
#include "report/audit/text_findings.h"
#include "report/diagnostic.h"

#include <inttypes.h>

struct text_state {
	uint64_t notes_of_skipped;
	struct text_causes causes;
	struct file_table table;
};

/* Counts by name, in order of first appearance. A file has only a few reasons. */
struct tally {
	const char *name;
	uint64_t count;
	uint64_t bytes;
};

typedef VECTOR(struct tally) tallies;

static struct tally *tally_of(tallies *all, const char *name)
{
	for (size_t i = 0; i < all->count; i++)
		if (strcmp(all->items[i].name, name) == 0)
			return &all->items[i];
	vector_push(all, (struct tally){.name = name});
	return vector_last(all);
}

static void start_line(const struct report *report, const struct file_record *file,
		       const struct location *location)
{
	diagnostic_begin(report->stream, report->palette, file->path, location);
}

static void write_count(FILE *stream, uint64_t count, const char *noun)
{
	fprintf(stream, "%" PRIu64 " %s%s", count, noun, plural(count));
}

static void write_unchecked_ranges(const struct report *report, const struct file_record *file)
{
	vector_for_each (range, &file->unchecked) {
		start_line(report, file, &range->location);
		fputs("not checked: ", report->stream);
		text_write(report->stream, range->reason);
		fputs(" (", report->stream);
		write_count(report->stream, range->size, "byte");
		fputs(")\n", report->stream);
	}
}

static void write_unchecked_briefly(const struct report *report, const struct file_record *file)
{
	tallies reasons = {0};

	vector_for_each (range, &file->unchecked) {
		struct tally *reason = tally_of(&reasons, range->reason);

		reason->count++;
		reason->bytes += range->size;
	}
	vector_for_each (reason, &reasons) {
		start_line(report, file, NULL);
		fputs("not checked: ", report->stream);
		text_write(report->stream, reason->name);
		/* It is about the headers. */
		if (!reason->bytes) {
			fputc('\n', report->stream);
			continue;
		}
		fputs(" (", report->stream);
		write_count(report->stream, reason->bytes, "byte");
		fputs(" in ", report->stream);
		write_count(report->stream, reason->count, "place");
		fputs(")\n", report->stream);
	}
	vector_deinit(&reasons);
}

/* "2 errors, 1 note; 99.85% of the code checked, in 12 functions" */
static void write_totals(const struct report *report, const struct totals *totals)
{
	const struct palette *palette = report->palette;
	FILE *stream = report->stream;
	const char *separator = "";

	for (int severity = SEVERITY_ERROR; severity >= SEVERITY_NOTE; severity--) {
		if (totals->findings[severity] == 0)
			continue;
		fprintf(stream, "%s%s", separator, severity_color(palette, (enum severity)severity));
		write_count(stream, totals->findings[severity], severity_name((enum severity)severity));
		fputs(palette->reset, stream);
		separator = ", ";
	}
	if (!*separator)
		fprintf(stream, "%sno %sfindings%s", palette->good, totals->suppressed ? "new " : "",
			palette->reset);
	if (totals->suppressed)
		fprintf(stream, ", %" PRIu64 " suppressed", totals->suppressed);
	if (!totals->coverage.code_bytes && !totals->coverage.functions) {
		fputs("; no code checked", stream);
		return;
	}
	fprintf(stream, "; %g%% of the code checked, in ", coverage_percent(&totals->coverage));
	write_count(stream, totals->coverage.functions, "function");
}

/* "; findings: pac-ret; clean: bti, unwind" */
static void write_checks_with_status(FILE *stream, const struct file_record *file, enum check_status status)
{
	bool first = true;

	vector_for_each (check, &file->checks) {
		if (check->status != status)
			continue;
		if (first)
			fprintf(stream, "; %s: ", check_status_names[status]);
		else
			fputs(", ", stream);
		text_write(stream, check->name);
		first = false;
	}
}

static void write_canaries(FILE *stream, struct canary_counts counts)
{
	double needed = (double)counts.present + (double)counts.lacking;

	if (needed > 0)
		fprintf(stream, "; a canary in %d%% of the functions that need one (%" PRIu64 " of %.0f)",
			(int)(100 * (double)counts.present / needed), counts.present, needed);
}

static void write_summary(const struct report *report, const struct file_record *file)
{
	static const enum check_status order[] = {CHECK_FINDINGS, CHECK_ABSENT, CHECK_INCOMPLETE, CHECK_CLEAN,
						  CHECK_NOT_APPLICABLE};
	struct totals totals = {0};

	totals_add(&totals, file);
	start_line(report, file, NULL);
	write_totals(report, &totals);
	write_canaries(report->stream, file->canaries);
	for (size_t i = 0; i < ARRAY_LENGTH(order); i++)
		write_checks_with_status(report->stream, file, order[i]);
	fputc('\n', report->stream);
}

/* A tree may hold thousands of files for another machine, so their notes share one limit. */
static void write_findings_of_skipped(const struct report *report, const struct file_record *file)
{
	struct text_state *state = report->state;
	uint64_t *notes = &state->notes_of_skipped;

	vector_for_each (finding, &file->findings) {
		if (report->show_all || (!finding->suppression && (finding->severity > SEVERITY_NOTE ||
								   ++*notes <= MOST_SHOWN_PER_RULE)))
			text_write_finding(report, file, finding);
	}
}

/* A file that could not be read is not shown here, as it goes to standard error in every format. */
static void write_file(struct report *report, const struct file_record *file)
{
	struct text_state *state = report->state;

	if (file->status == FILE_SKIPPED && file->findings.count) {
		write_findings_of_skipped(report, file);
	} else if (file->status == FILE_SKIPPED && report->show_all) {
		start_line(report, file, NULL);
		fputs("skipped: ", report->stream);
		text_write(report->stream, file->message);
		fputc('\n', report->stream);
	}
	if (file->status != FILE_CHECKED)
		return;
	text_causes_write_file(&state->causes, report, file);
	if (report->show_all)
		write_unchecked_ranges(report, file);
	else
		write_unchecked_briefly(report, file);
	write_summary(report, file);
	file_table_add(&state->table, file);
}

static void begin(struct report *report)
{
	report->state = memory_zeroed(1, sizeof(struct text_state));
}

static void end(struct report *report)
{
	const uint64_t *files = report->totals.files;
	FILE *stream = report->stream;
	AUTO_FREE struct text_state *state = report->state;

	if (state->notes_of_skipped > MOST_SHOWN_PER_RULE)
		fprintf(stream, "%" PRIu64 " more of the files that were not audited; --all lists them\n",
			state->notes_of_skipped - MOST_SHOWN_PER_RULE);
	if (files[FILE_CHECKED] > 1) {
		file_table_write(&state->table, stream, report->palette);
		text_causes_write_ranking(&state->causes, report);
	}
	text_causes_deinit(&state->causes);
	file_table_deinit(&state->table);
	if (report->has_baseline)
		fprintf(stream, "%sbaseline:%s %" PRIu64 " new, %" PRIu64 " known, %" PRIu64 " mended\n",
			report->palette->bold, report->palette->reset, totals_open(&report->totals),
			report->totals.known, report->mended);
	if (files[FILE_CHECKED] + files[FILE_SKIPPED] + files[FILE_ERROR] < 2)
		return;
	fprintf(stream, "%stotal:%s ", report->palette->bold, report->palette->reset);
	write_count(stream, files[FILE_CHECKED], "file");
	fputs(" checked", stream);
	if (files[FILE_SKIPPED])
		fprintf(stream, ", %" PRIu64 " skipped", files[FILE_SKIPPED]);
	if (files[FILE_ERROR])
		fprintf(stream, ", %" PRIu64 " could not be checked", files[FILE_ERROR]);
	if (files[FILE_CHECKED]) {
		fputs("; ", stream);
		write_totals(report, &report->totals);
	}
	fputc('\n', stream);
}

const struct report_writer text_writer = {begin, write_file, end};

#include "report/audit/text_causes.h"

#include "base/text.h"
#include "report/audit/cause_tally.h"
#include "report/audit/identity.h"
#include "report/audit/text_findings.h"
#include "report/diagnostic.h"

#include <inttypes.h>

/* --all lifts each of these but the last. */
enum {
	FEW_IN_CAUSE = 3,      /* findings; a cause with more gets one example */
	FEW_IN_FILE = 20,      /* errors and warnings, which are then all shown */
	MOST_CAUSES_SHOWN = 5, /* of one check in one file */
	MOST_NAMED = 10,       /* sources, among the causes past those */
	MOST_RANGES_SHOWN = 3,
	MOST_RANKED = 5,
};

/* The causes with the same words in several files, such as "Go has no pac-ret". */
struct shared_cause {
	const char *summary;
	const char *check;
	const char *first_path;
	uint64_t files;
	struct cause_tally total; /* only its counts */
};

struct page {
	const struct report *report;
	const struct file_record *file;
	uint64_t failures; /* the file's errors and warnings */
	uint64_t hidden;   /* findings that an example stands for */
};

static void write_field(const struct report *report, const char *name, const char *text)
{
	if (!text)
		return;
	fprintf(report->stream, "  %s%s:%s ", report->palette->dim, name, report->palette->reset);
	text_write(report->stream, text);
	fputc('\n', report->stream);
}

static void write_counts(const struct report *report, const struct cause_tally *tally)
{
	AUTO_FREE char *counts = cause_tally_describe(tally);

	fprintf(report->stream, "%s%s%s",
		tally->open ? severity_color(report->palette, tally->worst) : report->palette->dim, counts,
		report->palette->reset);
}

/* The summary has a single range already, and an owner with a name needs none. */
static void write_ranges(const struct report *report, const struct cause *cause)
{
	size_t shown = report->show_all ? cause->range_count : MIN(cause->range_count, MOST_RANGES_SHOWN);

	if (cause->range_count < 2 || cause->source || cause->toolchain)
		return;
	fprintf(report->stream, "  %sranges:%s ", report->palette->dim, report->palette->reset);
	for (size_t i = 0; i < shown; i++) {
		fputs(i ? ", " : "", report->stream);
		terminal_write_location(report->stream, cause->ranges[i].start);
		fprintf(report->stream, " to 0x%" PRIx64,
			cause->ranges[i].start.address + cause->ranges[i].size);
	}
	if (shown < cause->range_count)
		fprintf(report->stream, " and %zu more", cause->range_count - shown);
	fputc('\n', report->stream);
}

static bool has_few(const struct page *page, const struct cause_tally *tally)
{
	if (page->report->show_all || tally->open <= FEW_IN_CAUSE)
		return true;
	return tally->worst > SEVERITY_NOTE && page->failures <= FEW_IN_FILE && tally->open <= FEW_IN_FILE;
}

/* A finding about the whole file says as much as its cause would. */
static bool needs_heading(const struct cause_tally *tally)
{
	return tally->cause->functions > 0 || tally->findings.count > FEW_IN_FILE;
}

static void write_heading(const struct report *report, const struct file_record *file,
			  const struct cause_tally *tally)
{
	const struct cause *cause = tally->cause;

	diagnostic_begin(report->stream, report->palette, file->path, NULL);
	fprintf(report->stream, "%scause:%s ", severity_color(report->palette, tally->worst),
		report->palette->reset);
	text_write(report->stream, cause->summary);
	fputs(": ", report->stream);
	write_counts(report, tally);
	diagnostic_end(report->stream, "", cause->check);
}

static void write_findings(const struct report *report, const struct file_record *file,
			   const struct cause_tally *tally)
{
	vector_for_each (finding, &tally->findings)
		if (report->show_all || !(*finding)->suppression)
			text_write_finding(report, file, *finding);
}

static void write_cause(struct page *page, const struct cause_tally *tally)
{
	const struct report *report = page->report;

	write_heading(report, page->file, tally);
	write_ranges(report, tally->cause);
	write_field(report, "evidence", tally->cause->evidence);
	write_field(report, "remedy", tally->cause->remedy);
	if (has_few(page, tally)) {
		write_findings(report, page->file, tally);
		return;
	}
	text_write_example(report, tally->example);
	page->hidden += tally->open - 1;

	const struct finding_record *first = tally->findings.items[0];

	/* That the protection is absent is more than one of its gaps. */
	if (first->whole_file && !first->suppression && first != tally->example) {
		text_write_finding(report, page->file, first);
		page->hidden--;
	}
}

static uint64_t hash_texts(const char *one, const char *other)
{
	return identity_combine(identity_of_text(one), identity_of_text(other));
}

/* Most files of a tree have the same notes, so each remedy is given once, and only when nothing is worse. */
static void write_about_file(struct text_causes *causes, const struct page *page,
			     const struct cause_tally *tally)
{
	const struct cause *cause = tally->cause;

	write_findings(page->report, page->file, tally);
	if (!tally->open || (tally->worst == SEVERITY_NOTE && page->failures && !page->report->show_all))
		return;
	if ((*map_insert(&causes->remedies, hash_texts(cause->check, cause->remedy)))++ == 0)
		write_field(page->report, "remedy", cause->remedy);
}

static void add_counts(struct cause_tally *total, const struct cause_tally *tally)
{
	for (size_t i = 0; i < ARRAY_LENGTH(total->by_severity); i++)
		total->by_severity[i] += tally->by_severity[i];
	total->open += tally->open;
	total->functions += tally->functions;
	total->worst = MAX(total->worst, tally->worst);
}

/* One line for the causes from `first` on that are of its check. */
static void write_rest_of_check(const struct report *report, const struct file_record *file,
				const cause_tallies *tallies, const struct cause_tally *first)
{
	const char *sources[MOST_NAMED];
	struct cause_tally total = {0};
	size_t count = 0;
	size_t named = 0;

	for (const struct cause_tally *tally = first; tally <= vector_last(tallies); tally++) {
		if (!tally->open || !needs_heading(tally) ||
		    strcmp(tally->cause->check, first->cause->check) != 0)
			continue;
		add_counts(&total, tally);
		count++;
		if (tally->cause->source && !tally->cause->is_guess && named < MOST_NAMED)
			sources[named++] = tally->cause->source;
	}
	diagnostic_begin(report->stream, report->palette, file->path, NULL);
	fprintf(report->stream, "%zu more cause%s: ", count, plural(count));
	write_counts(report, &total);
	diagnostic_end(report->stream, "; --all lists them", first->cause->check);
	for (size_t i = 0; i < named; i++) {
		fputs(i ? ", " : "  in ", report->stream);
		text_write(report->stream, sources[i]);
	}
	if (named)
		fputs(named < count ? " and others\n" : "\n", report->stream);
}

static void remember(struct text_causes *causes, const struct file_record *file,
		     const struct cause_tally *tally)
{
	const struct cause *cause = tally->cause;
	/* Ranges mean nothing in another file. */
	const char *path = cause->source || cause->language || !cause->functions ? "" : file->path;
	uint64_t *position = map_insert(&causes->positions, hash_texts(cause->summary, path));

	if (!*position) {
		vector_push(&causes->shared, (struct shared_cause){
						     .summary = arena_string(&causes->arena, cause->summary),
						     .check = arena_string(&causes->arena, cause->check),
						     .first_path = arena_string(&causes->arena, file->path),
					     });
		*position = causes->shared.count;
	}
	causes->shared.items[*position - 1].files++;
	add_counts(&causes->shared.items[*position - 1].total, tally);
}

void text_causes_write_file(struct text_causes *causes, const struct report *report,
			    const struct file_record *file)
{
	CLEANUP(cause_tallies_deinit) cause_tallies tallies = cause_tallies_of(file);
	CLEANUP(map_deinit) struct map per_check = {0};
	struct page page = {.report = report, .file = file};

	vector_for_each (tally, &tallies)
		page.failures += tally->open - tally->by_severity[SEVERITY_NOTE];
	vector_for_each (tally, &tallies) {
		if (tally->worst > SEVERITY_NOTE)
			remember(causes, file, tally);
		if (!tally->open && !report->show_all)
			continue;
		if (!needs_heading(tally)) {
			write_about_file(causes, &page, tally);
			continue;
		}

		uint64_t *count = map_insert(&per_check, identity_of_text(tally->cause->check));

		if (++*count <= MOST_CAUSES_SHOWN || report->show_all)
			write_cause(&page, tally);
		else if (*count == MOST_CAUSES_SHOWN + 1)
			write_rest_of_check(report, file, &tallies, tally);
	}
	if (!page.hidden)
		return;
	diagnostic_begin(report->stream, report->palette, file->path, NULL);
	fprintf(report->stream, "%" PRIu64 " more findings are like the examples; --all lists them\n",
		page.hidden);
}

static int compare_shared(const void *left_item, const void *right_item)
{
	const struct shared_cause *left = left_item;
	const struct shared_cause *right = right_item;

	if (left->total.worst != right->total.worst)
		return compare_u64(right->total.worst, left->total.worst);
	if (left->total.open != right->total.open)
		return compare_u64(right->total.open, left->total.open);

	int order = strcmp(left->first_path, right->first_path);

	return order ? order : strcmp(left->summary, right->summary);
}

void text_causes_write_ranking(struct text_causes *causes, const struct report *report)
{
	FILE *stream = report->stream;

	if (causes->shared.count < 2)
		return;
	vector_sort(&causes->shared, compare_shared);
	fprintf(stream, "%sworst causes", report->palette->bold);
	if (causes->shared.count > MOST_RANKED)
		fprintf(stream, ", of %zu", causes->shared.count);
	fprintf(stream, ":%s\n", report->palette->reset);
	for (size_t i = 0; i < MIN(causes->shared.count, MOST_RANKED); i++) {
		const struct shared_cause *cause = &causes->shared.items[i];

		fputs("  ", stream);
		text_write(stream, cause->first_path);
		if (cause->files > 1)
			fprintf(stream, " and %" PRIu64 " more", cause->files - 1);
		fputs(": ", stream);
		text_write(stream, cause->summary);
		fputs(": ", stream);
		write_counts(report, &cause->total);
		diagnostic_end(stream, "", cause->check);
	}
}

void text_causes_deinit(struct text_causes *causes)
{
	map_deinit(&causes->remedies);
	map_deinit(&causes->positions);
	vector_deinit(&causes->shared);
	arena_deinit(&causes->arena);
}

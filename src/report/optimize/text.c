#include "base/text.h"
#include "report/optimize/optimize.h"
#include "report/repair/additions.h"

#include <inttypes.h>

enum {
	FAULTS_SHOWN = 20
};

/* What was left alone for one reason. */
struct group {
	const struct left_alone *heaviest;
	size_t functions;
	double weight;
};

static double percent(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

static void write_path(FILE *stream, const struct palette *palette, const char *path)
{
	fputs(palette->bold, stream);
	text_write(stream, path);
	fputs(palette->reset, stream);
}

static void write_faults(FILE *stream, const struct palette *palette, const char *path,
			 const struct verification *verification)
{
	size_t count = verification->faults.count;

	for (size_t i = 0; i < MIN(count, FAULTS_SHOWN); i++) {
		const struct rewrite_fault *fault = &verification->faults.items[i];

		write_path(stream, palette, path);
		if (fault->address)
			fprintf(stream, ":0x%" PRIx64, fault->address);
		fprintf(stream, ": %serror:%s ", palette->error, palette->reset);
		text_write(stream, fault->message);
		fprintf(stream, " [%s]\n", rewrite_fault_kind_name(fault->kind));
	}
	write_path(stream, palette, path);
	fprintf(stream, ": not a faithful rewrite: %zu fault%s", count, plural(count));
	if (count > FAULTS_SHOWN)
		fprintf(stream, " (%d shown; --format json lists all)", FAULTS_SHOWN);
	fputc('\n', stream);
}

void verification_report_text(FILE *stream, const struct palette *palette, const char *path,
			      const struct verification *verification)
{
	if (verification->faults.count) {
		write_faults(stream, palette, path, verification);
		return;
	}
	write_path(stream, palette, path);
	if (verification->is_repair) {
		fprintf(stream, ": %sverified%s: ", palette->good, palette->reset);
		repair_write_additions(stream, &verification->additions);
		fputc('\n', stream);
		return;
	}
	fprintf(stream, ": %sverified%s: %zu copied instruction%s, reached from %zu patch%s\n", palette->good,
		palette->reset, verification->instructions, plural(verification->instructions),
		verification->patches, verification->patches == 1 ? "" : "es");
}

static void write_group(FILE *stream, const struct optimize_report *report, const struct group *group)
{
	const struct left_alone *heaviest = group->heaviest;
	const struct symbol *symbol = symbols_at(report->symbols, heaviest->function);

	fprintf(stream, "    %5.1f%%  %s [%s]", percent(group->weight, report->summary->weight_in_file),
		reason_text(heaviest->reason), reason_name(heaviest->reason));
	if (heaviest->function) {
		fputs(": ", stream);
		if (symbol)
			terminal_write_symbol(stream, symbol->name);
		else
			fprintf(stream, "0x%" PRIx64, heaviest->function);
	}
	if (group->functions > 1)
		fprintf(stream, " and %zu more", group->functions - 1);
	fputc('\n', stream);
}

static int compare_groups(const void *left_item, const void *right_item)
{
	const struct group *left = left_item;
	const struct group *right = right_item;

	if (left->weight != right->weight)
		return left->weight < right->weight ? 1 : -1;
	return compare_u64((uintptr_t)left->heaviest, (uintptr_t)right->heaviest);
}

static void write_left_alone(FILE *stream, const struct optimize_report *report)
{
	struct group groups[REASON_COUNT] = {0};

	vector_for_each (left, &report->summary->left) {
		struct group *group = &groups[left->reason];

		group->heaviest = group->heaviest ? group->heaviest : left;
		group->functions++;
		group->weight += left->weight;
	}
	qsort(groups, REASON_COUNT, sizeof *groups, compare_groups);
	if (report->summary->left.count)
		fputs("  left alone:\n", stream);
	for (size_t i = 0; i < REASON_COUNT; i++)
		if (groups[i].heaviest)
			write_group(stream, report, &groups[i]);
}

static void write_debug_data(FILE *stream, const struct optimize_report *report)
{
	if (!report->debug_units && !report->debug_path)
		return;
	if (report->debug_units)
		fprintf(stream, "  debug data: %zu DWARF unit%s for the copies, in ", report->debug_units,
			plural(report->debug_units));
	else
		fputs("  debug data: symbols for the copies, in ", stream);
	text_write(stream, report->debug_path ? report->debug_path : report->output_path);
	fputc('\n', stream);
}

void optimize_report_text(FILE *stream, const struct palette *palette, const struct optimize_report *report)
{
	const struct optimize_summary *summary = report->summary;

	write_path(stream, palette, report->input_path);
	fprintf(stream, ": moved %zu function%s: %zu block%s, %" PRIu64 " bytes\n", summary->moved.count,
		plural(summary->moved.count), summary->blocks, plural(summary->blocks), summary->code_bytes);
	fprintf(stream, "  profile: %.1f%% is in this file, and %.1f%% of that in moved code (%s)\n",
		percent(summary->weight_in_file, report->profile->weight),
		percent(summary->weight_moved, summary->weight_in_file), report->profile->format);
	if (report->profile->weight_of_older_builds > 0)
		fprintf(stream,
			"  carried over: %.1f%% of an older build's profile is in unchanged functions\n",
			percent(report->profile->weight_carried_over,
				report->profile->weight_of_older_builds));
	fprintf(stream, "  size: %" PRIu64 " to %" PRIu64 " bytes\n", report->input_size,
		report->output_size);
	write_debug_data(stream, report);
	write_left_alone(stream, report);
	verification_report_text(stream, palette, report->output_path, report->verification);
}

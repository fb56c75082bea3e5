#include "rewrite/profile/profile.h"

#include "base/memory.h"
#include "base/sorted.h"
#include "base/text.h"
#include "elf/note.h"
#include "rewrite/profile/reader.h"

/* Signals and lost records spoil a few branches of any real profile; another build spoils most. */
static const double MAX_MISFIT_SHARE = 0.05;

static const struct profile_format *const formats[] = {&format_aggregated, &format_fdata,
						       &format_perf_script};

static bool read_records(struct profile_reader *reader)
{
	if (!reader_next_line(reader))
		return error_set(reader->error, "the profile is empty");
	for (size_t i = 0; i < ARRAY_LENGTH(formats); i++) {
		if (formats[i]->recognises(reader)) {
			reader->profile->format = formats[i]->name;
			return formats[i]->read(reader);
		}
	}
	return reader_fail(
		reader,
		"'%.40s' starts no pre-aggregated, .fdata or perf script record; a comment starts with #",
		reader->fields.items[0]);
}

static bool check_fit(const struct profile_reader *reader)
{
	const struct profile *profile = reader->profile;
	double judged = reader->fitting_weight + reader->misfit_weight;

	if (reader->misfit_weight > MAX_MISFIT_SHARE * judged)
		return error_set(
			reader->error,
			"the profile is from another build: %.0f%% of it does not fit this file's code, "
			"first at line %zu; name that build with --profiled-file",
			100 * reader->misfit_weight / judged, reader->first_misfit_line);
	if (profile->branches.list.count || profile->runs.list.count || profile->samples.list.count)
		return true;
	if (reader->elsewhere.message[0])
		return error_set(reader->error, "%s", reader->elsewhere.message);
	if (profile->weight > 0)
		return error_set(reader->error, "no record of the profile is in this file");
	return error_set(reader->error, "the profile is empty: it counts no branch and no sample");
}

bool profile_read(struct profile *profile, struct span text, const struct profile_subject *subject,
		  struct error *error)
{
	*profile = (struct profile){0};
	if (span_starts_with(text, "PERFILE2", 8))
		return error_set(error, "this is perf's binary data; convert it with "
					"'perf script -F pid,ip --show-mmap-events' (or pid,brstack)");

	const struct segment *first = image_find_segment(subject->image, PT_LOAD);
	struct profile_reader reader = {
		.profile = profile,
		.subject = subject,
		.machine = machine_find(subject->image->header.e_machine),
		.error = error,
		.base = first ? first->header.p_vaddr : 0,
		.build_id = text_hex(note_build_id(subject->image)),
	};
	bool ok = lines_init(&reader.lines, text, error) && read_records(&reader) && check_fit(&reader);

	sorted_sort(SORTED(&profile->branches.list));
	sorted_sort(SORTED(&profile->runs.list));
	sorted_sort(SORTED(&profile->samples.list));
	memory_free(reader.build_id);
	lines_deinit(&reader.lines);
	vector_deinit(&reader.fields);
	map_deinit(&reader.branch_index);
	map_deinit(&reader.run_index);
	map_deinit(&reader.sample_index);
	return ok;
}

static int compare_records(const void *left_item, const void *right_item)
{
	const struct profile_record *left = left_item;
	const struct profile_record *right = right_item;

	return left->from == right->from ? compare_u64(left->to, right->to)
					 : compare_u64(left->from, right->from);
}

static void add_records(struct profile_records *records, const struct profile_records *more)
{
	size_t kept = 0;

	vector_for_each (record, &more->list)
		vector_push(&records->list, *record);
	vector_sort(&records->list, compare_records);
	vector_for_each (record, &records->list) {
		if (kept && compare_records(&records->list.items[kept - 1], record) == 0)
			records->list.items[kept - 1].count += record->count;
		else
			records->list.items[kept++] = *record;
	}
	records->list.count = kept;
}

void profile_add(struct profile *profile, const struct profile *more)
{
	profile->format =
		!profile->format || strcmp(profile->format, more->format) == 0 ? more->format : "mixed";
	profile->weight += more->weight;
	profile->weight_of_older_builds += more->weight_of_older_builds;
	profile->weight_carried_over += more->weight_carried_over;
	add_records(&profile->branches, &more->branches);
	add_records(&profile->runs, &more->runs);
	add_records(&profile->samples, &more->samples);
}

void profile_deinit(struct profile *profile)
{
	vector_deinit(&profile->branches.list);
	vector_deinit(&profile->runs.list);
	vector_deinit(&profile->samples.list);
}

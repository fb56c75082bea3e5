#include "report/audit/baseline.h"

#include "base/memory.h"
#include "report/audit/identity.h"
#include "report/audit/rules.h"

struct known_file {
	const char *path;
	struct known_findings findings;
	check_set in_use;       /* the protections that it had */
	check_set judged_again; /* by its successor, so that what is not found there is mended */
	bool is_accounted_for;  /* by an earlier report with its path too, or by a record that it vanished */

	/* How close the paths of the new run came to its own; 0 if none matched. */
	uint64_t closest_checked;
	uint64_t closest_unchecked;
	const char *unchecked_because; /* of the latter */
};

/* The files of a group of paths. As it is not known which of them a new file is, they answer together. */
struct namesakes {
	struct finding_pool findings;
	check_set in_use;              /* by any of them */
	uint64_t lacking[MOST_CHECKS]; /* how many more files may lack each protection */
	size_t claimed;                /* the members before this one have a successor */
};

/* What was not looked at is never known to be harmless. */
static bool may_be_covered(const struct finding_record *finding)
{
	return strcmp(finding->rule, rule_low_coverage.id) != 0 &&
	       strcmp(finding->rule, rule_unaudited.id) != 0;
}

static check_set checks_with_status(const struct file_record *file, enum check_status status)
{
	check_set found = 0;

	for (size_t i = 0; i < check_count; i++)
		found |= (check_set)(record_check_status(file, checks[i]->name) == status) << i;
	return found;
}

static check_set checks_in_use(const struct file_record *file)
{
	return checks_with_status(file, CHECK_CLEAN) | checks_with_status(file, CHECK_FINDINGS) |
	       checks_with_status(file, CHECK_INCOMPLETE);
}

static void add_file(struct baseline *baseline, const struct file_record *file, size_t first_of_report)
{
	uint64_t *first_with_path = map_insert(&baseline->files_by_path, identity_of_text(file->path));
	struct known_file known = {
		.path = arena_string(&baseline->arena, file->path),
		.findings = known_findings_of(file, &baseline->arena),
		.in_use = checks_in_use(file),
		.is_accounted_for = *first_with_path && *first_with_path <= first_of_report,
	};

	if (!*first_with_path)
		*first_with_path = baseline->files.count + 1;
	for (size_t i = 0; i < file->findings.count; i++)
		known.findings.items[i].matched = !may_be_covered(&file->findings.items[i]);
	path_matcher_add(&baseline->paths, file->path);
	vector_push(&baseline->files, known);
}

bool baseline_load(struct baseline *baseline, const struct saved_report *report, bool strict,
		   struct error *error)
{
	size_t files_before = baseline->files.count;
	bool is_whole = true;

	vector_for_each (entry, &report->entries) {
		CLEANUP(record_deinit) struct file_record file = {0};

		saved_read(entry, &file);
		if (file.status == FILE_CHECKED)
			add_file(baseline, &file, files_before);
		if (file.status == FILE_ERROR && is_whole)
			is_whole = error_set(error, "a run that failed cannot be a baseline (%s: %s)",
					     file.path, file.message);
	}
	/* Release 0.1 took such reports, so its own still serve for the files that they have. */
	return is_whole ||
	       (report->strictness == STRICTNESS_UNKNOWN && !strict && baseline->files.count > files_before);
}

static void add_namesake(struct namesakes *namesakes, const struct known_file *known)
{
	for (size_t i = known->findings.count; i-- > 0;)
		finding_pool_add(&namesakes->findings, &known->findings.items[i]);
	namesakes->in_use |= known->in_use;
	for (size_t i = 0; i < check_count; i++)
		namesakes->lacking[i] += !(known->in_use >> i & 1);
}

/* They are gathered once, so that each new file costs only as much as its own findings. */
static struct namesakes *namesakes_of(struct baseline *baseline, const struct path_group *group)
{
	uint64_t *position = map_insert(&baseline->namesakes_by_group, group->key);

	if (!*position) {
		vector_push(&baseline->namesakes, (struct namesakes){0});
		*position = baseline->namesakes.count;
		for (size_t i = group->members.count; i-- > 0;) {
			const struct known_file *known = &baseline->files.items[group->members.items[i]];

			/* What was mended in one file must not pay for a gap in its sibling. */
			if (!known->closest_checked)
				add_namesake(vector_last(&baseline->namesakes), known);
		}
	}
	return &baseline->namesakes.items[*position - 1];
}

/* `predecessor` is the one of the namesakes whose place the file takes, or NULL. */
static void judge_against(struct namesakes *namesakes, struct known_file *predecessor,
			  struct file_record *file)
{
	finding_pool_cover(&namesakes->findings, file,
			   predecessor ? predecessor->findings.functions : (struct known_functions){0});
	/* The gaps in a protection go with it when it is lost, and that mends nothing. */
	if (predecessor)
		predecessor->judged_again =
			checks_in_use(file) | (checks_with_status(file, CHECK_ABSENT) & ~predecessor->in_use);
	for (size_t i = 0; i < check_count; i++) {
		if (!(namesakes->in_use >> i & 1) ||
		    record_check_status(file, checks[i]->name) != CHECK_ABSENT)
			continue;
		if (namesakes->lacking[i]) {
			namesakes->lacking[i]--;
			continue;
		}

		AUTO_FREE char *message = memory_format(
			"the file used %s in the baseline, and no longer does", checks[i]->name);

		record_add_finding(file, &rule_lost_protection, message);
	}
}

static void succeed_file(struct baseline *baseline, size_t index, uint64_t closeness,
			 struct file_record *file)
{
	struct known_file *known = &baseline->files.items[index];
	struct namesakes only = {0};

	if (closeness < known->closest_checked)
		return;
	add_namesake(&only, known);
	judge_against(&only, known, file);
	finding_pool_deinit(&only.findings);
	known->closest_checked = closeness;
}

static void succeed_one_of(struct baseline *baseline, struct path_match match, struct file_record *file)
{
	struct namesakes *namesakes = namesakes_of(baseline, match.group);
	struct known_file *predecessor = NULL;

	while (!predecessor && namesakes->claimed < match.group->members.count) {
		struct known_file *known =
			&baseline->files.items[match.group->members.items[namesakes->claimed++]];

		if (!known->closest_checked) {
			known->closest_checked = match.closeness;
			predecessor = known;
		}
	}
	judge_against(namesakes, predecessor, file);
}

static void note_unchecked(struct baseline *baseline, struct path_match match, const struct file_record *file)
{
	struct known_file *known = &baseline->files.items[match.group->members.items[0]];

	if (record_has_finding(file, &rule_vanished)) {
		known->is_accounted_for = true;
	} else if (match.closeness > known->closest_unchecked) {
		known->closest_unchecked = match.closeness;
		known->unchecked_because = arena_string(&baseline->arena, file->message);
	}
}

void baseline_apply(struct baseline *baseline, struct file_record *file, bool alone)
{
	struct path_match match = path_matcher_find(&baseline->paths, file->path);
	size_t candidates = match.group ? match.group->members.count : 0;

	if (file->status != FILE_CHECKED) {
		if (candidates == 1)
			note_unchecked(baseline, match, file);
	} else if (candidates > 1) {
		succeed_one_of(baseline, match, file);
	} else if (candidates == 1) {
		succeed_file(baseline, match.group->members.items[0], match.closeness, file);
	} else if (alone && baseline->files.count == 1) {
		succeed_file(baseline, 0, UINT64_MAX, file);
	}
}

bool baseline_describe_vanished(const struct baseline *baseline, size_t index, struct file_record *file)
{
	const struct known_file *known = &baseline->files.items[index];

	if (known->is_accounted_for)
		return false;
	/* A look-alike elsewhere does not stand in for a file that is still there, but broken. */
	if (known->closest_checked && known->closest_checked >= known->closest_unchecked)
		return false;

	AUTO_FREE char *message =
		known->unchecked_because
			? memory_format("checked in the baseline, but not now: %s", known->unchecked_because)
			: memory_string("checked in the baseline, but now gone");

	file->path = known->path;
	record_set_unchecked(file, FILE_SKIPPED, message);
	record_add_finding(file, &rule_vanished, message);
	return true;
}

uint64_t baseline_count_mended(const struct baseline *baseline)
{
	uint64_t count = 0;

	vector_for_each (known, &baseline->files)
		vector_for_each (finding, &known->findings)
			count += !finding->matched && finding->check & known->judged_again;
	return count;
}

void baseline_deinit(struct baseline *baseline)
{
	vector_for_each (namesakes, &baseline->namesakes)
		finding_pool_deinit(&namesakes->findings);
	vector_deinit(&baseline->namesakes);
	map_deinit(&baseline->namesakes_by_group);
	map_deinit(&baseline->files_by_path);
	path_matcher_deinit(&baseline->paths);
	vector_deinit(&baseline->files);
	arena_deinit(&baseline->arena);
}

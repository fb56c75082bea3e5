#include "report/audit/saved_record.h"

#include "base/map.h"
#include "base/number.h"
#include "report/audit/rules.h"

/* Like a cursor, it keeps the first error and then gives harmless values, so that parsing runs straight. */
struct reader {
	struct file_record *file;
	struct error *error;
	bool failed;
};

static void reject(struct reader *reader, const char *key, const char *expected)
{
	if (!reader->failed)
		error_set(reader->error, "\"%s\" must be %s", key, expected);
	reader->failed = true;
}

static bool has(json_t *object, const char *key)
{
	json_t *value = json_object_get(object, key);

	return value && !json_is_null(value);
}

static const char *read_string(struct reader *reader, json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	if (!text)
		reject(reader, key, "a string");
	return text ? record_string(reader->file, text) : "";
}

static const char *read_optional_string(struct reader *reader, json_t *object, const char *key)
{
	return has(object, key) ? read_string(reader, object, key) : NULL;
}

static uint64_t read_count(struct reader *reader, json_t *object, const char *key)
{
	json_t *value = json_object_get(object, key);

	if (!json_is_integer(value) || json_integer_value(value) < 0)
		reject(reader, key, "a whole number");
	return (uint64_t)json_integer_value(value);
}

static uint64_t read_hex(struct reader *reader, json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));
	uint64_t value = 0;

	if (!text || !string_starts_with(text, "0x") || !number_parse(text, 16, &value))
		reject(reader, key, "a string such as \"0x1234\"");
	return value;
}

/* The position of the member's value in `names`. */
static unsigned read_choice(struct reader *reader, json_t *object, const char *key, const char *const *names)
{
	const char *text = json_string_value(json_object_get(object, key));

	for (unsigned i = 0; text && names[i]; i++)
		if (strcmp(text, names[i]) == 0)
			return i;
	reject(reader, key, "a word that audit reports use for it");
	return 0;
}

/* A missing array is an empty one. */
static json_t *read_array(struct reader *reader, json_t *object, const char *key)
{
	if (has(object, key) && !json_is_array(json_object_get(object, key)))
		reject(reader, key, "an array");
	return json_object_get(object, key);
}

static struct location read_location(struct reader *reader, json_t *object, const char *address_key,
				     const char *section_key)
{
	uint64_t address = read_hex(reader, object, address_key);

	return (struct location){read_optional_string(reader, object, section_key), address};
}

static struct place read_place(struct reader *reader, json_t *object)
{
	struct place place = {.location = read_location(reader, object, "address", "section")};

	if (has(object, "source")) {
		place.source_file = read_string(reader, json_object_get(object, "source"), "file");
		place.source_line = read_count(reader, json_object_get(object, "source"), "line");
	}
	return place;
}

static void read_witness(struct reader *reader, json_t *array, struct finding_record *finding)
{
	finding->witness_count = json_array_size(array);
	finding->witness = arena_new(&reader->file->arena, struct witness_step, finding->witness_count);
	for (size_t i = 0; i < finding->witness_count; i++) {
		finding->witness[i].place = read_place(reader, json_array_get(array, i));
		finding->witness[i].message = read_string(reader, json_array_get(array, i), "message");
	}
}

static struct listing read_listing(struct reader *reader, json_t *array)
{
	struct listing listing = {.count = json_array_size(array)};

	listing.lines = arena_new(&reader->file->arena, struct code_line, listing.count);
	for (size_t i = 0; i < listing.count; i++) {
		json_t *line = json_array_get(array, i);

		listing.lines[i].location = read_location(reader, line, "address", "section");
		listing.lines[i].size = read_count(reader, line, "size");
		listing.lines[i].text = read_string(reader, line, "text");
	}
	return listing;
}

static const struct traits *read_traits(struct reader *reader, json_t *object, const char *key)
{
	if (!has(object, key))
		return NULL;

	const char *text = json_string_value(json_object_get(object, key));
	struct traits *traits = arena_new(&reader->file->arena, struct traits, 1);

	if (!text || !traits_from_text(traits, text))
		reject(reader, key, "the digits that elfvet wrote");
	return traits;
}

static void read_finding(struct reader *reader, json_t *object)
{
	const char *const severities[] = {severity_name(SEVERITY_NOTE), severity_name(SEVERITY_WARNING),
					  severity_name(SEVERITY_ERROR), NULL};
	struct finding_record finding = {.whole_file = !has(object, "address")};

	finding.rule = read_string(reader, object, "rule");
	finding.severity = read_choice(reader, object, "severity", severities);
	finding.message = read_string(reader, object, "message");
	if (!finding.whole_file) {
		finding.place = read_place(reader, object);
		finding.function = read_optional_string(reader, object, "function");
		finding.function_location =
			read_location(reader, object, "function_address", "function_section");
		finding.function_shape = read_hex(reader, object, "function_shape");
		finding.function_traits = read_traits(reader, object, "function_traits");
	}
	if (reader->file->causes.count)
		finding.cause = read_count(reader, object, "cause");
	if (finding.cause && finding.cause >= reader->file->causes.count)
		reject(reader, "cause", "the id of one of the file's causes");
	read_witness(reader, read_array(reader, object, "witness"), &finding);
	finding.code = read_listing(reader, read_array(reader, object, "code"));
	if (has(object, "suppressed")) {
		finding.suppression_reason = read_string(reader, object, "suppressed");
		finding.suppression = read_choice(reader, object, "suppressed_by", suppression_names);
	}
	vector_push(&reader->file->findings, finding);
}

static void read_cause_ranges(struct reader *reader, json_t *array, struct cause *cause)
{
	cause->range_count = json_array_size(array);
	cause->ranges = arena_new(&reader->file->arena, struct cause_range, cause->range_count);
	for (size_t i = 0; i < cause->range_count; i++) {
		struct cause_range *range = &cause->ranges[i];

		range->start = read_location(reader, json_array_get(array, i), "start", "section");
		range->size = read_hex(reader, json_array_get(array, i), "end") - range->start.address;
	}
}

static void read_cause(struct reader *reader, json_t *object)
{
	struct cause cause = {.is_guess = json_is_true(json_object_get(object, "guessed"))};

	if (read_count(reader, object, "id") != reader->file->causes.count)
		reject(reader, "id", "the cause's position, counted from 0");
	cause.check = read_string(reader, object, "check");
	cause.summary = read_string(reader, object, "summary");
	cause.remedy = read_string(reader, object, "remedy");
	cause.evidence = read_optional_string(reader, object, "evidence");
	cause.language = read_optional_string(reader, object, "language");
	cause.toolchain = read_optional_string(reader, object, "toolchain");
	cause.source = read_optional_string(reader, object, "source");
	cause.functions = read_count(reader, object, "functions");
	cause.findings = read_count(reader, object, "findings");
	read_cause_ranges(reader, read_array(reader, object, "ranges"), &cause);
	vector_push(&reader->file->causes, cause);
}

static void read_unchecked(struct reader *reader, json_t *object)
{
	struct unchecked_record range = {.location = read_location(reader, object, "address", "section")};

	range.size = read_count(reader, object, "size");
	range.reason = read_string(reader, object, "reason");
	vector_push(&reader->file->unchecked, range);
}

static void read_each(struct reader *reader, json_t *object, const char *key,
		      void (*read_one)(struct reader *reader, json_t *element))
{
	json_t *array = read_array(reader, object, key);

	for (size_t i = 0; i < json_array_size(array) && !reader->failed; i++) {
		read_one(reader, json_array_get(array, i));
		if (reader->failed)
			error_prefix(reader->error, "item %zu of \"%s\"", i + 1, key);
	}
}

/* Release 0.1 wrote no causes. Without the file, all that can be done is to group its findings by rule. */
static void group_by_rule(struct file_record *file)
{
	CLEANUP(map_deinit) struct map positions = {0}; /* from a rule to 1 + the position of its cause */
	CLEANUP(map_deinit) struct map functions = {0};

	vector_for_each (finding, &file->findings) {
		uint64_t key = hash_string(finding->rule);
		uint64_t *position = map_insert(&positions, key);

		if (!*position) {
			int rule = rules_find(finding->rule);

			*position =
				1 + record_add_cause(file, finding->rule,
						     rule < 0 ? finding->message : rules_at(rule)->summary);
		}
		finding->cause = *position - 1;

		struct cause *cause = &file->causes.items[finding->cause];

		cause->findings++;
		cause->functions += !finding->whole_file &&
				    (*map_insert(&functions, finding_function_key(finding)))++ == 0;
	}
}

static void read_findings(struct reader *reader, json_t *object)
{
	read_each(reader, object, "causes", read_cause);
	read_each(reader, object, "findings", read_finding);
	if (!reader->file->causes.count)
		group_by_rule(reader->file);
}

static void read_coverage(struct reader *reader, json_t *object)
{
	struct coverage *coverage = &reader->file->coverage;

	coverage->code_bytes = read_count(reader, object, "code_bytes");
	coverage->checked_bytes = read_count(reader, object, "checked_bytes");
	coverage->functions = read_count(reader, object, "functions");
	coverage->incomplete_functions = read_count(reader, object, "incomplete_functions");
}

static void read_checks(struct reader *reader, json_t *object)
{
	if (!json_is_object(object))
		reject(reader, "checks", "an object");
	for (void *member = json_object_iter(object); member;
	     member = json_object_iter_next(object, member)) {
		struct check_record check = {
			.name = record_string(reader->file, json_object_iter_key(member))};

		check.status = read_choice(reader, object, check.name, check_status_names);
		vector_push(&reader->file->checks, check);
	}
}

bool record_from_json(struct file_record *file, json_t *object, struct error *error)
{
	struct reader reader = {.file = file, .error = error};

	file->path = read_string(&reader, object, "path");
	file->status = read_choice(&reader, object, "status", file_status_names);
	if (has(object, "ordinal"))
		file->ordinal = read_count(&reader, object, "ordinal");
	if (file->status != FILE_CHECKED) {
		file->message = read_string(&reader, object, "message");
		read_findings(&reader, object);
		return !reader.failed;
	}
	file->warning = read_optional_string(&reader, object, "warning");
	file->machine = read_string(&reader, object, "machine");
	file->build_id = read_optional_string(&reader, object, "build_id");
	file->has_no_code = json_is_false(json_object_get(object, "has_code"));
	read_coverage(&reader, json_object_get(object, "coverage"));
	if (has(object, "canaries")) {
		file->canaries.present = read_count(&reader, json_object_get(object, "canaries"), "present");
		file->canaries.lacking = read_count(&reader, json_object_get(object, "canaries"), "lacking");
	}
	read_checks(&reader, json_object_get(object, "checks"));
	read_each(&reader, object, "unchecked", read_unchecked);
	read_findings(&reader, object);
	return !reader.failed;
}

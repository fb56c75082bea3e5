#include "report/audit/saved.h"

#include "base/lines.h"
#include "base/number.h"
#include "report/audit/saved_record.h"

#include <ctype.h>

/* Jansson reads whole values only, so the outer object and its "files" array are walked here. */
struct scanner {
	struct saved_report *report;
	size_t offset;
	struct error *error;
	bool has_schema;
	bool has_files;
};

static bool blame_line(const struct scanner *scanner, size_t offset)
{
	struct span text = scanner->report->text;
	size_t line = 1;

	for (size_t i = 0; i < MIN(offset, text.size); i++)
		line += text.data[i] == '\n';
	return error_prefix(scanner->error, "line %zu", line);
}

static bool fail_here(const struct scanner *scanner, const char *message)
{
	error_set(scanner->error, "%s", message);
	return blame_line(scanner, scanner->offset);
}

/* Passes over white space, and returns whether anything is left. */
static bool skip_space(struct scanner *scanner)
{
	struct span text = scanner->report->text;

	while (scanner->offset < text.size && isspace(text.data[scanner->offset]))
		scanner->offset++;
	return scanner->offset < text.size;
}

static bool take(struct scanner *scanner, uint8_t punctuation)
{
	if (!skip_space(scanner) || scanner->report->text.data[scanner->offset] != punctuation)
		return false;
	scanner->offset++;
	return true;
}

static bool expect(struct scanner *scanner, uint8_t punctuation)
{
	if (take(scanner, punctuation))
		return true;
	if (!skip_space(scanner))
		return fail_here(scanner, "the report is truncated");
	error_set(scanner->error, "not valid JSON: '%c' expected", punctuation);
	return blame_line(scanner, scanner->offset);
}

/* NULL after an error. */
static json_t *take_value(struct scanner *scanner)
{
	struct span text = scanner->report->text;
	json_error_t outcome;
	json_t *value = json_loadb((const char *)text.data + scanner->offset, text.size - scanner->offset,
				   JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &outcome);

	memory_check();
	scanner->offset = MIN(scanner->offset + (unsigned)outcome.position, text.size);
	if (value)
		return value;
	if (json_error_code(&outcome) == json_error_premature_end_of_input)
		error_set(scanner->error, "the report is truncated");
	else
		error_set(scanner->error, "not valid JSON: %s", outcome.text);
	blame_line(scanner, scanner->offset - 1);
	return NULL;
}

static bool scan_file(struct scanner *scanner)
{
	CLEANUP(record_deinit) struct file_record file = {0};

	skip_space(scanner);

	size_t start = scanner->offset;
	json_auto_t *object = take_value(scanner);

	if (!object)
		return false;
	if (!record_from_json(&file, object, scanner->error)) {
		error_prefix(scanner->error, "in the entry that starts here");
		return blame_line(scanner, start);
	}

	struct span text = span_slice(scanner->report->text, start, scanner->offset - start);

	vector_push(&scanner->report->entries, (struct saved_entry){file.ordinal, text});
	return true;
}

/* Reads the elements of an array or an object, whose opening bracket has been taken. */
static bool scan_list(struct scanner *scanner, bool (*scan_element)(struct scanner *scanner), uint8_t closer)
{
	if (take(scanner, closer))
		return true;
	do {
		if (!scan_element(scanner))
			return false;
	} while (take(scanner, ','));
	return expect(scanner, closer);
}

static bool read_strings(struct saved_report *report, json_t *array, string_list *strings)
{
	for (size_t i = 0; i < json_array_size(array); i++) {
		const char *text = json_string_value(json_array_get(array, i));

		if (!text)
			return false;
		vector_push(strings, arena_string(&report->arena, text));
	}
	return true;
}

static bool read_shard(struct saved_report *report, json_t *object)
{
	json_int_t index;
	json_int_t count;
	const char *digest;
	json_t *directories;

	if (json_unpack(object, "{s:I,s:I,s:s,s:o}", "index", &index, "count", &count, "digest", &digest,
			"directories", &directories) != 0 ||
	    index < 1 || index > count || count > MOST_SHARDS ||
	    !number_parse(digest, 16, &report->shard.digest))
		return false;
	report->shard.index = (uint64_t)index;
	report->shard.count = (uint64_t)count;
	return read_strings(report, directories, &report->shard.directories) &&
	       read_strings(report, json_object_get(object, "settings"), &report->shard.settings);
}

static bool read_unused_waivers(struct saved_report *report, json_t *array)
{
	report->has_waivers = true;
	for (size_t i = 0; i < json_array_size(array); i++) {
		const char *path;
		json_int_t line;
		const char *text;
		int is_expired = false;

		if (json_unpack(json_array_get(array, i), "{s:s,s:I,s:s,s?b}", "path", &path, "line", &line,
				"text", &text, "expired", &is_expired) != 0)
			return false;
		vector_push(&report->unused_waivers,
			    (struct unused_waiver){arena_string(&report->arena, path), (uint64_t)line,
						   arena_string(&report->arena, text), is_expired});
	}
	return true;
}

static bool read_run(struct saved_report *report, json_t *object)
{
	return read_strings(report, json_object_get(object, "inputs"), &report->inputs) &&
	       read_strings(report, json_object_get(object, "options"), &report->options);
}

static bool read_baseline(struct saved_report *report, json_t *object)
{
	json_t *mended = json_object_get(object, "mended");

	report->has_baseline = true;
	report->mended = (uint64_t)json_integer_value(mended);
	return json_is_integer(mended) && json_integer_value(mended) >= 0;
}

static bool scan_member(struct scanner *scanner)
{
	json_auto_t *key = take_value(scanner);
	const char *name = json_string_value(key);

	if (!name)
		return key && fail_here(scanner, "not valid JSON: a name expected");
	if (!expect(scanner, ':'))
		return false;
	if (strcmp(name, "files") == 0) {
		scanner->has_files = true;
		return expect(scanner, '[') && scan_list(scanner, scan_file, ']');
	}

	json_auto_t *value = take_value(scanner);

	if (!value)
		return false;
	if (strcmp(name, "schema") == 0) {
		scanner->has_schema = true;
		if (json_integer_value(value) != JSON_SCHEMA_VERSION)
			return fail_here(scanner, "this release of elfvet does not know the report's schema");
	}
	if (strcmp(name, "strict") == 0)
		scanner->report->strictness = json_is_true(value) ? STRICT : NOT_STRICT;
	if (strcmp(name, "fail_on") == 0)
		scanner->report->passes_warnings =
			json_is_string(value) && strcmp(json_string_value(value), "error") == 0;
	if (strcmp(name, "shard") == 0 && !read_shard(scanner->report, value))
		return fail_here(scanner, "\"shard\" is not valid");
	if (strcmp(name, "run") == 0 && !read_run(scanner->report, value))
		return fail_here(scanner, "\"run\" is not valid");
	if (strcmp(name, "baseline") == 0 && !read_baseline(scanner->report, value))
		return fail_here(scanner, "\"baseline\" is not valid");
	if (strcmp(name, "unused_waivers") == 0 && !read_unused_waivers(scanner->report, value))
		return fail_here(scanner, "\"unused_waivers\" is not valid");
	return true;
}

bool saved_open(struct saved_report *report, struct span text, struct error *error)
{
	static const char wrong_kind[] = "not a report made by 'elfvet audit --format json'";
	struct scanner scanner = {.report = report, .error = error};
	struct lines lines;

	*report = (struct saved_report){0};
	if (!lines_init(&lines, text, error))
		return false;
	report->text = lines.rest;
	if (!skip_space(&scanner))
		return error_set(error, "the file is empty");
	if (!take(&scanner, '{'))
		return fail_here(&scanner, wrong_kind);
	if (!scan_list(&scanner, scan_member, '}'))
		return false;
	if (skip_space(&scanner))
		return fail_here(&scanner, "text follows the report; join reports with 'elfvet merge'");
	return (scanner.has_schema && scanner.has_files) || error_set(error, "%s", wrong_kind);
}

void saved_read(const struct saved_entry *entry, struct file_record *file)
{
	json_auto_t *object = json_loadb((const char *)entry->text.data, entry->text.size, 0, NULL);
	struct error error;

	memory_check();
	if (!record_from_json(file, object, &error))
		record_set_unchecked(file, FILE_ERROR, "the report changed while it was being read");
}

void saved_close(struct saved_report *report)
{
	vector_deinit(&report->entries);
	vector_deinit(&report->shard.directories);
	vector_deinit(&report->shard.settings);
	vector_deinit(&report->inputs);
	vector_deinit(&report->options);
	vector_deinit(&report->unused_waivers);
	arena_deinit(&report->arena);
}

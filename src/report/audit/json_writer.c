/* The format of docs/schemas/audit.schema.json. saved.c reads it back, so it must leave nothing out. */
#include "report/audit/json_writer.h"

#include "base/memory.h"
#include "report/json_line.h"

static json_t *json_count(uint64_t count)
{
	return json_integer((json_int_t)count);
}

static void add_place(struct json_line *line, const struct place *place)
{
	json_line_location(line, "address", place->location);
	if (!place->source_file)
		return;
	json_line_open(line, "source", '{');
	json_line_text(line, "file", place->source_file);
	json_line_count(line, "line", place->source_line);
	json_line_close(line, '}');
}

static void add_witness(struct json_line *line, const struct finding_record *finding)
{
	json_line_open(line, "witness", '[');
	for (size_t i = 0; i < finding->witness_count; i++) {
		json_line_open(line, NULL, '{');
		add_place(line, &finding->witness[i].place);
		json_line_text(line, "message", finding->witness[i].message);
		json_line_close(line, '}');
	}
	json_line_close(line, ']');
}

/* An instruction, or code that was not checked. */
static void add_range(struct json_line *line, struct location location, uint64_t size, const char *text_key,
		      const char *text)
{
	json_line_open(line, NULL, '{');
	json_line_location(line, "address", location);
	json_line_count(line, "size", size);
	json_line_text(line, text_key, text);
	json_line_close(line, '}');
}

static void add_listing(struct json_line *line, struct listing listing)
{
	json_line_open(line, "code", '[');
	for (const struct code_line *code = listing.lines; code < listing.lines + listing.count; code++)
		add_range(line, code->location, code->size, "text", code->text);
	json_line_close(line, ']');
}

static void add_function(struct json_line *line, const struct finding_record *finding)
{
	AUTO_FREE char *demangled = finding->function ? demangle_if_mangled(finding->function) : NULL;

	json_line_text(line, "function", finding->function);
	if (demangled && strcmp(demangled, finding->function) != 0)
		json_line_text(line, "function_demangled", demangled);
	json_line_address(line, "function_address", finding->function_location.address);
	if (finding->function_location.section)
		json_line_text(line, "function_section", finding->function_location.section);
	json_line_address(line, "function_shape", finding->function_shape);
	if (finding->function_traits) {
		uint8_t bytes[sizeof(struct traits)];

		json_line_hex(line, "function_traits", traits_to_bytes(finding->function_traits, bytes));
	}
}

/* Flattened, so that the keys are copied as constants. */
__attribute__((flatten)) static void add_finding(struct json_line *line, const struct finding_record *finding)
{
	json_line_open(line, NULL, '{');
	json_line_text(line, "rule", finding->rule);
	json_line_text(line, "severity", severity_name(finding->severity));
	if (finding->whole_file) {
		json_line_text(line, "address", NULL);
		json_line_text(line, "function", NULL);
		json_line_text(line, "function_address", NULL);
	} else {
		add_place(line, &finding->place);
		add_function(line, finding);
	}
	json_line_text(line, "message", finding->message);
	json_line_count(line, "cause", finding->cause);
	add_witness(line, finding);
	if (finding->code.count)
		add_listing(line, finding->code);
	if (finding->suppression) {
		json_line_text(line, "suppressed", finding->suppression_reason);
		json_line_text(line, "suppressed_by", suppression_names[finding->suppression]);
	}
	json_line_close(line, '}');
}

json_t *finding_to_json(const struct finding_record *finding)
{
	CLEANUP(json_line_deinit) struct json_line line = {0};

	add_finding(&line, finding);
	return json_line_parse(&line);
}

static void add_cause_ranges(struct json_line *line, const struct cause *cause)
{
	json_line_open(line, "ranges", '[');
	for (size_t i = 0; i < cause->range_count; i++) {
		const struct cause_range *range = &cause->ranges[i];

		json_line_open(line, NULL, '{');
		json_line_location(line, "start", range->start);
		json_line_address(line, "end", range->start.address + range->size);
		json_line_close(line, '}');
	}
	json_line_close(line, ']');
}

static void add_cause(struct json_line *line, const struct cause *cause, size_t id)
{
	json_line_open(line, NULL, '{');
	json_line_count(line, "id", id);
	json_line_text(line, "check", cause->check);
	json_line_text(line, "summary", cause->summary);
	json_line_text(line, "remedy", cause->remedy);
	json_line_text(line, "evidence", cause->evidence);
	json_line_text(line, "language", cause->language);
	json_line_text(line, "toolchain", cause->toolchain);
	json_line_text(line, "source", cause->source);
	json_line_boolean(line, "guessed", cause->is_guess);
	add_cause_ranges(line, cause);
	json_line_count(line, "functions", cause->functions);
	json_line_count(line, "findings", cause->findings);
	json_line_close(line, '}');
}

static void add_coverage(struct json_line *line, const struct coverage *coverage)
{
	json_line_open(line, NULL, '{');
	json_line_count(line, "code_bytes", coverage->code_bytes);
	json_line_count(line, "checked_bytes", coverage->checked_bytes);
	json_line_count(line, "functions", coverage->functions);
	json_line_count(line, "incomplete_functions", coverage->incomplete_functions);
	json_line_close(line, '}');
}

static void add_checks(struct json_line *line, const struct file_record *file)
{
	json_line_open(line, NULL, '{');
	vector_for_each (check, &file->checks)
		json_line_pair(line, check->name, check_status_names[check->status]);
	json_line_close(line, '}');
}

static void write_text(struct json_stream *json, struct json_line *line, const char *key, const char *text)
{
	json_line_text(line, NULL, text);
	json_line_write(line, json, key);
}

__attribute__((flatten)) static void write_unchecked(struct json_stream *json, struct json_line *line,
						     const struct file_record *file)
{
	json_stream_array(json, "unchecked");
	vector_for_each (range, &file->unchecked) {
		add_range(line, range->location, range->size, "reason", range->reason);
		json_line_write(line, json, NULL);
	}
	json_stream_close(json);
}

static void write_results(struct json_stream *json, struct json_line *line, const struct file_record *file)
{
	if (file->warning)
		write_text(json, line, "warning", file->warning);
	write_text(json, line, "machine", file->machine);
	write_text(json, line, "build_id", file->build_id);
	if (file->has_no_code)
		json_stream_value(json, "has_code", json_false());
	add_coverage(line, &file->coverage);
	json_line_write(line, json, "coverage");
	if (file->canaries.present || file->canaries.lacking)
		json_stream_value(json, "canaries",
				  json_pack("{s:o,s:o}", "present", json_count(file->canaries.present),
					    "lacking", json_count(file->canaries.lacking)));
	add_checks(line, file);
	json_line_write(line, json, "checks");
	write_unchecked(json, line, file);
}

void json_write_about_file(const struct report *report, const struct file_record *file)
{
	struct json_stream *json = report->state;
	CLEANUP(json_line_deinit) struct json_line line = {0};

	write_text(json, &line, "path", file->path);
	if (report->shard.count)
		json_stream_value(json, "ordinal", json_count(file->ordinal));
	write_text(json, &line, "status", file_status_names[file->status]);
	if (file->status == FILE_CHECKED)
		write_results(json, &line, file);
	else
		write_text(json, &line, "message", file->message);
	json_stream_array(json, "causes");
	for (size_t i = 0; i < file->causes.count; i++) {
		add_cause(&line, &file->causes.items[i], i);
		json_line_write(&line, json, NULL);
	}
	json_stream_close(json);
}

static void write_file(struct report *report, const struct file_record *file)
{
	struct json_stream *json = report->state;
	CLEANUP(json_line_deinit) struct json_line line = {0};

	json_stream_object(json, NULL);
	json_write_about_file(report, file);
	json_stream_array(json, "findings");
	vector_for_each (finding, &file->findings) {
		add_finding(&line, finding);
		json_line_write(&line, json, NULL);
	}
	json_stream_close(json);
	json_stream_close(json);
}

static json_t *strings_to_json(const string_list *strings)
{
	json_t *array = json_array();

	vector_for_each (text, strings)
		json_array_append_new(array, json_text(*text));
	return array;
}

static json_t *shard_to_json(const struct shard *shard)
{
	return json_pack("{s:o,s:o,s:o,s:o,s:o}", "index", json_count(shard->index), "count",
			 json_count(shard->count), "digest", json_address(shard->digest), "settings",
			 strings_to_json(&shard->settings), "directories",
			 strings_to_json(&shard->directories));
}

static void begin(struct report *report)
{
	struct json_stream *json = memory_zeroed(1, sizeof *json);

	report->state = json;
	json_stream_begin(json, report->stream);
	json_stream_value(json, "version", json_string(ELFVET_VERSION));
	if (report->strictness != STRICTNESS_UNKNOWN)
		json_stream_value(json, "strict", json_boolean(report->strictness == STRICT));
	if (report->passes_warnings)
		json_stream_value(json, "fail_on", json_string("error"));
	json_stream_array(json, "files");
}

static json_t *totals_to_json(const struct totals *totals)
{
	json_t *files = json_object();
	json_t *findings = json_object();
	CLEANUP(json_line_deinit) struct json_line coverage = {0};

	add_coverage(&coverage, &totals->coverage);
	for (size_t status = 0; status < ARRAY_LENGTH(totals->files); status++)
		json_object_set_new(files, file_status_names[status], json_count(totals->files[status]));
	for (size_t severity = ARRAY_LENGTH(totals->findings); severity-- > 0;)
		json_object_set_new(findings, severity_name((enum severity)severity),
				    json_count(totals->findings[severity]));
	json_object_set_new(findings, "suppressed", json_count(totals->suppressed));
	return json_pack("{s:o,s:o,s:o}", "files", files, "findings", findings, "coverage",
			 json_line_parse(&coverage));
}

static json_t *unused_waiver_to_json(const struct unused_waiver *waiver)
{
	return json_pack("{s:o,s:o,s:o,s:o*}", "path", json_text(waiver->path), "line",
			 json_count(waiver->line), "text", json_text(waiver->text), "expired",
			 waiver->is_expired ? json_true() : NULL);
}

static void end(struct report *report)
{
	AUTO_FREE struct json_stream *json = report->state;

	json_stream_close(json);
	if (report->shard.count)
		json_stream_value(json, "shard", shard_to_json(&report->shard));
	if (report->run.inputs.count || report->run.options.count)
		json_stream_value(json, "run",
				  json_pack("{s:o,s:o}", "inputs", strings_to_json(&report->run.inputs),
					    "options", strings_to_json(&report->run.options)));
	if (report->has_baseline)
		json_stream_value(json, "baseline",
				  json_pack("{s:o,s:o,s:o}", "new", json_count(totals_open(&report->totals)),
					    "known", json_count(report->totals.known), "mended",
					    json_count(report->mended)));
	if (report->has_waivers) {
		json_stream_array(json, "unused_waivers");
		vector_for_each (waiver, &report->unused_waivers)
			json_stream_value(json, NULL, unused_waiver_to_json(waiver));
		json_stream_close(json);
	}
	json_stream_value(json, "totals", totals_to_json(&report->totals));
	json_stream_end(json);
}

const struct report_writer json_writer = {begin, write_file, end};

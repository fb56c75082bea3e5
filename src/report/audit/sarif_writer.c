/* SARIF 2.1.0: one run, with a result for each finding and a notification for each unreadable file. */
#include "report/audit/writer.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/path.h"
#include "report/audit/identity.h"
#include "report/audit/path.h"
#include "report/audit/rules.h"

#include <ctype.h>
#include <inttypes.h>

#define SARIF_SCHEMA                                                                                         \
	"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

struct sarif {
	struct json_stream json;
	json_t *notifications;
};

/* In SARIF's messages braces start placeholders and brackets start links, so both need escapes. */
static json_t *make_message(const char *text)
{
	AUTO_FREE char *escaped = memory_resize(NULL, strlen(text) + 1, 2);
	char *end = escaped;

	for (; *text; text++) {
		if (*text == '{' || *text == '}')
			*end++ = *text;
		else if (*text == '[' || *text == ']')
			*end++ = '\\';
		*end++ = *text;
	}
	*end = '\0';
	return json_pack("{s:o}", "text", json_text(escaped));
}

/* Services resolve relative references against the checkout, which is taken to be the current directory. */
static const char *relative_to_checkout(const char *path)
{
	AUTO_FREE char *checkout = path[0] == '/' ? path_resolve(".") : memory_string(".");

	if (!checkout || strcmp(checkout, "/") == 0 || !path_is_within(path, checkout) ||
	    !path[strlen(checkout)])
		return path;
	path += strlen(checkout);
	return path + strspn(path, "/");
}

static json_t *make_artifact_location(const char *full_path)
{
	const char *path = relative_to_checkout(full_path);
	AUTO_FREE char *uri = memory_resize(NULL, strlen(path) + sizeof "file://", strlen("%NN"));
	char *end = stpcpy(uri, path[0] == '/' ? "file://" : "");

	for (const unsigned char *byte = (const unsigned char *)path; *byte; byte++)
		end += sprintf(end, isalnum(*byte) || strchr("/-._~!+", *byte) ? "%c" : "%%%02X", *byte);
	return json_pack("{s:s}", "uri", uri);
}

/* Services want a line even for a binary. The address tells the true place. */
static json_t *make_physical_location(const char *path, uint64_t line)
{
	return json_pack("{s:o,s:{s:I}}", "artifactLocation", make_artifact_location(path), "region",
			 "startLine", (json_int_t)MAX(line, 1));
}

static json_t *make_address(struct location location)
{
	/* A kernel's addresses do not fit the signed integers of JSON parsers. */
	if (location.address > INT64_MAX)
		return json_pack("{s:o}", "name", json_address(location.address));
	if (location.section)
		return json_pack("{s:I,s:o}", "offsetFromParent", (json_int_t)location.address, "name",
				 json_text(location.section));
	return json_pack("{s:I}", "absoluteAddress", (json_int_t)location.address);
}

/* The source line if it is known, and else the binary. */
static json_t *make_location(const struct file_record *file, const struct place *place)
{
	json_t *physical = make_physical_location(place->source_file ? place->source_file : file->path,
						  place->source_line);

	json_object_set_new(physical, "address", make_address(place->location));
	return json_pack("{s:o}", "physicalLocation", physical);
}

static json_t *make_file_location(const char *path)
{
	return json_pack("{s:o}", "physicalLocation", make_physical_location(path, 1));
}

static json_t *make_primary_location(const struct file_record *file, const struct finding_record *finding)
{
	if (finding->whole_file)
		return make_file_location(file->path);

	json_t *location = make_location(file, &finding->place);

	if (finding->function) {
		AUTO_FREE char *name = demangle(finding->function);

		json_object_set_new(location, "logicalLocations",
				    json_pack("[{s:o,s:o,s:s}]", "fullyQualifiedName", json_text(name),
					      "decoratedName", json_text(finding->function), "kind",
					      "function"));
	}
	return location;
}

static json_t *make_witness(const struct file_record *file, const struct finding_record *finding)
{
	json_t *locations = json_array();

	for (size_t i = 0; i < finding->witness_count; i++) {
		json_t *location = make_location(file, &finding->witness[i].place);

		json_object_set_new(location, "id", json_integer((json_int_t)i + 1));
		json_object_set_new(location, "message", make_message(finding->witness[i].message));
		json_array_append_new(locations, location);
	}
	return locations;
}

/* Services show no addresses, so the message has to say where the finding is. */
static json_t *make_result_message(const struct file_record *file, const struct finding_record *finding)
{
	if (finding->whole_file)
		return make_message(finding->message);

	const struct location *location = &finding->place.location;
	AUTO_FREE char *function = finding->function ? demangle(finding->function)
						     : memory_format("the function at 0x%" PRIx64,
								     finding->function_location.address);
	AUTO_FREE char *text = memory_format("%s, in %s (%s:%s%s0x%" PRIx64 ")", finding->message, function,
					     file->path, location->section ? location->section : "",
					     location->section ? "+" : "", location->address);

	return make_message(text);
}

/* Survives a relink and a new version. `seen` counts the findings of the file that are otherwise alike. */
static json_t *make_fingerprints(uint64_t file_identity, const struct finding_record *finding,
				 struct map *seen)
{
	uint64_t function =
		finding->function ? identity_of_function(finding->function) : finding->function_shape;
	uint64_t hash =
		identity_combine(identity_combine(file_identity, identity_of_text(finding->rule)), function);
	AUTO_FREE char *text = memory_format("%016" PRIx64 ":%" PRIu64, hash, ++*map_insert(seen, hash));

	/* The first is the only one that GitHub reads. */
	return json_pack("{s:s,s:s}", "primaryLocationLineHash", text, "elfvetFinding/v1", text);
}

static json_t *make_suppressions(const struct finding_record *finding)
{
	if (!finding->suppression)
		return json_array();
	return json_pack("[{s:s,s:s,s:o}]", "kind", "external", "status", "accepted", "justification",
			 json_text(finding->suppression_reason));
}

static json_t *make_result(const struct file_record *file, const struct finding_record *finding)
{
	json_t *result =
		json_pack("{s:o,s:s,s:o,s:o,s:[o],s:o}", "ruleId", json_text(finding->rule), "level",
			  severity_name(finding->severity), "message", make_result_message(file, finding),
			  "analysisTarget", make_artifact_location(file->path), "locations",
			  make_primary_location(file, finding), "suppressions", make_suppressions(finding));
	int rule_index = rules_find(finding->rule);

	if (rule_index >= 0)
		json_object_set_new(result, "ruleIndex", json_integer(rule_index));
	if (finding->witness_count)
		json_object_set_new(result, "relatedLocations", make_witness(file, finding));
	return result;
}

static void notify(struct sarif *sarif, const char *level, const char *text, json_t *location)
{
	json_array_append_new(sarif->notifications, json_pack("{s:s,s:o,s:[o]}", "level", level, "message",
							      make_message(text), "locations", location));
}

static void write_file(struct report *report, const struct file_record *file)
{
	struct sarif *sarif = report->state;
	CLEANUP(map_deinit) struct map seen = {0};
	uint64_t identity = identity_of_path(file->path);

	if (file->status == FILE_ERROR)
		notify(sarif, "error", file->message, make_file_location(file->path));
	vector_for_each (finding, &file->findings) {
		json_t *result = make_result(file, finding);

		json_object_set_new(result, "partialFingerprints",
				    make_fingerprints(identity, finding, &seen));
		json_stream_value(&sarif->json, NULL, result);
	}
}

static json_t *make_help(const struct rule *rule)
{
	AUTO_FREE char *examples =
		rule->bad && rule->good ? memory_format("Bad:\n\n```\n%s\n```\n\nGood:\n\n```\n%s\n```\n\n",
							rule->bad, rule->good)
					: memory_string("");
	AUTO_FREE char *markdown = memory_format("%s\n\n%s%s", rule->meaning, examples, rule->remedy);
	json_t *help = make_message(rule->remedy);

	json_object_set_new(help, "markdown", json_text(markdown));
	return help;
}

static json_t *make_rule(const struct rule *rule)
{
	return json_pack("{s:s,s:o,s:o,s:o,s:{s:s}}", "id", rule->id, "shortDescription",
			 make_message(rule->summary), "fullDescription", make_message(rule->meaning), "help",
			 make_help(rule), "defaultConfiguration", "level", severity_name(rule->severity));
}

static void write_tool(struct json_stream *json)
{
	json_stream_object(json, "tool");
	json_stream_object(json, "driver");
	json_stream_value(json, "name", json_string("elfvet"));
	json_stream_value(json, "semanticVersion", json_string(ELFVET_VERSION));
	json_stream_array(json, "rules");
	for (size_t i = 0; rules_at(i); i++)
		json_stream_value(json, NULL, make_rule(rules_at(i)));
	json_stream_close(json);
	json_stream_close(json);
	json_stream_close(json);
}

static void begin(struct report *report)
{
	struct sarif *sarif = memory_zeroed(1, sizeof *sarif);
	struct json_stream *json = &sarif->json;

	report->state = sarif;
	sarif->notifications = json_array();
	json_stream_init(json, report->stream);
	json_stream_value(json, "version", json_string("2.1.0"));
	json_stream_value(json, "$schema", json_string(SARIF_SCHEMA));
	json_stream_array(json, "runs");
	json_stream_object(json, NULL);
	write_tool(json);
	json_stream_array(json, "results");
}

static void end(struct report *report)
{
	AUTO_FREE struct sarif *sarif = report->state;

	vector_for_each (waiver, &report->unused_waivers)
		notify(sarif, "warning", "unused waiver",
		       json_pack("{s:o}", "physicalLocation",
				 make_physical_location(waiver->path, waiver->line)));
	json_stream_close(&sarif->json);
	json_stream_value(&sarif->json, "invocations",
			  json_pack("[{s:b,s:o}]", "executionSuccessful",
				    report->totals.files[FILE_ERROR] == 0, "toolExecutionNotifications",
				    sarif->notifications));
	json_stream_end(&sarif->json);
}

const struct report_writer sarif_writer = {begin, write_file, end};

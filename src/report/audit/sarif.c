#include "report/audit/sarif.h"

#include "base/memory.h"
#include "base/path.h"
#include "report/audit/identity.h"
#include "report/audit/path.h"
#include "report/audit/rules.h"

#include <ctype.h>
#include <inttypes.h>

#define SARIF_SCHEMA                                                                                         \
	"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

/* In SARIF's messages braces start placeholders and brackets start links, so both need escapes. */
json_t *sarif_message(const char *text)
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

/* An offset must name its parent, among the run's addresses. */
static json_t *make_section_index(struct sarif *sarif, const char *section)
{
	json_t *name = json_text(section);
	json_t *position = json_object_get(sarif->section_positions, json_string_value(name));

	if (!position) {
		position = json_integer((json_int_t)json_array_size(sarif->sections));
		json_object_set_new(sarif->section_positions, json_string_value(name), position);
		json_array_append_new(sarif->sections,
				      json_pack("{s:O,s:s}", "name", name, "kind", "section"));
	}
	json_decref(name);
	return json_incref(position);
}

static json_t *make_address(struct sarif *sarif, struct location location)
{
	/* A kernel's addresses do not fit the signed integers of JSON parsers. */
	if (location.address > INT64_MAX)
		return json_pack("{s:o}", "name", json_address(location.address));
	if (location.section)
		return json_pack("{s:I,s:o,s:o}", "offsetFromParent", (json_int_t)location.address,
				 "parentIndex", make_section_index(sarif, location.section), "name",
				 json_text(location.section));
	return json_pack("{s:I}", "absoluteAddress", (json_int_t)location.address);
}

/* The source line if it is known, and else the binary. */
static json_t *make_location(struct sarif *sarif, const struct file_record *file, const struct place *place)
{
	json_t *physical = make_physical_location(place->source_file ? place->source_file : file->path,
						  place->source_line);

	if (sarif->sections)
		json_object_set_new(physical, "address", make_address(sarif, place->location));
	return json_pack("{s:o}", "physicalLocation", physical);
}

static json_t *make_primary_location(struct sarif *sarif, const struct file_record *file,
				     const struct finding_record *finding)
{
	if (finding->whole_file)
		return json_pack("{s:o}", "physicalLocation", make_physical_location(file->path, 1));

	json_t *location = make_location(sarif, file, &finding->place);

	if (finding->function) {
		AUTO_FREE char *name = demangle(finding->function);

		json_object_set_new(location, "logicalLocations",
				    json_pack("[{s:o,s:o,s:s}]", "fullyQualifiedName", json_text(name),
					      "decoratedName", json_text(finding->function), "kind",
					      "function"));
	}
	return location;
}

static json_t *make_witness(struct sarif *sarif, const struct file_record *file,
			    const struct finding_record *finding)
{
	json_t *locations = json_array();

	for (size_t i = 0; i < finding->witness_count; i++) {
		json_t *location = make_location(sarif, file, &finding->witness[i].place);

		json_object_set_new(location, "id", json_integer((json_int_t)i + 1));
		json_object_set_new(location, "message", sarif_message(finding->witness[i].message));
		json_array_append_new(locations, location);
	}
	return locations;
}

/* Services show no addresses, so the message has to say where the finding is. Free it. */
static char *describe_finding(const struct file_record *file, const struct finding_record *finding)
{
	if (finding->whole_file)
		return memory_string(finding->message);

	const struct location *location = &finding->place.location;
	AUTO_FREE char *function = finding->function ? demangle(finding->function)
						     : memory_format("the function at 0x%" PRIx64,
								     finding->function_location.address);

	return memory_format("%s, in %s (%s:%s%s0x%" PRIx64 ")", finding->message, function, file->path,
			     location->section ? location->section : "", location->section ? "+" : "",
			     location->address);
}

uint64_t sarif_identity(uint64_t file_identity, const struct finding_record *finding)
{
	uint64_t function =
		finding->function ? identity_of_function(finding->function) : finding->function_shape;

	return identity_combine(identity_combine(file_identity, identity_of_text(finding->rule)), function);
}

void sarif_set_fingerprints(json_t *result, uint64_t identity, struct map *seen)
{
	AUTO_FREE char *text =
		memory_format("%016" PRIx64 ":%" PRIu64, identity, ++*map_insert(seen, identity));

	/* The first is the only one that GitHub reads. */
	json_object_set_new(
		result, "partialFingerprints",
		json_pack("{s:s,s:s}", "primaryLocationLineHash", text, "elfvetFinding/v1", text));
}

json_t *sarif_result(struct sarif *sarif, const struct file_record *file,
		     const struct finding_record *finding, const char *advice)
{
	AUTO_FREE char *description = describe_finding(file, finding);
	AUTO_FREE char *text = memory_format("%s%s%s", description, advice ? ". " : "", advice ? advice : "");
	json_t *result = json_pack("{s:o,s:s,s:o,s:o,s:[o]}", "ruleId", json_text(finding->rule), "level",
				   severity_name(finding->severity), "message", sarif_message(text),
				   "analysisTarget", make_artifact_location(file->path), "locations",
				   make_primary_location(sarif, file, finding));
	int rule_index = rules_find(finding->rule);

	if (rule_index >= 0)
		json_object_set_new(result, "ruleIndex", json_integer(rule_index));
	if (finding->witness_count)
		json_object_set_new(result, "relatedLocations", make_witness(sarif, file, finding));
	return result;
}

static json_t *make_notification(const char *level, const char *text)
{
	return json_pack("{s:s,s:o}", "level", level, "message", sarif_message(text));
}

static void notify(struct sarif *sarif, const char *level, const char *text, const char *path, uint64_t line)
{
	if (sarif->most_notifications && json_array_size(sarif->notifications) == sarif->most_notifications) {
		sarif->notifications_left_out++;
		return;
	}

	json_t *notification = make_notification(level, text);

	json_object_set_new(notification, "locations",
			    json_pack("[{s:o}]", "physicalLocation", make_physical_location(path, line)));
	json_array_append_new(sarif->notifications, notification);
}

void sarif_note_file(struct sarif *sarif, const struct file_record *file)
{
	if (file->status == FILE_ERROR)
		notify(sarif, "error", file->message, file->path, 1);
}

static json_t *make_help(const struct rule *rule)
{
	AUTO_FREE char *examples =
		rule->bad && rule->good ? memory_format("Bad:\n\n```\n%s\n```\n\nGood:\n\n```\n%s\n```\n\n",
							rule->bad, rule->good)
					: memory_string("");
	AUTO_FREE char *markdown = memory_format("%s\n\n%s%s", rule->meaning, examples, rule->remedy);
	json_t *help = sarif_message(rule->remedy);

	json_object_set_new(help, "markdown", json_text(markdown));
	return help;
}

static json_t *make_rule(const struct rule *rule)
{
	return json_pack("{s:s,s:o,s:o,s:o,s:{s:s}}", "id", rule->id, "shortDescription",
			 sarif_message(rule->summary), "fullDescription", sarif_message(rule->meaning),
			 "help", make_help(rule), "defaultConfiguration", "level",
			 severity_name(rule->severity));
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

void sarif_begin(struct sarif *sarif, FILE *stream, bool has_addresses)
{
	struct json_stream *json = &sarif->json;

	sarif->sections = has_addresses ? json_array() : NULL;
	sarif->section_positions = json_object();
	sarif->notifications = json_array();
	json_stream_init(json, stream);
	json_stream_value(json, "version", json_string("2.1.0"));
	json_stream_value(json, "$schema", json_string(SARIF_SCHEMA));
	json_stream_array(json, "runs");
	json_stream_object(json, NULL);
	write_tool(json);
	json_stream_array(json, "results");
}

void sarif_end(struct sarif *sarif, const struct report *report, const char *warning)
{
	vector_for_each (waiver, &report->unused_waivers)
		notify(sarif, "warning", "unused waiver", waiver->path, waiver->line);
	if (sarif->notifications_left_out) {
		AUTO_FREE char *text =
			memory_format("%zu more notifications are left out", sarif->notifications_left_out);

		json_array_append_new(sarif->notifications, make_notification("warning", text));
	}
	if (warning)
		json_array_append_new(sarif->notifications, make_notification("warning", warning));
	json_stream_close(&sarif->json);
	if (json_array_size(sarif->sections))
		json_stream_value(&sarif->json, "addresses", json_incref(sarif->sections));
	json_stream_value(&sarif->json, "invocations",
			  json_pack("[{s:b,s:o}]", "executionSuccessful",
				    report->totals.files[FILE_ERROR] == 0, "toolExecutionNotifications",
				    sarif->notifications));
	json_stream_end(&sarif->json);
	json_decref(sarif->sections);
	json_decref(sarif->section_positions);
}

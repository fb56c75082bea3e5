#include "report/audit/html_rows.h"

#include "base/buffer.h"
#include "report/audit/json_writer.h"

#include <inttypes.h>

struct packer {
	json_t *kinds;
	json_t *kind_positions; /* by a kind's text */
	struct buffer rows;
	uint64_t last_address;
	uint64_t last_function;
};

static void drop_members(json_t *object, const char *const *keys)
{
	for (; *keys; keys++)
		json_object_del(object, *keys);
}

/* Leaves of each step its section and source line, and no witness at all if those are unknown. */
static json_t *take_witness_messages(json_t *finding)
{
	json_t *witness = json_object_get(finding, "witness");
	json_t *messages = json_array();
	size_t left = 0;

	for (size_t i = 0; i < json_array_size(witness); i++) {
		json_t *step = json_array_get(witness, i);

		json_array_append(messages, json_object_get(step, "message"));
		drop_members(step, (const char *const[]){"message", "address", NULL});
		left += json_object_size(step);
	}
	if (!left)
		json_object_del(finding, "witness");
	return messages;
}

static json_t *take_kind(json_t *finding)
{
	static const char *const keys[] = {"rule",       "severity",      "message", "cause",
					   "suppressed", "suppressed_by", NULL};
	json_t *kind = json_pack("{s:o}", "witness", take_witness_messages(finding));

	for (const char *const *key = keys; *key; key++)
		if (json_object_get(finding, *key))
			json_object_set(kind, *key, json_object_get(finding, *key));
	if (json_is_null(json_object_get(finding, "address")))
		json_object_set_new(kind, "whole_file", json_true());
	drop_members(finding, keys);
	return kind;
}

static json_int_t position_of_kind(struct packer *packer, json_t *kind)
{
	AUTO_FREE char *text = json_dumps(kind, JSON_COMPACT);

	if (!text)
		memory_exhausted();
	if (!json_object_get(packer->kind_positions, text)) {
		json_object_set_new(packer->kind_positions, text,
				    json_integer((json_int_t)json_array_size(packer->kinds)));
		json_array_append(packer->kinds, kind);
	}
	return json_integer_value(json_object_get(packer->kind_positions, text));
}

static void add_number(struct packer *packer, const char *separator, int64_t number)
{
	char text[sizeof ",-9223372036854775808"];

	buffer_append(&packer->rows, text,
		      (size_t)snprintf(text, sizeof text, "%s%" PRId64, separator, number));
}

static void add_step(struct packer *packer, uint64_t address)
{
	add_number(packer, ",", (int64_t)(address - packer->last_address));
	packer->last_address = address;
}

static void add_places(struct packer *packer, const struct finding_record *finding)
{
	uint64_t address = finding->place.location.address;
	uint64_t function = finding->function_location.address;

	add_step(packer, address);
	if (function == packer->last_function)
		buffer_append(&packer->rows, ",", 1);
	else
		add_number(packer, ",", (int64_t)(address - function));
	packer->last_function = function;
	for (size_t i = 0; i < finding->witness_count; i++)
		add_number(packer, ",", (int64_t)(address - finding->witness[i].place.location.address));
}

static struct packer begin_list(struct json_stream *json, const char *key)
{
	json_stream_object(json, key);
	return (struct packer){.kinds = json_array(), .kind_positions = json_object()};
}

static void end_list(struct json_stream *json, struct packer *packer)
{
	json_stream_value(json, "kinds", packer->kinds);
	json_stream_value(json, "rows", json_text_span(buffer_span(&packer->rows)));
	json_stream_close(json);
	json_decref(packer->kind_positions);
	buffer_deinit(&packer->rows);
}

void html_write_findings(struct json_stream *json, const struct file_record *file)
{
	/* Those that the row has, and those that only a baseline needs. */
	static const char *const needless[] = {"address", "function_address", "function_shape",
					       "function_traits", NULL};
	struct packer packer = begin_list(json, "packed_findings");

	json_stream_array(json, "details");
	for (size_t i = 0; i < file->findings.count; i++) {
		const struct finding_record *finding = &file->findings.items[i];
		json_auto_t *rest = finding_to_json(finding);
		json_auto_t *kind = take_kind(rest);

		add_number(&packer, "", position_of_kind(&packer, kind));
		if (!finding->whole_file)
			add_places(&packer, finding);
		buffer_append(&packer.rows, ";", 1);
		drop_members(rest, needless);
		if (!finding->function)
			json_object_del(rest, "function");
		if (json_object_size(rest))
			json_stream_value(json, NULL, json_pack("[I,O]", (json_int_t)i, rest));
	}
	json_stream_close(json);
	end_list(json, &packer);
}

void html_write_unchecked(struct json_stream *json, const struct file_record *file)
{
	struct packer packer = begin_list(json, "packed_unchecked");

	vector_for_each (range, &file->unchecked) {
		json_auto_t *kind = json_pack("{s:o,s:o}", "section", json_text(range->location.section),
					      "reason", json_text(range->reason));

		add_number(&packer, "", position_of_kind(&packer, kind));
		add_step(&packer, range->location.address);
		add_number(&packer, ",", (int64_t)range->size);
		buffer_append(&packer.rows, ";", 1);
	}
	end_list(json, &packer);
}

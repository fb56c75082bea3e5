#include "notes/yaml.h"

#include "base/memory.h"
#include "notes/fields.h"

#include <yaml.h>

struct document {
	yaml_parser_t parser;
	yaml_event_t event; /* the latest */
	size_t events;
};

static bool advance(struct document *document)
{
	yaml_event_delete(&document->event);
	return ++document->events <= FIELDS_MOST_VALUES &&
	       yaml_parser_parse(&document->parser, &document->event);
}

static json_t *scalar_text(const yaml_event_t *event)
{
	return field_text((struct span){event->data.scalar.value, event->data.scalar.length});
}

static json_t *scalar_value(const yaml_event_t *event)
{
	/* Plain integers and booleans are spelled as in JSON. */
	json_t *typed = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE
				? json_loads((const char *)event->data.scalar.value, JSON_DECODE_ANY, NULL)
				: NULL;

	if (json_is_integer(typed) || json_is_boolean(typed))
		return typed;
	json_decref(typed);
	return scalar_text(event);
}

static json_t *read_value(struct document *document, unsigned depth);

static json_t *read_sequence(struct document *document, unsigned depth)
{
	json_t *array = json_array();

	while (advance(document)) {
		if (document->event.type == YAML_SEQUENCE_END_EVENT)
			return array;
		if (json_array_append_new(array, read_value(document, depth)) != 0)
			break;
	}
	json_decref(array);
	return NULL;
}

static bool read_member(struct document *document, json_t *map, unsigned depth)
{
	if (document->event.type != YAML_SCALAR_EVENT)
		return false;

	json_t *key = scalar_text(&document->event);
	bool added = advance(document) &&
		     json_object_set_new(map, json_string_value(key), read_value(document, depth)) == 0;

	json_decref(key);
	return added;
}

static json_t *read_mapping(struct document *document, unsigned depth)
{
	json_t *map = json_object();

	while (advance(document)) {
		if (document->event.type == YAML_MAPPING_END_EVENT)
			return map;
		if (!read_member(document, map, depth))
			break;
	}
	json_decref(map);
	return NULL;
}

/* The value that starts with the latest event. */
static json_t *read_value(struct document *document, unsigned depth)
{
	if (depth > FIELDS_DEEPEST)
		return NULL;
	switch (document->event.type) {
	case YAML_STREAM_START_EVENT:
	case YAML_DOCUMENT_START_EVENT:
		return advance(document) ? read_value(document, depth) : NULL;
	case YAML_SCALAR_EVENT:
		return scalar_value(&document->event);
	case YAML_SEQUENCE_START_EVENT:
		return read_sequence(document, depth + 1);
	case YAML_MAPPING_START_EVENT:
		return read_mapping(document, depth + 1);
	default:
		return NULL;
	}
}

static void release_parser(void *resource)
{
	struct document *document = resource;

	yaml_event_delete(&document->event);
	yaml_parser_delete(&document->parser);
}

json_t *yaml_to_fields(struct span text)
{
	if (text.size == 0)
		return NULL;

	AUTO_FREE struct document *document = memory_zeroed(1, sizeof *document);

	if (!yaml_parser_initialize(&document->parser))
		memory_exhausted();

	struct hold *hold = memory_hold(document, release_parser);

	yaml_parser_set_input_string(&document->parser, text.data, text.size);

	json_t *value = advance(document) ? read_value(document, 0) : NULL;

	if (document->parser.error == YAML_MEMORY_ERROR)
		memory_exhausted();
	memory_free(hold);
	return value;
}

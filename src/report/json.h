/*
 * Writes one JSON document a record at a time, so that memory does not grow with its length. The
 * stream makes the outer objects and arrays; Jansson makes the records.
 */
#pragma once

#include "base/util.h"
#include "elf/image.h"

#include <jansson.h>
#include <stdio.h>

enum {
	JSON_SCHEMA_VERSION = 1
};

struct json_stream {
	FILE *file;
	unsigned depth;
	char closers[16]; /* the bracket that ends each open level */
	bool has_members; /* at the innermost level */
};

/* Opens the document's object. json_stream_begin() also gives it the "schema" member. */
void json_stream_init(struct json_stream *stream, FILE *file);
void json_stream_begin(struct json_stream *stream, FILE *file);

/* `key` is a plain ASCII name inside an object, and NULL inside an array. */
void json_stream_object(struct json_stream *stream, const char *key);
void json_stream_array(struct json_stream *stream, const char *key);
/* Writes `value` on a line of its own, and releases it. */
void json_stream_value(struct json_stream *stream, const char *key, json_t *value);
/* The same for a value that is JSON text already. */
void json_stream_spelled(struct json_stream *stream, const char *key, struct span text);
/* Closes the innermost object or array. */
void json_stream_close(struct json_stream *stream);
/* Closes all that is open. */
void json_stream_end(struct json_stream *stream);

/* Releases the value, and gives its text. Free that. */
char *json_spell(json_t *value);
/* A string from untrusted bytes (see text_to_utf8); null for NULL. */
json_t *json_text(const char *text);
json_t *json_text_span(struct span text);
/* "0x1234" */
json_t *json_address(uint64_t address);
/* Sets `key` to the address, and "section" beside it if the location has one. */
void json_set_location(json_t *object, const char *key, struct location location);

/*
 * One JSON value, made straight as text. It is for the few kinds of record that a report has by the million,
 * where Jansson's values would cost twenty times as much. The text is what json_stream_value() would write.
 */
#pragma once

#include "base/vector.h"
#include "report/json.h"

/* A zeroed line is empty and ready. */
struct json_line {
	VECTOR(char) text;
	bool needs_comma;
};

/* `key` is a name that needs no escape inside an object, and NULL elsewhere. */
void json_line_open(struct json_line *line, const char *key, char bracket);
void json_line_close(struct json_line *line, char bracket);
/* These are as json_text(), json_address() and json_set_location(). */
void json_line_text(struct json_line *line, const char *key, const char *text);
void json_line_address(struct json_line *line, const char *key, uint64_t address);
void json_line_location(struct json_line *line, const char *key, struct location location);
/* A member whose name may need escapes too. */
void json_line_pair(struct json_line *line, const char *name, const char *text);
void json_line_hex(struct json_line *line, const char *key, struct span bytes);
void json_line_count(struct json_line *line, const char *key, uint64_t count);
void json_line_boolean(struct json_line *line, const char *key, bool value);

/* Writes the line as the stream's next member or element, and empties it. */
void json_line_write(struct json_line *line, struct json_stream *stream, const char *key);
json_t *json_line_parse(const struct json_line *line);
void json_line_deinit(struct json_line *line);

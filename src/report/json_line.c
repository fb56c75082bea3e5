#include "report/json_line.h"

#include "base/text.h"

static inline void put(struct json_line *line, const char *text, size_t length)
{
	vector_append(&line->text, text, length);
}

static inline void put_string(struct json_line *line, const char *text)
{
	put(line, text, strlen(text));
}

static inline void put_number(struct json_line *line, uint64_t number, unsigned base)
{
	char digits[sizeof "18446744073709551615"];
	size_t first = sizeof digits;

	do {
		digits[--first] = HEX_DIGITS[number % base];
		number /= base;
	} while (number);
	put(line, digits + first, sizeof digits - first);
}

static inline void start_member(struct json_line *line, const char *key)
{
	if (line->needs_comma)
		put_string(line, ", ");
	line->needs_comma = true;
	if (!key)
		return;
	put_string(line, "\"");
	put_string(line, key);
	put_string(line, "\": ");
}

void json_line_open(struct json_line *line, const char *key, char bracket)
{
	start_member(line, key);
	put(line, &bracket, 1);
	line->needs_comma = false;
}

void json_line_close(struct json_line *line, char bracket)
{
	put(line, &bracket, 1);
	line->needs_comma = true;
}

/* With no early exit, compilers test many bytes at a time. */
static bool needs_escapes(struct span text)
{
	uint8_t found = 0;

	for (const uint8_t *byte = text.data; byte < text.data + text.size; byte++)
		found |= (*byte < ' ') | (*byte > '~') | (*byte == '"') | (*byte == '\\');
	return found;
}

void json_line_text(struct json_line *line, const char *key, const char *text)
{
	start_member(line, key);
	if (!text) {
		put_string(line, "null");
	} else if (needs_escapes(text_span(text))) {
		AUTO_FREE char *escaped = json_spell(json_text(text));

		put_string(line, escaped);
	} else {
		put_string(line, "\"");
		put_string(line, text);
		put_string(line, "\"");
	}
}

void json_line_address(struct json_line *line, const char *key, uint64_t address)
{
	start_member(line, key);
	put_string(line, "\"0x");
	put_number(line, address, 16);
	put_string(line, "\"");
}

void json_line_location(struct json_line *line, const char *key, struct location location)
{
	json_line_address(line, key, location.address);
	if (location.section)
		json_line_text(line, "section", location.section);
}

void json_line_count(struct json_line *line, const char *key, uint64_t count)
{
	start_member(line, key);
	put_number(line, MIN(count, INT64_MAX), 10); /* Jansson can read no more */
}

void json_line_boolean(struct json_line *line, const char *key, bool value)
{
	start_member(line, key);
	put_string(line, value ? "true" : "false");
}

void json_line_write(struct json_line *line, struct json_stream *stream)
{
	json_stream_spelled(stream, NULL, (struct span){(const uint8_t *)line->text.items, line->text.count});
	line->text.count = 0;
	line->needs_comma = false;
}

json_t *json_line_parse(const struct json_line *line)
{
	json_t *value = json_loadb(line->text.items, line->text.count, 0, NULL);

	memory_check();
	return value;
}

void json_line_deinit(struct json_line *line)
{
	vector_deinit(&line->text);
}

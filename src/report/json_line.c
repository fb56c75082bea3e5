#include "report/json_line.h"

#include "base/text.h"

/* Adds `length` bytes for the caller to fill in. */
static inline char *extend(struct json_line *line, size_t length)
{
	vector_reserve(&line->text, length + 1);
	vector_assume_items(&line->text);
	line->text.count += length;
	return line->text.items + line->text.count - length;
}

static inline void put(struct json_line *line, const char *text, size_t length)
{
	memcpy(extend(line, length), text, length);
}

static inline void put_string(struct json_line *line, const char *text)
{
	put(line, text, strlen(text));
}

/* Adds quotes, and gives the `length` bytes between them to fill in. */
static inline char *extend_quoted(struct json_line *line, size_t length)
{
	char *quoted = extend(line, length + 2);

	quoted[0] = quoted[length + 1] = '"';
	return quoted + 1;
}

static inline void put_digits(char *digits, size_t count, uint64_t number, unsigned base)
{
	for (; count--; number /= base)
		digits[count] = HEX_DIGITS[number % base];
}

static inline void start_member(struct json_line *line, const char *key)
{
	if (line->needs_comma)
		put_string(line, ", ");
	line->needs_comma = true;
	if (!key)
		return;
	memcpy(extend_quoted(line, strlen(key)), key, strlen(key));
	put_string(line, ": ");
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

/* Too long to repeat for each member of a flattened caller. */
__attribute__((noinline)) static void put_text(struct json_line *line, const char *text)
{
	struct span bytes = text_span(text);

	if (needs_escapes(bytes)) {
		AUTO_FREE char *escaped = json_spell(json_text(text));

		put_string(line, escaped);
	} else {
		memcpy(extend_quoted(line, bytes.size), text, bytes.size);
	}
}

void json_line_text(struct json_line *line, const char *key, const char *text)
{
	start_member(line, key);
	if (text)
		put_text(line, text);
	else
		put_string(line, "null");
}

void json_line_pair(struct json_line *line, const char *name, const char *text)
{
	json_line_text(line, NULL, name);
	put_string(line, ": ");
	put_text(line, text);
}

void json_line_hex(struct json_line *line, const char *key, struct span bytes)
{
	start_member(line, key);
	text_put_hex(extend_quoted(line, 2 * bytes.size), bytes);
}

void json_line_address(struct json_line *line, const char *key, uint64_t address)
{
	size_t count = (size_t)(63 - __builtin_clzll(address | 1)) / 4 + 1;

	start_member(line, key);

	char *text = extend_quoted(line, strlen("0x") + count);

	put_digits(mempcpy(text, "0x", strlen("0x")), count, address, 16);
}

void json_line_location(struct json_line *line, const char *key, struct location location)
{
	json_line_address(line, key, location.address);
	if (location.section)
		json_line_text(line, "section", location.section);
}

void json_line_count(struct json_line *line, const char *key, uint64_t count)
{
	uint64_t number = MIN(count, INT64_MAX); /* Jansson can read no more */
	size_t length = 1;

	for (uint64_t rest = number; rest >= 10; rest /= 10)
		length++;
	start_member(line, key);
	put_digits(extend(line, length), length, number, 10);
}

void json_line_boolean(struct json_line *line, const char *key, bool value)
{
	start_member(line, key);
	put_string(line, value ? "true" : "false");
}

void json_line_write(struct json_line *line, struct json_stream *stream, const char *key)
{
	json_stream_spelled(stream, key, (struct span){(const uint8_t *)line->text.items, line->text.count});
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

#include "report/json.h"

#include "base/memory.h"
#include "base/text.h"

#include <assert.h>
#include <inttypes.h>

/* Jansson drops a member silently when it gets no memory, so the job must not go on for long. */
static void *allocate_for_jansson(size_t size)
{
	void *memory = memory_try_resize(NULL, size);

	if (!memory)
		memory_exhausted_later();
	return memory;
}

/* The allocator is global, and must be set before any value is made. */
__attribute__((constructor)) static void set_jansson_allocator(void)
{
	json_set_alloc_funcs(allocate_for_jansson, memory_free);
}

static void start_line(const struct json_stream *stream)
{
	putc_unlocked('\n', stream->file);
	for (unsigned i = 0; i < stream->depth; i++)
		putc_unlocked(' ', stream->file);
}

static void start_member(struct json_stream *stream, const char *key)
{
	if (stream->has_members)
		putc_unlocked(',', stream->file);
	start_line(stream);
	if (key) {
		putc_unlocked('"', stream->file);
		fputs_unlocked(key, stream->file);
		fputs_unlocked("\": ", stream->file);
	}
	stream->has_members = true;
}

static void open_level(struct json_stream *stream, const char *brackets)
{
	assert(stream->depth < sizeof stream->closers);
	putc_unlocked(brackets[0], stream->file);
	stream->closers[stream->depth++] = brackets[1];
	stream->has_members = false;
}

void json_stream_init(struct json_stream *stream, FILE *file)
{
	*stream = (struct json_stream){.file = file};
	open_level(stream, "{}");
}

void json_stream_begin(struct json_stream *stream, FILE *file)
{
	json_stream_init(stream, file);
	json_stream_value(stream, "schema", json_integer(JSON_SCHEMA_VERSION));
}

void json_stream_object(struct json_stream *stream, const char *key)
{
	start_member(stream, key);
	open_level(stream, "{}");
}

void json_stream_array(struct json_stream *stream, const char *key)
{
	start_member(stream, key);
	open_level(stream, "[]");
}

char *json_spell(json_t *value)
{
	/* ASCII only: raw control and reordering characters must not reach a terminal. */
	char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));

	json_decref(value);
	if (!text)
		memory_exhausted();
	return text;
}

void json_stream_spelled(struct json_stream *stream, const char *key, struct span text)
{
	start_member(stream, key);
	fwrite_unlocked(text.data, 1, text.size, stream->file);
}

void json_stream_value(struct json_stream *stream, const char *key, json_t *value)
{
	AUTO_FREE char *text = json_spell(value);

	json_stream_spelled(stream, key, text_span(text));
}

void json_stream_close(struct json_stream *stream)
{
	stream->depth--;
	if (stream->has_members)
		start_line(stream);
	putc_unlocked(stream->closers[stream->depth], stream->file);
	stream->has_members = true;
}

void json_stream_end(struct json_stream *stream)
{
	while (stream->depth)
		json_stream_close(stream);
	fputc('\n', stream->file);
}

json_t *json_text_span(struct span text)
{
	AUTO_FREE char *utf8 = text_to_utf8(text);
	json_t *string = json_string_nocheck(utf8);

	memory_check();
	return string;
}

json_t *json_text(const char *text)
{
	return text ? json_text_span(text_span(text)) : json_null();
}

json_t *json_address(uint64_t address)
{
	char text[sizeof "0x0123456789abcdef"];

	snprintf(text, sizeof text, "0x%" PRIx64, address);
	return json_string_nocheck(text);
}

void json_set_location(json_t *object, const char *key, struct location location)
{
	json_object_set_new(object, key, json_address(location.address));
	if (location.section)
		json_object_set_new(object, "section", json_text(location.section));
}

/* The text form of an inspection, made from its JSON so that the two cannot differ. */
#include "base/text.h"
#include "report/inspect/inspect.h"

static const char *string_of(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static void write_place(FILE *stream, const json_t *object, const char *key)
{
	if (string_of(object, "section")) {
		text_write(stream, string_of(object, "section"));
		fputc('+', stream);
	}
	fputs(string_of(object, key), stream);
}

static void write_list(FILE *stream, const json_t *strings)
{
	for (size_t i = 0; i < json_array_size(strings); i++)
		fprintf(stream, "%s%s", i ? ", " : "", json_string_value(json_array_get(strings, i)));
}

static void write_frame(FILE *stream, const struct palette *palette, const json_t *frame)
{
	const char *name;
	json_t *place;

	fprintf(stream, "    %s", palette->dim);
	write_place(stream, frame, "address");
	fprintf(stream, "  cfa=%s", string_of(frame, "cfa") ? string_of(frame, "cfa") : "unknown");
	json_object_foreach(json_object_get(frame, "saved"), name, place)
		fprintf(stream, " %s=%s", name, json_string_value(place));
	fprintf(stream, "%s%s\n", json_is_true(json_object_get(frame, "signed")) ? " signed" : "",
		palette->reset);
}

static void write_block(FILE *stream, const struct palette *palette, const json_t *block)
{
	const json_t *item;
	size_t i;

	fputs("  block ", stream);
	write_place(stream, block, "address");
	fprintf(stream, " to %s\n", string_of(block, "end"));
	json_array_foreach(json_object_get(block, "frames"), i, item) write_frame(stream, palette, item);
	json_array_foreach(json_object_get(block, "edges"), i, item)
	{
		fprintf(stream, "    %s -> ", string_of(item, "kind"));
		write_place(stream, item, "to");
		fprintf(stream, " (%s)\n", string_of(item, "evidence"));
	}
	if (string_of(block, "exit"))
		fprintf(stream, "    exit: %s\n", string_of(block, "exit"));
}

static void write_results(FILE *stream, const struct palette *palette, const json_t *function)
{
	const char *check;
	json_t *item;
	size_t i;

	json_object_foreach(json_object_get(function, "checks"), check, item)
	{
		const char *reason = string_of(item, "reason");

		fprintf(stream, "  %s: %s%s%s\n", check, string_of(item, "outcome"), reason ? ": " : "",
			reason ? reason : "");
	}
	json_array_foreach(json_object_get(function, "findings"), i, item)
	{
		fprintf(stream, "  %s%s%s at ", palette->error, string_of(item, "rule"), palette->reset);
		write_place(stream, item, "address");
		fputs(": ", stream);
		text_write(stream, string_of(item, "message"));
		fputc('\n', stream);
	}
	json_array_foreach(json_object_get(function, "unchecked"), i, item)
	{
		fprintf(stream, "  %snot checked%s by ", palette->warning, palette->reset);
		write_list(stream, json_object_get(item, "checks"));
		fprintf(stream, ", %" JSON_INTEGER_FORMAT " bytes at ",
			json_integer_value(json_object_get(item, "size")));
		write_place(stream, item, "address");
		fprintf(stream, ": %s\n", string_of(item, "reason"));
	}
}

void inspect_write_text(FILE *stream, const struct palette *palette, const json_t *function)
{
	const json_t *block;
	size_t i;

	fputs(palette->bold, stream);
	terminal_write_symbol(stream, string_of(function, "name") ? string_of(function, "name") : "function");
	fputs(" at ", stream);
	write_place(stream, function, "address");
	fprintf(stream, "%s\n  evidence: ", palette->reset);
	write_list(stream, json_object_get(function, "evidence"));
	fputc('\n', stream);
	write_results(stream, palette, function);
	json_array_foreach(json_object_get(function, "blocks"), i, block) write_block(stream, palette, block);
}

#include "base/text.h"

#include "base/memory.h"

/* The length of the UTF-8 sequence that starts `text`, or 0. mbrtoc32() would depend on the locale. */
static size_t decode_utf8(struct span text, uint32_t *character)
{
	static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
	uint8_t lead = text.data[0];

	*character = lead;
	if (lead < 0x80)
		return 1;

	size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;

	if (lead < 0xc0 || lead > 0xf4 || length > text.size)
		return 0;
	*character = lead & (0x7f >> length);
	for (size_t i = 1; i < length; i++) {
		if ((text.data[i] & 0xc0) != 0x80)
			return 0;
		*character = *character << 6 | (text.data[i] & 0x3f);
	}

	bool is_surrogate = *character >= 0xd800 && *character <= 0xdfff;

	return *character < smallest[length] || *character > 0x10ffff || is_surrogate ? 0 : length;
}

static bool is_control(uint32_t character)
{
	bool breaks_or_reorders =
		(character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);

	return character < 0x20 || (character >= 0x7f && character < 0xa0) || breaks_or_reorders;
}

/* How many bytes at the start of `text` need no escape. */
static size_t plain_length(struct span text, bool keep_controls)
{
	size_t plain = 0;

	while (plain < text.size) {
		if (text.data[plain] >= ' ' && text.data[plain] <= '~') {
			plain++;
			continue;
		}

		uint32_t character;
		size_t length = decode_utf8(span_slice(text, plain, text.size - plain), &character);

		if (length == 0 || character == 0 || (!keep_controls && is_control(character)))
			break;
		plain += length;
	}
	return plain;
}

static char *escape(struct span text, bool keep_controls)
{
	char *escaped = memory_resize(NULL, text.size + 1, strlen("\\xNN"));
	char *end = escaped;

	while (text.size) {
		size_t taken = plain_length(text, keep_controls);

		end = mempcpy(end, text.data, taken);
		if (taken < text.size)
			end += sprintf(end, "\\x%02x", text.data[taken++]);
		text = span_slice(text, taken, text.size - taken);
	}
	*end = '\0';
	return escaped;
}

char *text_to_utf8(struct span text)
{
	return escape(text, true);
}

char *text_escape(const char *text)
{
	return escape(text_span(text), false);
}

void text_write_span(FILE *stream, struct span text)
{
	AUTO_FREE char *escaped = escape(text, false);

	fputs(escaped, stream);
}

void text_write(FILE *stream, const char *text)
{
	text_write_span(stream, text_span(text));
}

/* Unlike a table, this lets compilers make many digits at a time. */
static char hex_digit(uint8_t value)
{
	return (char)(value + (value < 10 ? '0' : 'a' - 10));
}

void text_put_hex(char *restrict hex, struct span bytes)
{
	for (size_t i = 0; i < bytes.size; i++) {
		hex[2 * i] = hex_digit(bytes.data[i] >> 4);
		hex[2 * i + 1] = hex_digit(bytes.data[i] & 0xf);
	}
}

char *text_hex(struct span bytes)
{
	char *hex = memory_zeroed(bytes.size + 1, 2);

	text_put_hex(hex, bytes);
	return hex;
}

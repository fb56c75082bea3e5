#include "input/text_encoding.h"

#include "base/memory.h"

enum {
	SHORTEST_LINE = 60, /* encoders wrap at this or more, and words are shorter */
	LETTERS = 26,
	NO_DIGIT = -1,
};

/* The two alphabets differ in their last two digits. */
static int base64_value_with(uint8_t character, uint8_t digit_62, uint8_t digit_63)
{
	if (character >= 'A' && character <= 'Z')
		return character - 'A';
	if (character >= 'a' && character <= 'z')
		return LETTERS + character - 'a';
	if (character >= '0' && character <= '9')
		return 2 * LETTERS + character - '0';
	if (character == digit_62)
		return 62;
	return character == digit_63 ? 63 : NO_DIGIT;
}

static int base64_value(uint8_t character)
{
	return base64_value_with(character, '+', '/');
}

static int url_base64_value(uint8_t character)
{
	return base64_value_with(character, '-', '_');
}

static int hexadecimal_value(uint8_t character)
{
	if (character >= '0' && character <= '9')
		return character - '0';
	if (character >= 'a' && character <= 'f')
		return 10 + character - 'a';
	return character >= 'A' && character <= 'F' ? 10 + character - 'A' : NO_DIGIT;
}

const struct text_encoding text_encodings[TEXT_ENCODING_COUNT] = {
	{.name = "Base64", .digit_value = base64_value, .bits_per_digit = 6},
	{.name = "Base64 for URLs",
	 .digit_value = url_base64_value,
	 .bits_per_digit = 6,
	 .is_only_for_text = true},
	{.name = "hexadecimal",
	 .digit_value = hexadecimal_value,
	 .bits_per_digit = 4,
	 .is_only_for_text = true},
};

/* Reads each possible line from its end, where one other character rules out all of it. Or gives `end`. */
static size_t find_run(const struct text_encoding *encoding, struct span text, size_t start, size_t end)
{
	while (start < end && start + SHORTEST_LINE <= text.size) {
		size_t first_digit = start + SHORTEST_LINE;

		while (first_digit > start && encoding->digit_value(text.data[first_digit - 1]) != NO_DIGIT)
			first_digit--;
		if (first_digit == start)
			return start;
		start = first_digit;
	}
	return end;
}

/* The length of a line break, which a string in a program or in JSON has escaped; or 0. */
static size_t measure_line_break(struct span text, size_t offset)
{
	uint8_t character = text.data[offset];
	uint8_t next = character == '\\' && offset + 1 < text.size ? text.data[offset + 1] : 0;

	if (next == 'n' || next == 'r' || next == '\n')
		return 2;
	return character == '\n' || character == '\r';
}

static void add_digit(struct text_decoder *decoder, unsigned digit)
{
	decoder->bits = decoder->bits << decoder->encoding->bits_per_digit | digit;
	decoder->bit_count += decoder->encoding->bits_per_digit;
	if (decoder->bit_count >= 8) {
		decoder->bit_count -= 8;
		vector_push(&decoder->decoded.bytes, (uint8_t)(decoder->bits >> decoder->bit_count));
	}
}

/* Returns where it stops. */
static size_t decode_run(struct text_decoder *decoder, struct span text, size_t offset, size_t end)
{
	decoder->is_in_run = true;
	while (offset < end && decoder->is_in_run) {
		int digit = decoder->encoding->digit_value(text.data[offset]);
		size_t length = digit == NO_DIGIT ? measure_line_break(text, offset) : 1;

		if (digit != NO_DIGIT)
			add_digit(decoder, (unsigned)digit);
		decoder->is_in_run = length > 0;
		offset += length;
	}
	if (!decoder->is_in_run)
		decoder->bit_count = 0;
	decoder->overshoot = offset > end ? offset - end : 0;
	return offset;
}

void text_decoder_add(struct text_decoder *decoder, struct span text, size_t size)
{
	const struct text_encoding *encoding = decoder->encoding;
	size_t offset = decoder->is_in_run ? decoder->overshoot : find_run(encoding, text, 0, size);

	while (offset < size)
		offset = find_run(encoding, text, decode_run(decoder, text, offset, size), size);
}

void text_decoder_deinit(struct text_decoder *decoder)
{
	buffer_deinit(&decoder->decoded);
}

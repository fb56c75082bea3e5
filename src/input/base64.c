#include "input/base64.h"

enum {
	SHORTEST_LINE = 60, /* encoders wrap at this or more, and words are shorter */
	BITS_PER_DIGIT = 6,
};

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static const char *find_digit(uint8_t character)
{
	return memchr(digits, character, sizeof digits - 1);
}

static size_t count_digits(struct span text, size_t start)
{
	size_t end = start;

	while (end < text.size && find_digit(text.data[end]))
		end++;
	return end - start;
}

/* Returns where the run ends. */
static size_t decode_run(struct span text, size_t offset, struct buffer *decoded)
{
	uint32_t bits = 0;
	unsigned bit_count = 0;

	for (; offset < text.size; offset++) {
		const char *digit = find_digit(text.data[offset]);

		if (text.data[offset] == '\n' || text.data[offset] == '\r')
			continue;
		if (!digit)
			break;
		bits = bits << BITS_PER_DIGIT | (uint32_t)(digit - digits);
		bit_count += BITS_PER_DIGIT;
		if (bit_count >= 8) {
			bit_count -= 8;
			vector_push(&decoded->bytes, (uint8_t)(bits >> bit_count));
		}
	}
	return offset;
}

void base64_decode_runs(struct span text, struct buffer *decoded)
{
	for (size_t offset = 0; offset < text.size; offset++) {
		size_t length = count_digits(text, offset);

		offset = length >= SHORTEST_LINE ? decode_run(text, offset, decoded) : offset + length;
	}
}

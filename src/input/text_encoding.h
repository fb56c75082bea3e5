/* Decodes the long runs of Base64 or hexadecimal digits that installers and generated sources have. */
#pragma once

#include "base/buffer.h"

struct text_encoding {
	const char *name;
	int (*digit_value)(uint8_t character); /* negative if it is no digit */
	unsigned bits_per_digit;
	/* Symbols and tables of numbers are such runs too, and would make every binary slow to search. */
	bool is_only_for_text;
};

enum {
	TEXT_ENCODING_COUNT = 3
};

extern const struct text_encoding text_encodings[TEXT_ENCODING_COUNT];

/* Lets a run go on from one piece of text to the next. Set `encoding`, and zero the rest. */
struct text_decoder {
	const struct text_encoding *encoding;
	struct buffer decoded;
	bool is_in_run;
	size_t overshoot; /* the part of an escape that lies in the next piece */
	uint32_t bits;
	unsigned bit_count;
};

/* Adds what the first `size` bytes decode to. The rest only shows whether a run starts near their end. */
void text_decoder_add(struct text_decoder *decoder, struct span text, size_t size);
void text_decoder_deinit(struct text_decoder *decoder);

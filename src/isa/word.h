/* For machines whose every instruction is one 32-bit word. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

enum {
	WORD_SIZE = 4
};

/* Instructions are little-endian even in big-endian files. */
static inline uint32_t read_word(const uint8_t *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return le32toh(word);
}

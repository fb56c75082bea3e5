/* What the files of the AArch64 decoder share. */
#pragma once

#include "isa/machine.h"

#include <endian.h>
#include <string.h>

enum {
	X0 = 0,
	X8 = 8,
	X15 = 15,
	X16 = 16,
	X17 = 17,
	X18 = 18,
	FP = 29,
	LR = 30,
	SP = 31
};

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

static inline uint32_t bits(uint32_t word, unsigned position, unsigned width)
{
	return (word >> position) & ((1U << width) - 1);
}

static inline int64_t signed_bits(uint32_t word, unsigned position, unsigned width)
{
	return (int32_t)(word << (32 - position - width)) >> (32 - width);
}

void aarch64_decode(const uint8_t *bytes, size_t available, uint64_t address, struct insn *insn);
struct insn_outline aarch64_outline(const uint8_t *bytes, size_t available, uint64_t address);
size_t aarch64_straight_length(const uint8_t *bytes, size_t available);

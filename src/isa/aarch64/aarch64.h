/* What the files of this machine share. */
#pragma once

#include "isa/machine.h"
#include "isa/word.h"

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

#define WORD_NOP UINT32_C(0xd503201f)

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

extern const struct mover aarch64_mover;
extern const struct matcher aarch64_matcher;
extern const struct encoder aarch64_encoder;
extern const struct recognizer aarch64_recognizer;

/* Effects of integer data processing. `sf` is 1 for a 64-bit operation and 0 for a 32-bit one. */
#pragma once

#include "isa/aarch64/effects.h"

static inline void operation(struct insn *insn, enum insn_op op, unsigned sf, unsigned dst, unsigned src)
{
	insn->op = op;
	insn->width = 4 << sf;
	insn->dst = dst;
	insn->src = src;
	writes(insn, dst);
	reads(insn, src);
}

static inline void immediate(struct insn *insn, int64_t value)
{
	insn->immediate = value;
}

static inline void operand(struct insn *insn, unsigned reg, unsigned shift)
{
	insn->src2 = reg;
	insn->shift = shift;
	reads(insn, reg);
}

static inline void extended_operand(struct insn *insn, unsigned reg, unsigned option, unsigned shift)
{
	operand(insn, reg, shift);
	insn->extend = extension_option(option);
}

static inline enum insn_op add_or_sub(bool subtracts)
{
	return subtracts ? OP_SUB : OP_ADD;
}

static inline void constant(struct insn *insn, unsigned sf, unsigned dst, uint64_t value)
{
	operation(insn, OP_CONSTANT, sf, dst, REG_NONE);
	insn->immediate = (int64_t)low_bytes(value, insn->width);
}

static inline uint64_t halfword_at(uint64_t value, unsigned halfword)
{
	return value << (16 * halfword);
}

static inline void insert(struct insn *insn, unsigned sf, unsigned dst, unsigned value, unsigned halfword)
{
	operation(insn, OP_INSERT, sf, dst, dst);
	insn->immediate = value;
	insn->shift = 16 * halfword;
}

static inline void address(struct insn *insn, unsigned dst, int64_t offset)
{
	operation(insn, OP_ADDRESS, 1, dst, REG_NONE);
	insn->immediate = pc_relative(insn, offset);
}

static inline void page_address(struct insn *insn, unsigned dst, int64_t pages)
{
	address(insn, dst, pages * ADDRESS_PAGE_SIZE);
	insn->immediate &= -(int64_t)ADDRESS_PAGE_SIZE;
	insn->attributes |= INSN_PAGE;
}

/* `count` is 1 to 64. */
static inline uint64_t ones(unsigned count)
{
	return UINT64_MAX >> (64 - count);
}

/* The element size of a logical immediate, from its 13 bits N:immr:imms. */
static inline unsigned bitmask_element_size(unsigned encoded)
{
	unsigned selector = bits(encoded, 12, 1) << 6 | bits(~encoded, 0, 6);

	return 1U << (31 - __builtin_clz(selector | 1));
}

static inline bool bad_bitmask(unsigned sf, unsigned encoded)
{
	unsigned size = bitmask_element_size(encoded);

	return size > (32U << sf) || (encoded & (size - 1)) == size - 1;
}

/* A rotated run of ones, repeated across the register. */
static inline int64_t bitmask(unsigned sf, unsigned encoded)
{
	unsigned size = bitmask_element_size(encoded);
	unsigned rotation = bits(encoded, 6, 6);
	uint64_t pattern = ones((encoded & (size - 1)) + 1);

	for (; size < 64; size *= 2)
		pattern |= pattern << size;
	pattern = pattern >> rotation | pattern << (-rotation & 63);
	return (int64_t)low_bytes(pattern, 4 << sf);
}

static inline bool bad_shift(unsigned sf, unsigned amount)
{
	return amount >= (32U << sf);
}

/* ubfm and sbfm, of which the extensions, left shifts and unsigned extractions have an `insn_op`. */
static inline void bitfield(struct insn *insn, bool is_signed, unsigned sf, unsigned dst, unsigned src,
			    unsigned rotation, unsigned top_bit)
{
	unsigned register_bits = 32 << sf;
	unsigned field_bits = top_bit + 1;
	unsigned left_shift = -rotation & (register_bits - 1);
	bool moves_low_bits = rotation == 0 || top_bit < rotation;
	bool reaches_top = field_bits + left_shift == register_bits;
	bool is_whole_part = field_bits == 8 || field_bits == 16 || field_bits == 32;

	if (moves_low_bits && (reaches_top || is_whole_part)) {
		operation(insn, OP_COPY, sf, dst, src);
		insn->shift = left_shift;
		insn->extend = reaches_top ? EXTEND_NONE : extension_of(field_bits / 8, is_signed);
	} else if (!is_signed && top_bit >= rotation) {
		operation(insn, OP_SHIFT_RIGHT, sf, dst, src);
		insn->shift = rotation;
		insn->immediate = (int64_t)ones(field_bits - rotation);
	} else {
		computes(insn, dst, src, REG_NONE);
	}
}

/* `units` counts sixteenths of the vector length. */
static inline void add_scaled(struct insn *insn, unsigned dst, unsigned src, int64_t units)
{
	operation(insn, OP_ADD_SCALED, 1, dst, src);
	insn->immediate = units;
}

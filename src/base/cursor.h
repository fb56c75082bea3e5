/*
 * Reads bounded bytes in either byte order. A read that fails gives zero and moves to the end, and
 * the cursor keeps the offset of the first failure: parse straight through, and check `failed`
 * once per record. Everything is inline and allocates nothing.
 */
#pragma once

#include "base/util.h"

#include <endian.h>

struct cursor {
	const uint8_t *data;
	size_t size;
	size_t offset;
	size_t failed_at;
	bool failed;
	bool big_endian;
};

/* An integer of 1, 2, 4 or 8 bytes at any alignment. */
static inline uint64_t load_unsigned(const uint8_t *bytes, size_t size, bool big_endian)
{
	uint16_t half;
	uint32_t word;
	uint64_t doubleword;

	switch (size) {
	case 1:
		return bytes[0];
	case 2:
		memcpy(&half, bytes, sizeof half);
		return big_endian ? be16toh(half) : le16toh(half);
	case 4:
		memcpy(&word, bytes, sizeof word);
		return big_endian ? be32toh(word) : le32toh(word);
	default:
		memcpy(&doubleword, bytes, sizeof doubleword);
		return big_endian ? be64toh(doubleword) : le64toh(doubleword);
	}
}

static inline void store_unsigned(uint8_t *bytes, size_t size, bool big_endian, uint64_t value)
{
	for (size_t i = 0; i < size; i++)
		bytes[big_endian ? size - 1 - i : i] = (uint8_t)(value >> (8 * i));
}

static inline struct cursor cursor_over(struct span bytes, bool big_endian)
{
	return (struct cursor){.data = bytes.data, .size = bytes.size, .big_endian = big_endian};
}

static inline size_t cursor_remaining(const struct cursor *cursor)
{
	return cursor->size - cursor->offset;
}

__attribute__((cold)) static inline void cursor_fail(struct cursor *cursor)
{
	if (!cursor->failed)
		cursor->failed_at = cursor->offset;
	cursor->failed = true;
	cursor->offset = cursor->size;
}

static inline void cursor_seek(struct cursor *cursor, uint64_t offset)
{
	if (cursor->failed || offset > cursor->size)
		cursor_fail(cursor);
	else
		cursor->offset = offset;
}

/* The next `size` bytes; an empty span on failure. */
static inline struct span cursor_bytes(struct cursor *cursor, uint64_t size)
{
	if (!cursor->data || size > cursor_remaining(cursor)) {
		if (size)
			cursor_fail(cursor);
		return (struct span){0};
	}
	cursor->offset += size;
	return (struct span){cursor->data + cursor->offset - size, size};
}

/* `size` is 1, 2, 4 or 8. */
static inline uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
	struct span bytes = cursor_bytes(cursor, size);

	return bytes.data ? load_unsigned(bytes.data, size, cursor->big_endian) : 0;
}

static inline int64_t cursor_signed(struct cursor *cursor, size_t size)
{
	return sign_extend(cursor_unsigned(cursor, size), (unsigned)size * 8);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	if (cursor->offset < cursor->size)
		return cursor->data[cursor->offset++];
	cursor_fail(cursor);
	return 0;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
	return (uint16_t)cursor_unsigned(cursor, 2);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	return (uint32_t)cursor_unsigned(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	return cursor_unsigned(cursor, 8);
}

/* Bits past the 64th are dropped: assemblers pad these numbers to align what follows. */
static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;
	unsigned shift = 0;

	for (size_t offset = cursor->offset; offset < cursor->size; offset++) {
		uint8_t byte = cursor->data[offset];

		if (shift < 64) {
			value |= (uint64_t)(byte & 0x7f) << shift;
			shift += 7;
		}
		if (!(byte & 0x80)) {
			cursor->offset = offset + 1;
			return is_signed && shift < 64 ? (uint64_t)sign_extend(value, shift) : value;
		}
	}
	cursor->offset = cursor->size;
	cursor_fail(cursor);
	return 0;
}

static inline uint64_t cursor_uleb128(struct cursor *cursor)
{
	return cursor_leb128(cursor, false);
}

static inline int64_t cursor_sleb128(struct cursor *cursor)
{
	return (int64_t)cursor_leb128(cursor, true);
}

/* A terminated string; "" on failure. */
static inline const char *cursor_string(struct cursor *cursor)
{
	const char *text = span_string((struct span){cursor->data, cursor->size}, cursor->offset);

	if (!text) {
		cursor_fail(cursor);
		return "";
	}
	cursor->offset += strlen(text) + 1;
	return text;
}

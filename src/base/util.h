/* Small helpers that every folder needs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h> /* MIN and MAX */

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Calls `function(&variable)` when the variable goes out of scope. */
#define CLEANUP(function) __attribute__((cleanup(function)))

/* Bytes that someone else owns. */
struct span {
	const uint8_t *data;
	size_t size;
};

/* Whether `length` bytes at `offset` lie within `size` bytes. Cannot overflow. */
static inline bool range_fits(uint64_t offset, uint64_t length, uint64_t size)
{
	return offset <= size && length <= size - offset;
}

/* Part of a span; its data is NULL when the part does not fit. */
static inline struct span span_slice(struct span span, uint64_t offset, uint64_t length)
{
	if (!span.data || !range_fits(offset, length, span.size))
		return (struct span){0};
	return (struct span){span.data + offset, length};
}

/* The terminated string at `offset` of a string table, or NULL. */
static inline const char *span_string(struct span span, uint64_t offset)
{
	if (offset >= span.size)
		return NULL;
	if (span.data[span.size - 1] != 0 && !memchr(span.data + offset, 0, span.size - offset))
		return NULL;
	return (const char *)span.data + offset;
}

static inline bool span_starts_with(struct span span, const void *prefix, size_t length)
{
	return span.size >= length && memcmp(span.data, prefix, length) == 0;
}

static inline bool spans_equal(struct span left, struct span right)
{
	return left.size == right.size && (left.size == 0 || memcmp(left.data, right.data, left.size) == 0);
}

static inline bool span_is_zero(struct span span)
{
	return !span.size || (span.data[0] == 0 && memcmp(span.data, span.data + 1, span.size - 1) == 0);
}

static inline bool string_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* `alignment` is a power of two. */
static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
	return (value + alignment - 1) & ~(alignment - 1);
}

static inline int compare_u64(uint64_t left, uint64_t right)
{
	return (left > right) - (left < right);
}

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

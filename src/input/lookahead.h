/* A position in bytes or in a stream, from which one can look any distance ahead. */
#pragma once

#include "base/buffer.h"
#include "input/stream.h"

/* Set either `bytes` or `stream`. */
struct lookahead {
	struct span bytes;
	bool is_mapped; /* `bytes` are part of a mapped file, whose pages are given back once passed */
	struct stream *stream;
	struct buffer held; /* of the stream */
	size_t offset;      /* in `bytes` or `held` */
	uint64_t streamed;
};

/* At least `size` bytes, unless the input ends first. They hold until the next call. */
struct span lookahead_peek(struct lookahead *input, size_t size);
/* Passes bytes that have been peeked at. */
void lookahead_pass(struct lookahead *input, size_t size);
/* How many bytes the input is known to have. */
uint64_t lookahead_known_size(const struct lookahead *input);
void lookahead_deinit(struct lookahead *input);

/*
 * Bytes that are read once, from the start: a file, an archive's member, or what a decompressor
 * makes of another stream. For use inside this folder.
 *
 * All streams of one file on disk share a monitor. After a failure they all read as ended, so code
 * reads straight through and looks at the monitor once. The first failure is kept: it is the cause,
 * and the later ones are its effects on the streams above it.
 */
#pragma once

#include "base/error.h"
#include "input/identify.h"

/* How much is passed from one stream to the next at a time. */
enum {
	STREAM_BLOCK_SIZE = 64 * 1024
};

struct monitor {
	uint64_t unpack_limit;
	uint64_t unpacked;
	bool failed;
	bool is_unsupported; /* the failure is no damage, but a feature that we cannot read */
	size_t failed_level; /* the nesting level of the file that is at fault; 0 is the file on disk */
	struct error error;
};

/* Each kind of stream is a larger struct that starts with this one. */
struct stream {
	/* Makes up to `size` more bytes. Returns 0 at the end, or after stream_fail(). */
	size_t (*produce)(struct stream *stream, uint8_t *buffer, size_t size);
	void (*release)(struct stream *stream); /* or NULL */
	struct stream *source;                  /* the stream that it decompresses and owns, or NULL */
	struct monitor *monitor;
	size_t level; /* of the file whose bytes these are */
	bool expands; /* its bytes count as unpacked */

	bool ended;
	bool has_failed; /* the failure arose in it or in a stream that it reads */
	uint8_t head[IDENTIFY_HEAD_SIZE];
	size_t head_size;
	size_t head_used;
};

/* Both always return false. */
bool monitor_fail(struct monitor *monitor, size_t level, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
#define stream_fail(stream, ...) monitor_fail((stream)->monitor, (stream)->level, __VA_ARGS__)

struct stream *stream_over_memory(struct span bytes, struct monitor *monitor, size_t level);
/* Reads a whole mapped file, and gives back the pages behind it so that a large one costs no memory. */
struct stream *stream_over_mapping(struct span bytes, struct monitor *monitor, size_t level);
/* Makes `stream` the owner of `source`, and another form of the same file. */
void stream_attach(struct stream *stream, struct stream *source);
/* Also destroys its source. Safe on NULL. */
void stream_destroy(struct stream *stream);

/* The first bytes, without using them up. Call it before any read. */
struct span stream_peek(struct stream *stream);
/* Gives fewer than `size` bytes only at the end. */
size_t stream_read(struct stream *stream, void *buffer, size_t size);
/* Returns how many bytes there were to skip. */
uint64_t stream_skip(struct stream *stream, uint64_t size);
/* Reads the stream and its sources to their ends, which is where checksums are compared. */
void stream_drain(struct stream *stream);

/* Fails the stream if `size` bytes are more than one file may take up in memory. */
bool stream_may_load(struct stream *stream, uint64_t size);
/* Reads all the rest into memory that the caller frees. NULL on failure. */
void *stream_load(struct stream *stream, size_t *size);

#include "input/stream.h"

#include "base/mapping.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MEBIBYTE (UINT64_C(1) << 20)
#define LARGEST_LOAD (8192 * MEBIBYTE)

bool monitor_fail(struct monitor *monitor, size_t level, const char *format, ...)
{
	va_list arguments;

	if (monitor->failed)
		return false;
	monitor->failed = true;
	monitor->is_unsupported = false;
	monitor->failed_level = level;
	va_start(arguments, format);
	vsnprintf(monitor->error.message, sizeof(monitor->error.message), format, arguments);
	va_end(arguments);
	return false;
}

struct memory_stream {
	struct stream stream;
	struct span bytes;
	size_t position;
	size_t given_back;
};

static size_t produce_from_memory(struct stream *stream, uint8_t *buffer, size_t size)
{
	struct memory_stream *memory = (struct memory_stream *)stream;

	size = MIN(size, memory->bytes.size - memory->position);
	if (size)
		memcpy(buffer, memory->bytes.data + memory->position, size);
	memory->position += size;
	return size;
}

static size_t produce_from_mapping(struct stream *stream, uint8_t *buffer, size_t size)
{
	struct memory_stream *memory = (struct memory_stream *)stream;

	for (; memory->position - memory->given_back >= MAPPING_STEP; memory->given_back += MAPPING_STEP)
		mapping_give_back(span_slice(memory->bytes, memory->given_back, MAPPING_STEP));
	return produce_from_memory(stream, buffer, size);
}

struct stream *stream_over_memory(struct span bytes, struct monitor *monitor, size_t level)
{
	struct memory_stream *memory = memory_zeroed(1, sizeof(*memory));

	memory->stream = (struct stream){.produce = produce_from_memory, .monitor = monitor, .level = level};
	memory->bytes = bytes;
	return &memory->stream;
}

struct stream *stream_over_mapping(struct span bytes, struct monitor *monitor, size_t level)
{
	struct stream *stream = stream_over_memory(bytes, monitor, level);

	stream->produce = produce_from_mapping;
	return stream;
}

void stream_attach(struct stream *stream, struct stream *source)
{
	stream->source = source;
	stream->monitor = source->monitor;
	stream->level = source->level;
}

void stream_destroy(struct stream *stream)
{
	if (!stream)
		return;
	if (stream->release)
		stream->release(stream);
	stream_destroy(stream->source);
	memory_free(stream);
}

static void count_unpacked(struct monitor *monitor, size_t size)
{
	monitor->unpacked += size;
	if (monitor->unpacked > monitor->unpack_limit)
		monitor_fail(monitor, 0,
			     "unpacks to more than %" PRIu64 " MiB, the limit for a file of its size",
			     monitor->unpack_limit / MEBIBYTE);
}

static size_t fill(struct stream *stream, uint8_t *buffer, size_t size)
{
	size_t filled = 0;

	while (filled < size && !stream->ended && !stream->monitor->failed) {
		size_t made = stream->produce(stream, buffer + filled, MIN(size - filled, MEBIBYTE));

		if (stream->expands)
			count_unpacked(stream->monitor, made);
		stream->has_failed = stream->monitor->failed;
		stream->ended = made == 0;
		filled += made;
	}
	return filled;
}

struct span stream_peek(struct stream *stream)
{
	if (stream->head_size == 0)
		stream->head_size = fill(stream, stream->head, sizeof(stream->head));
	return (struct span){stream->head, stream->head_size};
}

size_t stream_read(struct stream *stream, void *buffer, size_t size)
{
	size_t from_head = MIN(size, stream->head_size - stream->head_used);

	memcpy(buffer, stream->head + stream->head_used, from_head);
	stream->head_used += from_head;
	return from_head + fill(stream, (uint8_t *)buffer + from_head, size - from_head);
}

uint64_t stream_skip(struct stream *stream, uint64_t size)
{
	uint8_t block[STREAM_BLOCK_SIZE];
	uint64_t skipped = 0;
	size_t got;

	while ((got = stream_read(stream, block, MIN(size - skipped, sizeof(block)))) != 0)
		skipped += got;
	return skipped;
}

void stream_drain(struct stream *stream)
{
	for (; stream; stream = stream->source)
		stream_skip(stream, UINT64_MAX);
}

bool stream_may_load(struct stream *stream, uint64_t size)
{
	return size <= LARGEST_LOAD ||
	       stream_fail(stream, "larger than %" PRIu64 " MiB, the limit for one packed file",
			   LARGEST_LOAD / MEBIBYTE);
}

/* A file too large for this machine's memory fails alone, so the memory guard is not used. */
static bool resize(struct stream *stream, uint8_t **bytes, size_t size)
{
	uint8_t *resized = memory_try_resize(*bytes, size);

	if (!resized)
		return stream_fail(stream, "not enough memory to unpack it");
	*bytes = resized;
	return true;
}

void *stream_load(struct stream *stream, size_t *size)
{
	uint8_t *bytes = NULL;
	size_t capacity = 0;

	*size = 0;
	while (*size == capacity && stream_may_load(stream, *size)) {
		capacity = MIN(MAX(2 * capacity, STREAM_BLOCK_SIZE), LARGEST_LOAD + 1);
		if (!resize(stream, &bytes, capacity))
			break;
		*size += stream_read(stream, bytes + *size, capacity - *size);
	}
	if (!stream->monitor->failed && resize(stream, &bytes, *size))
		return bytes;
	memory_free(bytes);
	return NULL;
}

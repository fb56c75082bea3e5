#include "gpu/codec.h"

#include "base/memory.h"

#include <inttypes.h>
#include <limits.h>
#include <zstd.h>
#include <zstd_errors.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
	SCRATCH_SIZE = 64 << 10,
	/* Clang's window grows with the bundle. A listing touches only the start of it. */
	LARGEST_WINDOW_LOG = 31,
	ZSTD_LEVEL = 9,
};

static bool damaged(const char *cause, struct error *error)
{
	return error_set(error, "the compressed data is damaged: %s", cause ? cause : "it ends early");
}

static bool zstd_failed(size_t status, struct error *error)
{
	if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
		memory_exhausted();
	return damaged(ZSTD_getErrorName(status), error);
}

static bool expands_less(const struct gpu_compression *compression, struct error *error)
{
	return error_set(
		error, "false size or truncated: the data expands to less than the %" PRIu64 " bytes claimed",
		compression->raw_size);
}

static bool expands_more(const struct gpu_compression *compression, struct error *error)
{
	return error_set(error,
			 "false size or decompression bomb: the data expands to more than the %" PRIu64
			 " bytes claimed",
			 compression->raw_size);
}

/* How far zlib came. */
struct inflation {
	int status;
	const char *message;
	uint64_t consumed;
	uint64_t produced;
};

/* Inflates until the stream ends or `most` bytes came out. Those past `size` are thrown away. */
static struct inflation run_zlib(struct span stream, uint8_t *out, size_t size, uint64_t most)
{
	AUTO_FREE uint8_t *scratch = memory_resize(NULL, SCRATCH_SIZE, 1);
	z_stream zlib = {.next_in = stream.data};
	int status = inflateInit(&zlib);

	while (status == Z_OK && zlib.total_out < most) {
		bool keeps = zlib.total_out < size;

		zlib.avail_in = MIN(stream.size - zlib.total_in, UINT_MAX);
		zlib.next_out = keeps ? out + zlib.total_out : scratch;
		zlib.avail_out = keeps ? MIN(size - zlib.total_out, UINT_MAX) : SCRATCH_SIZE;
		status = inflate(&zlib, Z_NO_FLUSH);
	}

	struct inflation result = {status, zlib.msg, zlib.total_in, zlib.total_out};

	inflateEnd(&zlib);
	if (status == Z_MEM_ERROR)
		memory_exhausted();
	return result;
}

/* Inflates the whole stream, and keeps the first `size` bytes. */
static bool inflate_all(const struct gpu_compression *compression, uint8_t *out, size_t size,
			size_t *consumed, struct error *error)
{
	struct inflation result = run_zlib(compression->stream, out, size, compression->raw_size + 1);

	*consumed = result.consumed;
	if (result.produced > compression->raw_size)
		return expands_more(compression, error);
	if (result.status != Z_STREAM_END)
		return damaged(result.message, error);
	return result.produced == compression->raw_size || expands_less(compression, error);
}

static bool zstd_head(const struct gpu_compression *compression, ZSTD_outBuffer *out, struct error *error)
{
	ZSTD_DCtx *context = ZSTD_createDCtx();
	ZSTD_inBuffer in = {compression->stream.data, compression->stream.size, 0};

	if (!context)
		memory_exhausted();
	ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, LARGEST_WINDOW_LOG);

	/* With all the input at hand, one call fills the output or ends the frame. */
	size_t status = ZSTD_decompressStream(context, out, &in);

	ZSTD_freeDCtx(context);
	if (ZSTD_isError(status))
		return zstd_failed(status, error);
	return out->pos == out->size || expands_less(compression, error);
}

bool codec_decompress_head(const struct gpu_compression *compression, uint8_t *out, size_t size,
			   struct error *error)
{
	if (compression->method == GPU_ZSTD)
		return zstd_head(compression, &(ZSTD_outBuffer){out, size, 0}, error);

	struct inflation result = run_zlib(compression->stream, out, size, size);

	if (result.produced == size)
		return true;
	return result.status == Z_STREAM_END ? expands_less(compression, error)
					     : damaged(result.message, error);
}

bool codec_decompress(const struct gpu_compression *compression, uint8_t *out, struct error *error)
{
	struct span stream = compression->stream;
	size_t size;

	if (compression->method == GPU_ZLIB)
		return inflate_all(compression, out, compression->raw_size, &size, error) &&
		       (size == stream.size ||
			error_set(error, "false size: the compressed data ends before the bundle does"));

	size = ZSTD_decompress(out, compression->raw_size, stream.data, stream.size);
	if (ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall)
		return expands_more(compression, error);
	if (ZSTD_isError(size))
		return zstd_failed(size, error);
	return size == compression->raw_size || expands_less(compression, error);
}

bool codec_trim_stream(struct gpu_compression *compression, struct error *error)
{
	struct span *stream = &compression->stream;

	if (compression->method == GPU_ZLIB)
		return inflate_all(compression, NULL, 0, &stream->size, error);

	size_t size = ZSTD_findFrameCompressedSize(stream->data, stream->size);

	if (ZSTD_isError(size))
		return zstd_failed(size, error);
	stream->size = size;
	return true;
}

static bool compress_zstd(uint8_t *out, size_t *size, struct span plain)
{
	ZSTD_CCtx *context = ZSTD_createCCtx();

	if (!context)
		memory_exhausted();
	ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, ZSTD_LEVEL);
	/* The entries for related targets are nearly alike, and megabytes apart. */
	ZSTD_CCtx_setParameter(context, ZSTD_c_enableLongDistanceMatching, 1);
	*size = ZSTD_compress2(context, out, *size, plain.data, plain.size);
	ZSTD_freeCCtx(context);
	return !ZSTD_isError(*size);
}

bool codec_compress(struct buffer *out, struct span plain, enum gpu_method method, struct error *error)
{
	size_t size = method == GPU_ZSTD ? ZSTD_compressBound(plain.size) : compressBound(plain.size);
	AUTO_FREE uint8_t *stream = memory_resize(NULL, size, 1);
	bool done = method == GPU_ZSTD
			    ? compress_zstd(stream, &size, plain)
			    : compress2(stream, &size, plain.data, plain.size, Z_BEST_COMPRESSION) == Z_OK;

	if (!done)
		return error_set(error, "cannot compress the bundle");
	buffer_append(out, stream, size);
	return true;
}

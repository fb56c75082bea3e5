#include "input/packed_codecs.h"

#include "base/cursor.h"
#include "base/memory.h"
#include "input/reader.h"

#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
	EXPECT_GZIP_OR_ZLIB_HEADER = 32,
	LARGEST_ZSTD_WINDOW_LOG = 31,
	ZIP_METHOD_OFFSET = 8,
	ZIP_NAME_SIZE_OFFSET = 26,
	XZ_FLAGS_OFFSET = 6,
};

static struct unpacked run_zlib(struct span input, uint8_t *output, size_t room, int window_bits)
{
	z_stream inflater = {.next_in = (Bytef *)input.data, .avail_in = MIN(input.size, UINT32_MAX)};

	inflater.next_out = output;
	inflater.avail_out = room;

	int status = inflateInit2(&inflater, window_bits);

	if (status == Z_OK)
		status = inflate(&inflater, Z_FINISH);
	inflateEnd(&inflater);
	if (status == Z_MEM_ERROR)
		memory_exhausted();
	return (struct unpacked){inflater.total_out, inflater.total_in, status == Z_STREAM_END};
}

struct unpacked packed_inflate(struct span input, uint8_t *output, size_t room)
{
	return run_zlib(input, output, room, MAX_WBITS + EXPECT_GZIP_OR_ZLIB_HEADER);
}

/* A member that is stored, or compressed in another way, is found by its own signature. */
struct unpacked packed_unzip_member(struct span input, uint8_t *output, size_t room)
{
	struct cursor cursor = cursor_over(input, false);

	cursor_seek(&cursor, ZIP_METHOD_OFFSET);
	if (cursor_u16(&cursor) != Z_DEFLATED)
		return (struct unpacked){0};
	cursor_seek(&cursor, ZIP_NAME_SIZE_OFFSET);

	size_t name_size = cursor_u16(&cursor);

	cursor_bytes(&cursor, name_size + cursor_u16(&cursor));
	return run_zlib(cursor_bytes(&cursor, cursor_remaining(&cursor)), output, room, -MAX_WBITS);
}

/* Not through libarchive, which gives nothing of a short frame if other bytes follow it. */
struct unpacked packed_unzstd(struct span input, uint8_t *output, size_t room)
{
	ZSTD_DCtx *context = ZSTD_createDCtx();
	ZSTD_inBuffer from = {input.data, input.size, 0};
	ZSTD_outBuffer to = {.size = room};

	if (!context)
		memory_exhausted();
	to.dst = output;
	ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, LARGEST_ZSTD_WINDOW_LOG);

	size_t status = ZSTD_decompressStream(context, &to, &from);

	ZSTD_freeDCtx(context);
	if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
		memory_exhausted();
	return (struct unpacked){to.pos, from.pos, status == 0};
}

struct unpacked packed_decompress(struct span input, uint8_t *output, size_t room)
{
	struct monitor monitor = {.unpack_limit = UINT64_MAX};
	struct stream *stream = decompress_other(stream_over_memory(input, &monitor, 0), identify(input));
	size_t size = stream_read(stream, output, room);

	stream_destroy(stream);
	return (struct unpacked){size, MIN(input.size, STREAM_BLOCK_SIZE), size < room && !monitor.failed};
}

/* What follows xz data would count as damage, so it is cut at its footer, which repeats the flags. */
struct unpacked packed_unxz(struct span input, uint8_t *output, size_t room)
{
	struct span flags = span_slice(input, XZ_FLAGS_OFFSET, 2);

	if (!flags.data)
		return (struct unpacked){0};

	const uint8_t footer[] = {flags.data[0], flags.data[1], 'Y', 'Z'};
	const uint8_t *end = memmem(input.data, input.size, footer, sizeof footer);

	if (end)
		input.size = (size_t)(end - input.data) + sizeof footer;

	struct unpacked unpacked = packed_decompress(input, output, room);

	unpacked.consumed = input.size;
	return unpacked;
}

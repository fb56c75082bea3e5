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
	ZIP_VERSION_OFFSET = 4,
	NEWEST_ZIP_VERSION = 63,
	ZIP_IS_ENCRYPTED = 1,
	ZIP_DEFLATE64 = 9,
	ZIP_LZMA = 14,
	ZIP_PPMD = 98,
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
	return (struct unpacked){.size = inflater.total_out,
				 .consumed = inflater.total_in,
				 .is_whole = status == Z_STREAM_END,
				 .lacks_input = status == Z_BUF_ERROR && !inflater.avail_in};
}

struct unpacked packed_inflate(struct span input, uint8_t *output, size_t room)
{
	return run_zlib(input, output, room, MAX_WBITS + EXPECT_GZIP_OR_ZLIB_HEADER);
}

static bool is_member_name(struct span name)
{
	for (size_t i = 0; i < name.size; i++)
		if (name.data[i] < ' ')
			return false;
	return name.size > 0;
}

/* A member that is stored, or compressed with bzip2, xz or zstd, is found by its own signature. */
struct unpacked packed_unzip_member(struct span input, uint8_t *output, size_t room)
{
	struct cursor cursor = cursor_over(input, false);

	cursor_seek(&cursor, ZIP_VERSION_OFFSET);

	uint16_t version = cursor_u16(&cursor);
	bool is_encrypted = cursor_u16(&cursor) & ZIP_IS_ENCRYPTED;
	uint16_t method = cursor_u16(&cursor);

	cursor_seek(&cursor, ZIP_NAME_SIZE_OFFSET);

	size_t name_size = cursor_u16(&cursor);
	size_t extra_size = cursor_u16(&cursor);
	struct span name = cursor_bytes(&cursor, name_size);

	/* Programs that read zip files hold the signature too, but no header after it. */
	if (is_encrypted || method == ZIP_DEFLATE64 || method == ZIP_LZMA || method == ZIP_PPMD)
		return (struct unpacked){.consumed = name.size,
					 .is_unreadable =
						 version <= NEWEST_ZIP_VERSION && is_member_name(name)};
	if (method != Z_DEFLATED)
		return (struct unpacked){0};
	cursor_bytes(&cursor, extra_size);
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
	return (struct unpacked){.size = to.pos,
				 .consumed = from.pos,
				 .is_whole = status == 0,
				 .lacks_input = status && !ZSTD_isError(status) && from.pos == from.size};
}

struct unpacked packed_decompress(struct span input, uint8_t *output, size_t room)
{
	struct monitor monitor = {.unpack_limit = UINT64_MAX};
	struct stream *stream = decompress_embedded(stream_over_memory(input, &monitor, 0), identify(input));
	size_t size = stream_read(stream, output, room);
	bool is_all_read = stream->source->ended;

	stream_destroy(stream);
	return (struct unpacked){.size = size,
				 .consumed = MIN(input.size, STREAM_BLOCK_SIZE),
				 .is_whole = size < room && !monitor.failed,
				 .lacks_input = monitor.failed && is_all_read};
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
	unpacked.lacks_input = !end;
	return unpacked;
}

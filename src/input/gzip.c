/* gzip goes straight to zlib, because libarchive does not compare its checksum. */
#include "base/memory.h"
#include "input/reader.h"

#include <zlib.h>

enum {
	EXPECT_GZIP_HEADER = 16
};

struct gzip_stream {
	struct stream stream;
	z_stream inflater;
	struct hold *hold;
	bool between_parts; /* a file may be several gzip files joined, and padded with zeros */
	uint8_t block[STREAM_BLOCK_SIZE];
};

static bool refill(struct gzip_stream *gzip)
{
	z_stream *inflater = &gzip->inflater;

	if (inflater->avail_in == 0) {
		inflater->next_in = gzip->block;
		inflater->avail_in = stream_read(gzip->stream.source, gzip->block, sizeof(gzip->block));
	}
	if (inflater->avail_in == 0 && !gzip->between_parts)
		stream_fail(&gzip->stream, "truncated: the gzip data ends early");
	return inflater->avail_in != 0;
}

static size_t produce_gzip(struct stream *stream, uint8_t *buffer, size_t size)
{
	struct gzip_stream *gzip = (struct gzip_stream *)stream;
	z_stream *inflater = &gzip->inflater;

	inflater->next_out = buffer;
	inflater->avail_out = size;
	while (inflater->avail_out == size && !stream->monitor->failed && refill(gzip)) {
		if (gzip->between_parts && *inflater->next_in == 0) {
			inflater->next_in++;
			inflater->avail_in--;
			continue;
		}

		int status = inflate(inflater, Z_NO_FLUSH);

		gzip->between_parts = status == Z_STREAM_END;
		if (status == Z_STREAM_END)
			inflateReset(inflater);
		else if (status != Z_OK)
			stream_fail(stream, "damaged gzip data: %s",
				    inflater->msg ? inflater->msg : zError(status));
	}
	return size - inflater->avail_out;
}

static void end_inflater(void *inflater)
{
	inflateEnd(inflater);
}

static void release_gzip(struct stream *stream)
{
	memory_free(((struct gzip_stream *)stream)->hold);
}

struct stream *decompress_gzip(struct stream *source)
{
	struct gzip_stream *gzip = memory_zeroed(1, sizeof(*gzip));

	gzip->stream = (struct stream){.produce = produce_gzip, .release = release_gzip, .expands = true};
	stream_attach(&gzip->stream, source);
	if (inflateInit2(&gzip->inflater, MAX_WBITS + EXPECT_GZIP_HEADER) != Z_OK)
		stream_fail(&gzip->stream, "not enough memory to unpack it");
	gzip->hold = memory_hold(&gzip->inflater, end_inflater);
	return &gzip->stream;
}

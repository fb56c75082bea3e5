#include "gpu/bundle.h"

#include "base/memory.h"
#include "gpu/codec.h"
#include "gpu/readers.h"

#include <inttypes.h>
#include <md5.h>

enum {
	NEWEST_COMPRESSED_VERSION = 3,
	/* Nearly every table fits the first; any within the limits fits the second. */
	USUAL_TABLE_SIZE = 4096,
	LARGEST_TABLE_SIZE = 32 + GPU_MOST_ENTRIES * (24 + GPU_LONGEST_ID),
	MOST_PADDING = 64 << 10,
	/* A decompression bomb is both large and far more repetitive than code. */
	HARMLESS_SIZE = 64 << 20,
	HIGHEST_RATIO = 1000,
	MOST_RAW_GIB = 16,
};

/* Adds the entries to the last bundle, and finds where the last of them ends, within `room` bytes. */
static bool read_table(struct gpu_file *file, struct span table, uint64_t room, uint64_t *end,
		       struct error *error)
{
	struct cursor cursor = cursor_over(table, false);
	uint64_t total = 0;

	cursor_bytes(&cursor, strlen(GPU_BUNDLE_MAGIC));

	uint64_t count = cursor_u64(&cursor);

	if (count > GPU_MOST_ENTRIES)
		return error_set(error, "claims %" PRIu64 " entries; the limit is %d", count,
				 GPU_MOST_ENTRIES);
	*end = 0;
	for (uint64_t i = 0; i < count; i++) {
		uint64_t offset = cursor_u64(&cursor);
		uint64_t size = cursor_u64(&cursor);
		struct span id = cursor_bytes(&cursor, cursor_u64(&cursor));

		if (cursor.failed)
			break;
		if (size && !range_fits(offset, size, room))
			return error_set(error,
					 "false size or truncated: entry %" PRIu64 " claims %" PRIu64
					 " bytes at offset %" PRIu64 ", but there are only %" PRIu64
					 " in all",
					 i, size, offset, room);
		if (!file_add_entry(file, id, size ? offset : 0, size, error))
			return false;
		*end = MAX(*end, size ? offset + size : 0);
		total += size;
	}
	if (cursor.failed)
		return error_set(error, "false size or truncated: the table of entries runs past the end");
	*end = MAX(*end, cursor.offset);
	return total <= *end - cursor.offset || error_set(error, "false size: the entries overlap");
}

bool read_plain_bundle(struct gpu_file *file, struct span bytes, size_t *size, struct error *error)
{
	struct gpu_bundle *bundle = file_add_bundle(file, GPU_PLAIN_BUNDLE, bytes);
	uint64_t end = 0;

	if (!read_table(file, bytes, bytes.size, &end, error))
		return false;
	*size = bundle->stored.size = end;
	return true;
}

static size_t size_field_width(unsigned version)
{
	return version >= 3 ? sizeof(uint64_t) : sizeof(uint32_t);
}

static bool read_header(struct gpu_compression *compression, struct span bytes, struct error *error)
{
	struct cursor cursor = cursor_over(bytes, false);

	cursor_bytes(&cursor, strlen(GPU_COMPRESSED_MAGIC));

	unsigned version = cursor_u16(&cursor);
	unsigned method = cursor_u16(&cursor);
	uint64_t total = version == 1 ? bytes.size : cursor_unsigned(&cursor, size_field_width(version));
	uint64_t raw_size = cursor_unsigned(&cursor, size_field_width(version));
	struct span hash = cursor_bytes(&cursor, sizeof compression->hash);

	if (!hash.data)
		return error_set(error, "truncated: the header of a compressed bundle is cut short");
	if (version == 0 || version > NEWEST_COMPRESSED_VERSION)
		return error_set(error, "unknown version %u of compressed bundles", version);
	if (method > GPU_ZSTD)
		return error_set(error, "unknown compression method %u", method);
	if (total < cursor.offset || total > bytes.size)
		return error_set(error,
				 "false size or truncated: it claims %" PRIu64 " bytes, and %zu are left",
				 total, bytes.size);
	*compression = (struct gpu_compression){
		.version = version,
		.method = method,
		.raw_size = raw_size,
		.stream = cursor_bytes(&cursor, total - cursor.offset),
	};
	memcpy(compression->hash, hash.data, hash.size);
	return true;
}

static bool check_ratio(uint64_t stored_size, uint64_t raw_size, struct error *error)
{
	if (raw_size <= HARMLESS_SIZE || raw_size / HIGHEST_RATIO <= stored_size)
		return true;
	return error_set(error,
			 "false size or decompression bomb: %" PRIu64 " bytes claim to expand to %" PRIu64,
			 stored_size, raw_size);
}

/* Many small bombs are no better than a large one, so the whole file is held to the ratio too. */
static bool check_expansion(struct gpu_file *file, const struct gpu_compression *compression,
			    struct error *error)
{
	if (!check_ratio(compression->stream.size, compression->raw_size, error))
		return false;
	if (compression->raw_size > (uint64_t)MOST_RAW_GIB << 30)
		return error_set(error, "it expands to more than the limit of %d GiB", MOST_RAW_GIB);
	file->raw_bytes += compression->raw_size;
	return check_ratio(file->bytes.size, file->raw_bytes, error);
}

/* Whether `head` holds all of the table. */
static bool table_is_whole(struct span head)
{
	struct cursor cursor = cursor_over(head, false);

	cursor_bytes(&cursor, strlen(GPU_BUNDLE_MAGIC));
	for (uint64_t left = cursor_u64(&cursor); left && !cursor.failed; left--) {
		cursor_bytes(&cursor, 2 * sizeof(uint64_t));
		cursor_bytes(&cursor, cursor_u64(&cursor));
	}
	return !cursor.failed;
}

/* Decompresses no more than the table needs. */
static bool read_compressed_table(struct gpu_file *file, const struct gpu_compression *compression,
				  struct error *error)
{
	AUTO_FREE uint8_t *bytes = memory_resize(NULL, LARGEST_TABLE_SIZE, 1);
	struct span head = {bytes, MIN(compression->raw_size, USUAL_TABLE_SIZE)};
	uint64_t end = 0;

	if (!codec_decompress_head(compression, bytes, head.size, error))
		return false;
	if (!has_magic(head, GPU_BUNDLE_MAGIC))
		return error_set(error, "the compressed data is not an offload bundle");
	if (!table_is_whole(head)) {
		head.size = MIN(compression->raw_size, LARGEST_TABLE_SIZE);
		if (!codec_decompress_head(compression, bytes, head.size, error))
			return false;
	}
	if (!read_table(file, head, compression->raw_size, &end, error))
		return false;
	return compression->raw_size - end <= MOST_PADDING ||
	       error_set(error,
			 "false size: it claims to expand to %" PRIu64
			 " bytes, but its entries end at %" PRIu64,
			 compression->raw_size, end);
}

bool read_compressed_bundle(struct gpu_file *file, struct span bytes, size_t *size, struct error *error)
{
	struct gpu_bundle *bundle = file_add_bundle(file, GPU_COMPRESSED_BUNDLE, bytes);
	struct gpu_compression *compression = &bundle->compression;

	if (!read_header(compression, bytes, error) || !check_expansion(file, compression, error) ||
	    !read_compressed_table(file, compression, error))
		return false;
	/* Version 1 does not say where its stream ends. */
	if (compression->version == 1 &&
	    !(codec_trim_stream(compression, error) &&
	      check_ratio(compression->stream.size, compression->raw_size, error)))
		return false;
	*size = bundle->stored.size = compression->stream.data + compression->stream.size - bytes.data;
	return true;
}

static void compute_md5(uint8_t digest[MD5_DIGEST_LENGTH], struct span bytes)
{
	MD5_CTX context;

	MD5Init(&context);
	MD5Update(&context, bytes.data, bytes.size);
	MD5Final(digest, &context);
}

uint8_t *gpu_bundle_decompress(const struct gpu_compression *compression, struct error *error)
{
	uint8_t *plain = memory_resize(NULL, compression->raw_size, 1);
	uint8_t digest[MD5_DIGEST_LENGTH];

	if (codec_decompress(compression, plain, error)) {
		compute_md5(digest, (struct span){plain, compression->raw_size});
		if (memcmp(digest, compression->hash, sizeof compression->hash) == 0)
			return plain;
		error_set(error, "wrong hash: the decompressed bytes are not those that were compressed");
	}
	memory_free(plain);
	return NULL;
}

bool gpu_bundle_compress(struct buffer *out, struct span plain, const struct gpu_compression *like,
			 struct error *error)
{
	size_t start = out->bytes.count;
	size_t width = size_field_width(like->version);
	uint8_t digest[MD5_DIGEST_LENGTH];

	compute_md5(digest, plain);
	buffer_append(out, GPU_COMPRESSED_MAGIC, strlen(GPU_COMPRESSED_MAGIC));
	buffer_integer(out, sizeof(uint16_t), like->version);
	buffer_integer(out, sizeof(uint16_t), like->method);

	size_t total_field = out->bytes.count;

	if (like->version > 1)
		buffer_extend(out, width);
	buffer_integer(out, width, plain.size);
	buffer_append(out, digest, sizeof like->hash);
	if (!codec_compress(out, plain, like->method, error))
		return false;
	if (like->version > 1)
		buffer_patch(out, total_field, width, out->bytes.count - start);
	return true;
}

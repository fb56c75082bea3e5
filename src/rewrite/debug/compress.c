#include "rewrite/debug/compress.h"

#include <zlib.h>
#include <zstd.h>

/* Higher levels take much longer, and save little. */
enum {
	ZLIB_LEVEL = 3
};

/* With room for the worst case, only lack of memory makes either library fail. */
static void append_zlib(struct buffer *packed, struct span plain)
{
	size_t start = packed->bytes.count;
	uLongf size = compressBound(plain.size);

	if (compress2(buffer_extend(packed, size), &size, plain.data, plain.size, ZLIB_LEVEL) != Z_OK)
		memory_exhausted();
	packed->bytes.count = start + size;
}

static void append_zstd(struct buffer *packed, struct span plain)
{
	size_t start = packed->bytes.count;
	size_t room = ZSTD_compressBound(plain.size);
	size_t size =
		ZSTD_compress(buffer_extend(packed, room), room, plain.data, plain.size, ZSTD_CLEVEL_DEFAULT);

	if (ZSTD_isError(size))
		memory_exhausted();
	packed->bytes.count = start + size;
}

void dw_compress_like(const struct section *old, struct buffer *contents)
{
	struct span plain = buffer_span(contents);
	struct buffer packed = {0};
	uint32_t method = ELFCOMPRESS_ZLIB;

	if (string_starts_with(old->name, ".zdebug_")) {
		buffer_append(&packed, "ZLIB", strlen("ZLIB"));
		store_unsigned(buffer_extend(&packed, sizeof(uint64_t)), sizeof(uint64_t), true, plain.size);
	} else if (old->header.sh_flags & SHF_COMPRESSED) {
		method = load_unsigned(old->bytes.data, sizeof method, false);
		buffer_append(&packed, old->bytes.data, sizeof(Elf64_Chdr));
		buffer_patch(&packed, offsetof(Elf64_Chdr, ch_size), sizeof(Elf64_Xword), plain.size);
	} else {
		return;
	}
	if (method == ELFCOMPRESS_ZLIB)
		append_zlib(&packed, plain);
	else
		append_zstd(&packed, plain);
	buffer_deinit(contents);
	*contents = packed;
}

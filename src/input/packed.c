#include "input/packed.h"

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/mapping.h"
#include "base/memory.h"
#include "input/packed_codecs.h"

#include <elf.h>
#include <zlib.h>

enum {
	/* Bytes are searched a window at a time. What starts in it may be read this far, as bzip2 needs. */
	WINDOW = MAPPING_STEP,
	LOOKAHEAD = 1 << 20,

	LARGEST_UNPACKED = 16 << 20,
	MOST_LAYERS = 4,
	/* The bytes that decompressors may read and write: at first, and for each byte of the input. */
	WORK_ALLOWANCE = 256 << 20,
	WORK_RATIO = 100,
};

/* Programs that read these formats hold their magic numbers too, so more of each header is checked. */

static uint64_t field(struct span bytes, size_t offset, size_t size, bool big_endian)
{
	struct span part = span_slice(bytes, offset, size);

	return part.data ? load_unsigned(part.data, size, big_endian) : 0;
}

static bool is_elf(struct span bytes)
{
	bool big_endian = field(bytes, EI_DATA, 1, false) == ELFDATA2MSB;
	bool is_64 = field(bytes, EI_CLASS, 1, false) == ELFCLASS64;
	size_t header_size = is_64 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
	/* Both classes end with the same fields, from e_ehsize on. */
	struct span sizes = span_slice(bytes, header_size - 6 * sizeof(uint16_t), 6 * sizeof(uint16_t));
	struct cursor cursor = cursor_over(sizes, big_endian);
	uint64_t type = field(bytes, offsetof(Elf64_Ehdr, e_type), sizeof(uint16_t), big_endian);

	if (type < ET_REL || type > ET_DYN || cursor_u16(&cursor) != header_size)
		return false;
	cursor_u16(&cursor); /* e_phentsize */

	uint16_t segments = cursor_u16(&cursor);

	cursor_u16(&cursor); /* e_shentsize */
	return segments || cursor_u16(&cursor);
}

static bool is_pe(struct span bytes)
{
	enum {
		HEADER_POINTER_OFFSET = 0x3c
	};
	uint64_t header = field(bytes, HEADER_POINTER_OFFSET, sizeof(uint32_t), false);

	return header < IDENTIFY_HEAD_SIZE && span_starts_with(span_slice(bytes, header, 4), "PE\0\0", 4);
}

static bool is_mach_o(struct span bytes)
{
	enum {
		FIRST_64_BIT_CPU = 0x1000001,
		LAST_64_BIT_CPU = 0x10000ff,
		LAST_FILE_TYPE = 12,
	};
	struct cursor cursor = cursor_over(bytes, false);

	cursor_u32(&cursor); /* magic */

	uint32_t cpu = cursor_u32(&cursor);

	cursor_u32(&cursor); /* cpusubtype */

	uint32_t type = cursor_u32(&cursor);

	return cpu >= FIRST_64_BIT_CPU && cpu <= LAST_64_BIT_CPU && type >= 1 && type <= LAST_FILE_TYPE;
}

static bool is_squashfs(struct span bytes)
{
	enum {
		BLOCK_SIZE_OFFSET = 12,
		BLOCK_LOG_OFFSET = 22,
	};
	uint64_t block_log = field(bytes, BLOCK_LOG_OFFSET, sizeof(uint16_t), false);

	return block_log >= 12 && block_log <= 20 &&
	       field(bytes, BLOCK_SIZE_OFFSET, sizeof(uint32_t), false) == UINT64_C(1) << block_log;
}

static bool is_7zip(struct span bytes)
{
	enum {
		CRC_OFFSET = 8,
		LOCATOR_OFFSET = 12,
		LOCATOR_SIZE = 20,
	};
	struct span locator = span_slice(bytes, LOCATOR_OFFSET, LOCATOR_SIZE);

	return locator.data &&
	       crc32_z(0, locator.data, locator.size) == field(bytes, CRC_OFFSET, sizeof(uint32_t), false);
}

/* The header at the end of a packed file. */
static bool is_upx(struct span bytes)
{
	enum {
		VERSION_OFFSET = 4,
		OLDEST_VERSION = 10,
		NEWEST_VERSION = 31,
		CHECKSUM_OFFSET = 31,
		CHECKSUM_MODULUS = 251,
	};
	uint64_t version = field(bytes, VERSION_OFFSET, 1, false);
	uint64_t sum = 0;

	for (size_t i = VERSION_OFFSET; i < CHECKSUM_OFFSET; i++)
		sum += field(bytes, i, 1, false);
	return version >= OLDEST_VERSION && version <= NEWEST_VERSION &&
	       sum % CHECKSUM_MODULUS == field(bytes, CHECKSUM_OFFSET, 1, false);
}

static bool is_bzip2(struct span bytes)
{
	return identify(bytes).format == FORMAT_BZIP2;
}

/* Its signature is weak, so only the usual header counts: one that leaves the size open. */
static bool is_lzma(struct span bytes)
{
	enum {
		SIZE_OFFSET = 5,
		LARGEST_DICTIONARY = 64 << 20,
	};
	uint64_t dictionary = field(bytes, 1, sizeof(uint32_t), false);

	return field(bytes, SIZE_OFFSET, sizeof(uint64_t), false) == UINT64_MAX && dictionary &&
	       dictionary <= LARGEST_DICTIONARY;
}

struct signature {
	const char *magic;
	size_t length;
	const char *description;
	bool (*confirm)(struct span bytes); /* or NULL */
	packed_codec *unpack;               /* NULL if finding it is enough */
};

enum signature_id {
	NO_SIGNATURE,
	ELF,
	PE,
	MACH_O,
	SQUASHFS,
	SEVEN_ZIP,
	UPX,
	GZIP,
	ZLIB,
	ZIP,
	ZSTD,
	XZ,
	LZMA,
	LZIP,
	LZ4,
	BZIP2,
};

#define MAGIC(text) text, sizeof(text) - 1

static const struct signature signatures[] = {
	[ELF] = {MAGIC(ELFMAG), "an ELF file", is_elf, NULL},
	[PE] = {MAGIC("MZ"), "a PE file", is_pe, NULL},
	[MACH_O] = {MAGIC("\xcf\xfa\xed\xfe"), "a Mach-O file", is_mach_o, NULL},
	[SQUASHFS] = {MAGIC("hsqs"), "a SquashFS image", is_squashfs, NULL},
	[SEVEN_ZIP] = {MAGIC("7z\xbc\xaf\x27\x1c"), "a 7-Zip archive", is_7zip, NULL},
	[UPX] = {MAGIC("UPX!"), "a program packed by UPX", is_upx, NULL},
	[GZIP] = {MAGIC("\x1f\x8b\x08"), "gzip data", NULL, packed_inflate},
	[ZLIB] = {MAGIC("\x78"), "zlib data", NULL, packed_inflate},
	[ZIP] = {MAGIC("PK\3\4"), "a zip archive", NULL, packed_unzip_member},
	[ZSTD] = {MAGIC("\x28\xb5\x2f\xfd"), "zstd data", NULL, packed_unzstd},
	[XZ] = {MAGIC("\3757zXZ\0"), "xz data", NULL, packed_unxz},
	[LZMA] = {MAGIC("]\0\0"), "LZMA data", is_lzma, packed_decompress},
	[LZIP] = {MAGIC("LZIP\1"), "lzip data", NULL, packed_decompress},
	[LZ4] = {MAGIC("\x04\x22\x4d\x18"), "LZ4 data", NULL, packed_decompress},
	[BZIP2] = {MAGIC("BZh"), "bzip2 data", is_bzip2, packed_decompress},
};

#define PAIR(first, second) ((first) | (second) << 8)

/* By a signature's first two bytes, so that most positions cost one look-up. */
static const uint8_t signature_ids[UINT16_MAX + 1] = {
	[PAIR(0x7f, 'E')] = ELF,     [PAIR('M', 'Z')] = PE,        [PAIR(0xcf, 0xfa)] = MACH_O,
	[PAIR('h', 's')] = SQUASHFS, [PAIR('7', 'z')] = SEVEN_ZIP, [PAIR('U', 'P')] = UPX,
	[PAIR(0x1f, 0x8b)] = GZIP,   [PAIR(0x78, 0x01)] = ZLIB,    [PAIR(0x78, 0x5e)] = ZLIB,
	[PAIR(0x78, 0x9c)] = ZLIB,   [PAIR(0x78, 0xda)] = ZLIB,    [PAIR('P', 'K')] = ZIP,
	[PAIR(0x28, 0xb5)] = ZSTD,   [PAIR(0xfd, '7')] = XZ,       [PAIR(']', 0)] = LZMA,
	[PAIR('L', 'Z')] = LZIP,     [PAIR(0x04, 0x22)] = LZ4,     [PAIR('B', 'Z')] = BZIP2,
};

struct search {
	int64_t work_left;
	unsigned layers; /* of compression around the bytes at hand */
};

static char *search_bytes(struct search *search, struct span bytes, size_t starts);

static struct unpacked unpack(struct search *search, const struct signature *signature, struct span bytes,
			      uint8_t *output, size_t room)
{
	struct unpacked unpacked = signature->unpack(bytes, output, room);

	search->work_left -= (int64_t)(unpacked.consumed + unpacked.size);
	return unpacked;
}

/* Most compressed data is pictures and text, of which only the start is decompressed. */
static bool starts_like_binary(struct span head)
{
	enum file_format format = identify(head).format;

	return head.size >= sizeof(Elf32_Ehdr) && format != FORMAT_OTHER && format != FORMAT_SCRIPT &&
	       format != FORMAT_LZMA;
}

static char *search_compressed(struct search *search, const struct signature *signature, struct span bytes)
{
	if (search->work_left < 0 || search->layers == MOST_LAYERS)
		return memory_string("more compressed data than can be searched");

	uint8_t head[IDENTIFY_HEAD_SIZE];
	struct unpacked start = unpack(search, signature, bytes, head, sizeof head);

	if (start.is_unreadable)
		return memory_format("an encrypted or unreadable member, in %s", signature->description);
	if (!starts_like_binary((struct span){head, start.size}))
		return NULL;

	AUTO_FREE uint8_t *output = memory_resize(NULL, LARGEST_UNPACKED, 1);
	struct unpacked unpacked = unpack(search, signature, bytes, output, LARGEST_UNPACKED);

	search->layers++;

	AUTO_FREE char *inner = search_bytes(search, (struct span){output, unpacked.size}, unpacked.size);

	search->layers--;
	if (!inner && unpacked.is_whole)
		return NULL;
	return memory_format("%s, in %s", inner ? inner : "an archive that is too long to search",
			     signature->description);
}

static char *try_signature(struct search *search, const struct signature *signature, struct span bytes)
{
	if (!span_starts_with(bytes, signature->magic, signature->length) ||
	    (signature->confirm && !signature->confirm(bytes)))
		return NULL;
	return signature->unpack ? search_compressed(search, signature, bytes)
				 : memory_string(signature->description);
}

static enum signature_id id_at(const uint8_t *bytes)
{
	return signature_ids[load_unsigned(bytes, sizeof(uint16_t), false)];
}

/* The first position from `offset` that may have a signature, or `end`. Reads the byte at `end` too. */
static size_t skip_to_candidate(const uint8_t *bytes, size_t offset, size_t end)
{
	while (offset + 4 <= end && !(id_at(bytes + offset) | id_at(bytes + offset + 1) |
				      id_at(bytes + offset + 2) | id_at(bytes + offset + 3)))
		offset += 4;
	while (offset < end && !id_at(bytes + offset))
		offset++;
	return offset;
}

/* Tries the first `starts` positions. */
static char *search_bytes(struct search *search, struct span bytes, size_t starts)
{
	size_t end = bytes.size ? MIN(starts, bytes.size - 1) : 0;
	char *found = NULL;

	for (size_t offset = 0; !found && (offset = skip_to_candidate(bytes.data, offset, end)) < end;
	     offset++)
		found = try_signature(search, &signatures[id_at(bytes.data + offset)],
				      span_slice(bytes, offset, bytes.size - offset));
	return found;
}

/* `bytes` are the window and what follows it. */
static char *search_window(struct search *search, struct span bytes)
{
	size_t starts = MIN(bytes.size, WINDOW);

	search->work_left += (int64_t)starts * WORK_RATIO;
	/* Text, which has no zero byte, is passed over many times faster. */
	return memchr(bytes.data, 0, bytes.size) ? search_bytes(search, bytes, starts) : NULL;
}

char *packed_find(struct span bytes, bool is_mapped)
{
	struct search search = {.work_left = WORK_ALLOWANCE};
	char *found = NULL;

	for (size_t offset = 0; !found && offset < bytes.size; offset += WINDOW) {
		size_t left = bytes.size - offset;

		found = search_window(&search, span_slice(bytes, offset, MIN(left, WINDOW + LOOKAHEAD)));
		if (is_mapped && left > WINDOW)
			mapping_give_back(span_slice(bytes, offset, WINDOW));
	}
	return found;
}

static void fill_window(struct buffer *window, struct stream *stream)
{
	uint8_t block[STREAM_BLOCK_SIZE];
	size_t size;

	while (window->bytes.count < WINDOW + LOOKAHEAD && (size = stream_read(stream, block, sizeof block)))
		buffer_append(window, block, size);
}

char *packed_find_in_stream(struct stream *stream)
{
	CLEANUP(buffer_deinit) struct buffer window = {0};
	struct search search = {.work_left = WORK_ALLOWANCE};
	char *found = NULL;

	for (fill_window(&window, stream); !found && window.bytes.count; fill_window(&window, stream)) {
		size_t searched = MIN(window.bytes.count, WINDOW);

		found = search_window(&search, buffer_span(&window));
		window.bytes.count -= searched;
		memmove(window.bytes.items, window.bytes.items + searched, window.bytes.count);
	}
	return found;
}

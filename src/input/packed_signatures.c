#include "input/packed_signatures.h"

#include "base/cursor.h"
#include "input/identify.h"

#include <elf.h>
#include <zlib.h>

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
		CPU_IS_64_BIT = 0x1000000,
		LAST_CPU = 0xff,
		LAST_FILE_TYPE = 12,
	};
	struct cursor cursor = cursor_over(bytes, false);

	bool is_64 = cursor_u32(&cursor) & 1; /* the two magic numbers differ in this bit */
	uint32_t cpu = cursor_u32(&cursor) - (is_64 ? CPU_IS_64_BIT : 0);

	cursor_u32(&cursor); /* cpusubtype */

	uint32_t type = cursor_u32(&cursor);

	return cpu >= 1 && cpu <= LAST_CPU && type >= 1 && type <= LAST_FILE_TYPE;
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

static bool is_xz(struct span bytes)
{
	enum {
		FLAGS_OFFSET = 6,
		FLAGS_SIZE = 2,
	};
	struct span flags = span_slice(bytes, FLAGS_OFFSET, FLAGS_SIZE);

	return flags.data && crc32_z(0, flags.data, flags.size) ==
				     field(bytes, FLAGS_OFFSET + FLAGS_SIZE, sizeof(uint32_t), false);
}

/* CUDA compresses the ELF files in it by a method that has no signature. */
static bool is_cuda_bundle(struct span bytes)
{
	enum {
		SIZE_OFFSET = 8,
		FIRST_KIND_OFFSET = 16,
		PTX = 1,
		CUBIN = 2,
	};
	uint64_t size = field(bytes, SIZE_OFFSET, sizeof(uint64_t), false);
	uint64_t kind = field(bytes, FIRST_KIND_OFFSET, sizeof(uint16_t), false);

	return size && size <= UINT32_MAX && (kind == PTX || kind == CUBIN);
}

static bool is_bzip2(struct span bytes)
{
	return identify(bytes).format == FORMAT_BZIP2;
}

/* Its signature is weak, so only the usual headers count. */
static bool is_lzma(struct span bytes)
{
	enum {
		SIZE_OFFSET = 5,
		LARGEST_DICTIONARY = 64 << 20,
	};
	uint64_t dictionary = field(bytes, 1, sizeof(uint32_t), false);
	uint64_t size = field(bytes, SIZE_OFFSET, sizeof(uint64_t), false);

	if (!dictionary || dictionary > LARGEST_DICTIONARY)
		return false;
	/* Tables of numbers often look like a header with a size, but what follows them is not random. */
	return size == UINT64_MAX || (size && size <= UINT32_MAX && identify_looks_random(bytes));
}

enum signature_id {
	NO_SIGNATURE,
	ELF,
	PE,
	MACH_O,
	MACH_O_32,
	SQUASHFS,
	SEVEN_ZIP,
	UPX,
	CUDA,
	OPENSSL,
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

static const struct packed_signature signatures[] = {
	[ELF] = {MAGIC(ELFMAG), "an ELF file", is_elf, NULL},
	[PE] = {MAGIC("MZ"), "a PE file", is_pe, NULL},
	[MACH_O] = {MAGIC("\xcf\xfa\xed\xfe"), "a Mach-O file", is_mach_o, NULL},
	[MACH_O_32] = {MAGIC("\xce\xfa\xed\xfe"), "a Mach-O file", is_mach_o, NULL},
	[SQUASHFS] = {MAGIC("hsqs"), "a SquashFS image", is_squashfs, NULL},
	[SEVEN_ZIP] = {MAGIC("7z\xbc\xaf\x27\x1c"), "a 7-Zip archive", is_7zip, NULL},
	[UPX] = {MAGIC("UPX!"), "a program packed by UPX", is_upx, NULL},
	[CUDA] = {MAGIC("\x50\xed\x55\xba\1\0\x10\0"), "a GPU code bundle", is_cuda_bundle, NULL},
	[OPENSSL] = {MAGIC("Salted__"), "encrypted data", identify_looks_random, NULL},
	[GZIP] = {MAGIC("\x1f\x8b\x08"), "gzip data", NULL, packed_inflate},
	[ZLIB] = {MAGIC("\x78"), "zlib data", NULL, packed_inflate},
	[ZIP] = {MAGIC("PK\3\4"), "a zip archive", NULL, packed_unzip_member},
	[ZSTD] = {MAGIC("\x28\xb5\x2f\xfd"), "zstd data", NULL, packed_unzstd},
	[XZ] = {MAGIC("\3757zXZ\0"), "xz data", is_xz, packed_unxz},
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
	[PAIR(0x50, 0xed)] = CUDA,   [PAIR('S', 'a')] = OPENSSL,   [PAIR(0xce, 0xfa)] = MACH_O_32,
};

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

const struct packed_signature *packed_next_signature(struct span bytes, size_t *offset, size_t end)
{
	end = bytes.size ? MIN(end, bytes.size - 1) : 0;
	for (size_t at = *offset; (at = skip_to_candidate(bytes.data, at, end)) < end; at++) {
		const struct packed_signature *signature = &signatures[id_at(bytes.data + at)];
		struct span rest = span_slice(bytes, at, bytes.size - at);

		if (span_starts_with(rest, signature->magic, signature->length) &&
		    (!signature->confirm || signature->confirm(rest))) {
			*offset = at;
			return signature;
		}
	}
	return NULL;
}

#include "input/identify.h"

#include "base/cursor.h"

#include <ctype.h>
#include <elf.h>
#include <stdlib.h>

struct signature {
	size_t offset;
	const char *magic;
	size_t length;
	struct identity identity;
};

#define MAGIC(text) text, sizeof(text) - 1

/* The first match counts. A tar file starts with a member's name, which may look like any magic. */
static const struct signature signatures[] = {
	{0, MAGIC(ELFMAG), {FORMAT_ELF, "ELF"}},
	{0, MAGIC("!<arch>\ndebian-binary"), {FORMAT_DEB, "Debian package"}},
	{0, MAGIC("!<arch>\n"), {FORMAT_AR, "ar archive"}},
	{0, MAGIC("!<thin>\n"), {FORMAT_THIN_AR, "thin archive"}},
	{257, MAGIC("ustar\0"), {FORMAT_TAR, "tar archive"}},
	{257, MAGIC("ustar  \0"), {FORMAT_TAR, "tar archive"}},
	{0, MAGIC("PK\3\4"), {FORMAT_ZIP, "zip archive"}},
	{0, MAGIC("PK\5\6"), {FORMAT_ZIP, "zip archive"}},
	{0, MAGIC("JM\1\0PK\3\4"), {FORMAT_ZIP, "Java module"}},
	{0, MAGIC("\xed\xab\xee\xdb"), {FORMAT_RPM, "RPM package"}},
	{0, MAGIC("\x1f\x8b\x08"), {FORMAT_GZIP, "gzip data"}},
	{4, MAGIC("1AY&SY"), {FORMAT_BZIP2, "bzip2 data"}},
	{0, MAGIC("\3757zXZ\0"), {FORMAT_XZ, "xz data"}},
	{0, MAGIC("]\0\0"), {FORMAT_LZMA, "data"}},
	{0, MAGIC("LZIP\1"), {FORMAT_LZIP, "lzip data"}},
	{0, MAGIC("\x04\x22\x4d\x18"), {FORMAT_LZ4, "LZ4 data"}},
	{0, MAGIC("\x28\xb5\x2f\xfd"), {FORMAT_ZSTD, "zstd data"}},
	{0, MAGIC("\x50\x2a\x4d\x18"), {FORMAT_ZSTD, "zstd data"}}, /* pzstd's skippable frame */
	{0, MAGIC("BC\xc0\xde"), {FORMAT_FOREIGN, "LLVM bitcode"}},
	{0, MAGIC("\xde\xc0\x17\x0b"), {FORMAT_FOREIGN, "LLVM bitcode"}},
	{0, MAGIC("\xcf\xfa\xed\xfe"), {FORMAT_FOREIGN, "Mach-O"}},
	{0, MAGIC("\xce\xfa\xed\xfe"), {FORMAT_FOREIGN, "Mach-O"}},
	{0, MAGIC("\xfe\xed\xfa"), {FORMAT_FOREIGN, "Mach-O"}},
	{0, MAGIC("\0asm"), {FORMAT_FOREIGN, "WebAssembly"}},
	{0, MAGIC("go object "), {FORMAT_FOREIGN, "Go object"}},
	{56, MAGIC("ARM\x64"), {FORMAT_FOREIGN, "Linux boot image"}},
	{514, MAGIC("HdrS"), {FORMAT_FOREIGN, "Linux boot image"}},
	{0, MAGIC("\x27\x05\x19\x56"), {FORMAT_FOREIGN, "U-Boot image"}},
	{0, MAGIC("ANDROID!"), {FORMAT_FOREIGN, "Android boot image"}},
	{0, MAGIC("UF2\nWQ]\x9e"), {FORMAT_FOREIGN, "UF2 firmware"}},
	{0, MAGIC("\x03\xf0\0\0\0\0\0\0"), {FORMAT_FOREIGN, "GOFF object"}},
	{0, MAGIC("hsqs"), {FORMAT_FOREIGN, "SquashFS image"}},
	{0, MAGIC("7z\xbc\xaf\x27\x1c"), {FORMAT_7ZIP, "7-Zip archive"}},
	{0, MAGIC("\x45\x3d\xcd\x28"), {FORMAT_FOREIGN, "cramfs image"}},
	{0, MAGIC("UBI#\1"), {FORMAT_FOREIGN, "UBI image"}},
	{0, MAGIC("QFI\xfb"), {FORMAT_FOREIGN, "QCOW disk image"}},
	{0, MAGIC("Rar!\x1a\7"), {FORMAT_FOREIGN, "RAR archive"}},
	{0, MAGIC("xar!\0"), {FORMAT_FOREIGN, "xar archive"}},
	{0, MAGIC("MSCF\0\0\0\0"), {FORMAT_FOREIGN, "cabinet archive"}},
	{0, MAGIC("\x89LZO\0"), {FORMAT_FOREIGN, "lzop data"}},
	{0, MAGIC("\x1f\x9d\x90"), {FORMAT_FOREIGN, "compress(1) data"}},
	{0, MAGIC("\x02\x21\x4c\x18"), {FORMAT_FOREIGN, "legacy LZ4 data"}},
	{0, MAGIC("__CLANG_OFFLOAD_BUNDLE__"), {FORMAT_FOREIGN, "GPU code bundle"}},
	{0, MAGIC("CCOB\1\0"), {FORMAT_FOREIGN, "GPU code bundle"}},
	{0, MAGIC("CCOB\2\0"), {FORMAT_FOREIGN, "GPU code bundle"}},
	{0, MAGIC("CCOB\3\0"), {FORMAT_FOREIGN, "GPU code bundle"}},
	{0, MAGIC("\x10\xff\x10\xad"), {FORMAT_FOREIGN, "GPU code bundle"}},
	{0, MAGIC("\x50\xed\x55\xba"), {FORMAT_FOREIGN, "GPU code bundle"}},
	{0, MAGIC("\xca\xfe\xba\xbf"), {FORMAT_FOREIGN, "Mach-O"}},
	{12, MAGIC("\xc7\xa1\xba\xd1\xee\xba\xa9\x4b"), {FORMAT_FOREIGN, "COFF object"}},
	{0, MAGIC("Salted__"), {FORMAT_FOREIGN, "encrypted data"}},
	{0, MAGIC("age-encryption.org/v1\n"), {FORMAT_FOREIGN, "encrypted data"}},
	{0, MAGIC("-----BEGIN AGE ENCRYPTED FILE-----"), {FORMAT_FOREIGN, "encrypted data"}},
	{0, MAGIC("-----BEGIN PGP MESSAGE-----"), {FORMAT_FOREIGN, "OpenPGP message"}},
	{0, MAGIC("LUKS\xba\xbe"), {FORMAT_FOREIGN, "encrypted disk image"}},
	{0, MAGIC("#!"), {FORMAT_SCRIPT, "script"}},
};

static bool is_text(struct span head)
{
	for (size_t i = 0; i < head.size; i++)
		if (head.data[i] < ' ' && !isspace(head.data[i]) && head.data[i] != '\033')
			return false;
	return true;
}

static bool is_linker_script(struct span head)
{
	static const char *const phrases[] = {
		"GNU ld script", "OUTPUT_FORMAT", "GROUP (", "GROUP(", "INPUT (", "INPUT(", "SECTIONS",
	};

	for (size_t i = 0; i < ARRAY_LENGTH(phrases); i++)
		if (memmem(head.data, head.size, phrases[i], strlen(phrases[i])))
			return true;
	return false;
}

/* Where a universal Mach-O file counts its parts, a Java class has its version, which is larger. */
static struct identity identify_cafebabe(struct span head)
{
	enum {
		FIRST_JAVA_VERSION = 45
	};
	struct cursor cursor = cursor_over(head, true);

	cursor_u32(&cursor);
	return cursor_u32(&cursor) < FIRST_JAVA_VERSION ? (struct identity){FORMAT_FOREIGN, "Mach-O"}
							: (struct identity){FORMAT_OTHER, "Java class"};
}

/* The magic is only digits, as a table of numbers may start with too. So are the fields that follow. */
static bool is_cpio(struct span head)
{
	enum {
		SHORTEST_HEADER = 76
	};

	if (!span_starts_with(head, MAGIC("07070")) || head.size < SHORTEST_HEADER || is_text(head))
		return false;
	for (size_t i = 0; i < SHORTEST_HEADER; i++)
		if (!isxdigit(head.data[i]))
			return false;
	return true;
}

/* An object has no magic, but a machine, some sections and no optional header. */
static bool is_coff_object(struct span head)
{
	enum {
		I386 = 0x14c,
		THUMB = 0x1c4,
		AMD64 = 0x8664,
		ARM64 = 0xaa64,
		ARM64EC = 0xa641,
		/* AIX writes these with the other byte order. */
		XCOFF32 = 0xdf01,
		XCOFF64 = 0xf701,
		OPTIONAL_HEADER_SIZE_OFFSET = 16,
	};
	static const uint16_t machines[] = {I386, THUMB, AMD64, ARM64, ARM64EC, XCOFF32, XCOFF64};
	struct cursor cursor = cursor_over(head, false);
	uint16_t machine = cursor_u16(&cursor);
	uint16_t sections = cursor_u16(&cursor);
	bool is_known = false;

	for (size_t i = 0; i < ARRAY_LENGTH(machines); i++)
		is_known |= machine == machines[i];
	cursor_seek(&cursor, OPTIONAL_HEADER_SIZE_OFFSET);
	return is_known && sections && cursor_u16(&cursor) == 0 && !cursor.failed;
}

/* Intel HEX and S-records: a mark, and then hexadecimal bytes that add up to a fixed sum. */
static bool starts_with_record(struct span head, const char *mark, uint8_t right_sum)
{
	enum {
		FEWEST_BYTES = 4
	};
	size_t offset = strlen(mark);
	size_t count = 0;
	uint8_t sum = 0;

	if (!span_starts_with(head, mark, offset))
		return false;
	for (; offset + 2 < head.size && isxdigit(head.data[offset]); offset += 2, count++) {
		const char digits[] = {(char)head.data[offset], (char)head.data[offset + 1], 0};

		sum += strtoul(digits, NULL, 16);
	}
	return count >= FEWEST_BYTES && sum == right_sum && isspace(head.data[offset]);
}

static struct identity identify_text(struct span head)
{
	if (starts_with_record(head, ":", 0) || starts_with_record(head, "S0", UINT8_MAX))
		return (struct identity){FORMAT_FOREIGN, "firmware in hexadecimal records"};
	return (struct identity){FORMAT_OTHER, is_linker_script(head) ? "linker script" : "text"};
}

/* It starts with a packet that holds the session key, for a passphrase or for a public key. */
static bool is_encrypted_openpgp(struct span head)
{
	enum {
		FOR_PASSPHRASE = 0x8c,
		PASSPHRASE_VERSION = 4,
		FOR_KEY = 0x84,
		FOR_LONG_KEY = 0x85,
		KEY_VERSION = 3,
		FIRST_DATA_TAG = 0xc0,
	};
	struct cursor cursor = cursor_over(head, true);
	uint8_t tag = cursor_u8(&cursor);

	if (tag != FOR_PASSPHRASE && tag != FOR_KEY && tag != FOR_LONG_KEY)
		return false;

	struct span packet = cursor_bytes(&cursor, cursor_unsigned(&cursor, tag == FOR_LONG_KEY ? 2 : 1));
	uint8_t next_tag = cursor_u8(&cursor);

	return packet.size && packet.data[0] == (tag == FOR_PASSPHRASE ? PASSPHRASE_VERSION : KEY_VERSION) &&
	       (next_tag == FOR_KEY || next_tag == FOR_LONG_KEY || next_tag >= FIRST_DATA_TAG);
}

static struct identity identify_without_signature(struct span head)
{
	if (head.size == 0)
		return (struct identity){FORMAT_OTHER, "empty"};
	if (head.size < SELFMAG && memcmp(head.data, ELFMAG, head.size) == 0)
		return (struct identity){FORMAT_FOREIGN, "truncated ELF"};
	if (is_cpio(head))
		return (struct identity){FORMAT_CPIO, "cpio archive"};
	if (is_text(head))
		return identify_text(head);
	if (span_starts_with(head, MAGIC("\xca\xfe\xba\xbe")))
		return identify_cafebabe(head);
	if (span_starts_with(head, MAGIC("MZ")))
		return (struct identity){FORMAT_FOREIGN, "PE"};
	if (is_coff_object(head))
		return (struct identity){FORMAT_FOREIGN, "COFF object"};
	if (is_encrypted_openpgp(head))
		return (struct identity){FORMAT_FOREIGN, "OpenPGP message"};
	return (struct identity){FORMAT_OTHER, "data"};
}

struct identity identify(struct span bytes)
{
	struct span head = {bytes.data, MIN(bytes.size, IDENTIFY_HEAD_SIZE)};

	for (size_t i = 0; i < ARRAY_LENGTH(signatures); i++) {
		const struct signature *signature = &signatures[i];
		struct span field = span_slice(head, signature->offset, signature->length);

		if (field.data && memcmp(field.data, signature->magic, field.size) == 0)
			return signature->identity;
	}
	return identify_without_signature(head);
}

bool identify_looks_random(struct span bytes)
{
	enum {
		SAMPLE_SIZE = 512,
		/* Random bytes have 221 values on average. Machine code and text have far fewer. */
		FEWEST_VALUES = 190,
	};
	struct span sample = span_slice(bytes, 0, SAMPLE_SIZE);
	bool is_seen[UINT8_MAX + 1] = {0};
	size_t values = 0;

	for (size_t i = 0; i < sample.size; i++) {
		values += !is_seen[sample.data[i]];
		is_seen[sample.data[i]] = true;
	}
	return values >= FEWEST_VALUES;
}

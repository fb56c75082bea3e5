#include "input/identify.h"

#include "base/cursor.h"

#include <ctype.h>
#include <elf.h>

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
		AMD64 = 0x8664,
		ARM64 = 0xaa64,
		OPTIONAL_HEADER_SIZE_OFFSET = 16,
	};
	struct cursor cursor = cursor_over(head, false);
	uint16_t machine = cursor_u16(&cursor);
	uint16_t sections = cursor_u16(&cursor);

	cursor_seek(&cursor, OPTIONAL_HEADER_SIZE_OFFSET);
	return (machine == I386 || machine == AMD64 || machine == ARM64) && sections &&
	       cursor_u16(&cursor) == 0 && !cursor.failed;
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
		return (struct identity){FORMAT_OTHER, is_linker_script(head) ? "linker script" : "text"};
	if (span_starts_with(head, MAGIC("\xca\xfe\xba\xbe")))
		return identify_cafebabe(head);
	if (span_starts_with(head, MAGIC("MZ")))
		return (struct identity){FORMAT_FOREIGN, "PE"};
	if (is_coff_object(head))
		return (struct identity){FORMAT_FOREIGN, "COFF object"};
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

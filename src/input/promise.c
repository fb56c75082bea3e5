#include "input/promise.h"

#include <strings.h>

#define SUFFIXES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define COMPRESSORS ".gz", ".bz2", ".xz", ".lzma", ".lz", ".lz4", ".zst"
/* These have no signature, so only the name tells what they hold. */
#define OPAQUE_FORMS ".br", ".enc", ".aes"
#define BINARIES ".so", ".ko", ".o", ".node", ".dll", ".dylib", ".exe"

/* A name that ends in one of `suffixes`, and then in one of `last_suffixes` unless that is NULL. */
struct ending {
	enum promise promise;
	const char *const *suffixes;
	const char *const *last_suffixes;
};

/* The first match counts. */
static const struct ending endings[] = {
	{PROMISES_TAR, SUFFIXES(".tar"), NULL},
	{PROMISES_COMPRESSED_TAR, SUFFIXES(".tar"), SUFFIXES(COMPRESSORS)},
	{PROMISES_COMPRESSED_TAR, SUFFIXES(".tgz", ".tbz", ".tbz2", ".txz", ".tzst", ".crate"), NULL},
	{PROMISES_DEB, SUFFIXES(".deb", ".udeb", ".ddeb"), NULL},
	{PROMISES_ARCHIVE,
	 SUFFIXES(".rpm", ".whl", ".conda", ".zip", ".jar", ".war", ".aar", ".apk", ".jmod", ".nupkg",
		  ".vsix", ".pyz", ".7z", ".cpio"),
	 NULL},
	{PROMISES_ARCHIVE, SUFFIXES(".cpio"), SUFFIXES(COMPRESSORS)},
	{PROMISES_STATIC_LIBRARY, SUFFIXES(".a", ".rlib"), NULL},
	{PROMISES_BINARY, SUFFIXES(BINARIES), NULL},
	{PROMISES_BINARY, SUFFIXES(BINARIES), SUFFIXES(COMPRESSORS, OPAQUE_FORMS)},
	{PROMISES_BINARY, SUFFIXES(".tar", ".tar.gz", ".tgz", ".zip"), SUFFIXES(OPAQUE_FORMS)},
	{PROMISES_BINARY,
	 SUFFIXES(".AppImage", ".snap", ".squashfs", ".erofs", ".iso", ".dmg", ".msi", ".flatpak"), NULL},
	{PROMISES_COMPRESSED_FILE, SUFFIXES(COMPRESSORS), NULL},
};

/* If the first `*length` bytes of the name end in one of the suffixes, takes that off. */
static bool cut_suffix(const char *name, size_t *length, const char *const *suffixes)
{
	for (; *suffixes; suffixes++) {
		size_t size = strlen(*suffixes);

		if (size <= *length && strncasecmp(name + *length - size, *suffixes, size) == 0) {
			*length -= size;
			return true;
		}
	}
	return false;
}

/* As libc.so.6 or libz.so.1.3.1. */
static bool is_numbered_library(const char *name)
{
	size_t length = strlen(name);

	for (const char *dot; (dot = memrchr(name, '.', length)); length = (size_t)(dot - name)) {
		size_t digits = strspn(dot + 1, "0123456789");

		if (digits == 0 || dot + 1 + digits != name + length)
			break;
	}
	return cut_suffix(name, &length, SUFFIXES(".so"));
}

enum promise promise_of_file(const char *path, bool is_executable)
{
	const char *name = basename(path);

	/* A container layer's mark for a deleted file, and macOS's attributes of one. */
	if (string_starts_with(name, ".wh.") || string_starts_with(name, "._"))
		return PROMISES_NOTHING;
	for (const struct ending *ending = endings; ending < endings + ARRAY_LENGTH(endings); ending++) {
		size_t length = strlen(name);

		if ((!ending->last_suffixes || cut_suffix(name, &length, ending->last_suffixes)) &&
		    cut_suffix(name, &length, ending->suffixes))
			return ending->promise;
	}
	if (is_numbered_library(name))
		return PROMISES_BINARY;
	return is_executable && !strchr(name, '.') ? PROMISES_PROGRAM : PROMISES_NOTHING;
}

bool promise_is_archive(enum promise promise)
{
	return promise >= PROMISES_STATIC_LIBRARY;
}

/* What a server or Git LFS leaves in place of a file. Other text may just be marked executable in error. */
static bool is_placeholder(struct span head)
{
	static const char lfs_pointer[] = "version https://git-lfs";

	return span_starts_with(head, "<", 1) || span_starts_with(head, lfs_pointer, strlen(lfs_pointer));
}

bool promise_allows(enum promise promise, struct span head, bool was_compressed)
{
	struct identity identity = identify(head);
	/* glibc's libm.a and libc.so are linker scripts, and a universal library for macOS is Mach-O. */
	bool stands_for_library = identity.format == FORMAT_FOREIGN || identity.format == FORMAT_THIN_AR ||
				  strcmp(identity.description, "linker script") == 0;

	switch (promise) {
	case PROMISES_NOTHING:
		return true;
	case PROMISES_COMPRESSED_FILE:
		return was_compressed;
	case PROMISES_PROGRAM:
		return identity.format != FORMAT_OTHER ||
		       (strcmp(identity.description, "text") == 0 && !is_placeholder(head));
	case PROMISES_BINARY:
		return stands_for_library || identity.format == FORMAT_SCRIPT;
	case PROMISES_STATIC_LIBRARY:
		return stands_for_library;
	default:
		return false;
	}
}

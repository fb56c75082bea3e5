#include "input/promise.h"

#include <fnmatch.h>

#define COMPRESSED "@(.gz|.bz2|.xz|.lzma|.lz|.lz4|.zst)"

struct suffix {
	const char *pattern;
	enum promise promise;
};

/* The first match counts. */
static const struct suffix suffixes[] = {
	/* A container layer's mark for a deleted file, and macOS's attributes of one. */
	{"@(.wh.|._)*", PROMISES_NOTHING},
	{"*.tar", PROMISES_TAR},
	{"*.@(tar" COMPRESSED "|tgz|tbz|tbz2|txz|tzst|crate)", PROMISES_COMPRESSED_TAR},
	{"*.?([du])deb", PROMISES_DEB},
	{"*.@(rpm|whl|conda|zip|jar|war|aar|apk|jmod|nupkg|vsix|pyz|7z|cpio?(" COMPRESSED "))",
	 PROMISES_ARCHIVE},
	{"*.@(a|rlib)", PROMISES_STATIC_LIBRARY},
	{"*.@(so|ko|o|node|dll|dylib|exe)?(" COMPRESSED "|.br)", PROMISES_BINARY},
	{"*.so+(.+([0-9]))", PROMISES_BINARY},
	{"*.@(AppImage|snap|squashfs|erofs|iso|dmg|msi|flatpak|tar.br)", PROMISES_BINARY},
	{"*" COMPRESSED, PROMISES_COMPRESSED_FILE},
};

enum promise promise_of_file(const char *path, bool is_executable)
{
	for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++)
		if (fnmatch(suffixes[i].pattern, basename(path), FNM_EXTMATCH | FNM_CASEFOLD) == 0)
			return suffixes[i].promise;
	return is_executable && !strchr(basename(path), '.') ? PROMISES_PROGRAM : PROMISES_NOTHING;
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

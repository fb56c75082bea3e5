/*
 * Linked into the static program alone. Each of libarchive's writers brings in all of the others, and the one
 * for xar needs libxml2 and ICU. elfvet never asks for it.
 */
#include <archive.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's name for --wrap=archive_write_set_format_xar */
int __wrap_archive_write_set_format_xar(struct archive *archive);

__attribute__((used)) int __wrap_archive_write_set_format_xar(struct archive *archive __attribute__((unused)))
{
	return ARCHIVE_FATAL;
}
/* NOLINTEND(bugprone-reserved-identifier) */

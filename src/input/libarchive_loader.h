/*
 * Loads libarchive when the first package is met. With the libraries that it needs, it takes longer to
 * load than a small file takes to audit. For use inside this folder.
 */
#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <stdbool.h>

#define LIBARCHIVE_SONAME "libarchive.so.13"

#define LIBARCHIVE_FUNCTIONS(X)                                                                              \
	X(entry_filetype)                                                                                    \
	X(entry_hardlink)                                                                                    \
	X(entry_nlink)                                                                                       \
	X(entry_pathname)                                                                                    \
	X(entry_size)                                                                                        \
	X(entry_sparse_count)                                                                                \
	X(error_string)                                                                                      \
	X(filter_bytes)                                                                                      \
	X(filter_code)                                                                                       \
	X(read_data)                                                                                         \
	X(read_free)                                                                                         \
	X(read_header_position)                                                                              \
	X(read_new)                                                                                          \
	X(read_next_header)                                                                                  \
	X(read_open)                                                                                         \
	X(read_open_memory)                                                                                  \
	X(read_set_format_option)                                                                            \
	X(read_support_filter_bzip2)                                                                         \
	X(read_support_filter_lz4)                                                                           \
	X(read_support_filter_lzip)                                                                          \
	X(read_support_filter_lzma)                                                                          \
	X(read_support_filter_rpm)                                                                           \
	X(read_support_filter_xz)                                                                            \
	X(read_support_filter_zstd)                                                                          \
	X(read_support_format_cpio)                                                                          \
	X(read_support_format_empty)                                                                         \
	X(read_support_format_raw)                                                                           \
	X(read_support_format_tar)                                                                           \
	X(read_support_format_zip_seekable)

/* `libarchive.read_new` is archive_read_new(), and so on. */
extern struct libarchive {
#define DECLARE(name) __typeof__(archive_##name) *(name);
	LIBARCHIVE_FUNCTIONS(DECLARE)
#undef DECLARE
} libarchive;

/* Fills in `libarchive`, once. False if the library is not installed. */
bool libarchive_load(void);

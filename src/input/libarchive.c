/* The formats that libarchive reads for us. Each handle knows one format, so that it never guesses. */
#include "base/memory.h"
#include "input/reader.h"

#include <archive.h>
#include <archive_entry.h>

enum {
	TAR_BLOCK_SIZE = 512
};

struct handle {
	struct archive *archive;
	struct hold *hold;
	struct stream *input;
	const char *description;
	uint8_t block[STREAM_BLOCK_SIZE];
};

static void free_archive(void *archive)
{
	archive_read_free(archive);
}

static void handle_init(struct handle *handle, struct stream *input, const char *description)
{
	handle->archive = archive_read_new();
	handle->hold = memory_hold(handle->archive, free_archive);
	handle->input = input;
	handle->description = description;
	if (!handle->archive)
		memory_exhausted();
}

static bool handle_fail(struct handle *handle, size_t level)
{
	const char *cause = archive_error_string(handle->archive);

	return monitor_fail(handle->input->monitor, level, "truncated or damaged %s%s%s", handle->description,
			    cause ? ": " : "", cause ? cause : "");
}

static la_ssize_t supply_block(struct archive *archive, void *context, const void **block)
{
	struct handle *handle = context;

	(void)archive;
	*block = handle->block;
	return (la_ssize_t)stream_read(handle->input, handle->block, sizeof(handle->block));
}

static bool handle_open(struct handle *handle)
{
	return archive_read_open(handle->archive, handle, NULL, supply_block, NULL) == ARCHIVE_OK ||
	       handle_fail(handle, handle->input->level);
}

static size_t handle_read(struct handle *handle, size_t level, uint8_t *buffer, size_t size)
{
	la_ssize_t got = archive_read_data(handle->archive, buffer, size);

	if (got >= 0)
		return (size_t)got;
	handle_fail(handle, level);
	return 0;
}

struct filter_stream {
	struct stream stream;
	struct handle handle;
};

static size_t produce_filtered(struct stream *stream, uint8_t *buffer, size_t size)
{
	return handle_read(&((struct filter_stream *)stream)->handle, stream->level, buffer, size);
}

static void release_filter(struct stream *stream)
{
	memory_free(((struct filter_stream *)stream)->handle.hold);
}

static void start_filter(struct filter_stream *filter, enum file_format format)
{
	int (*const enable[])(struct archive *) = {
		[FORMAT_RPM] = archive_read_support_filter_rpm,
		[FORMAT_BZIP2] = archive_read_support_filter_bzip2,
		[FORMAT_XZ] = archive_read_support_filter_xz,
		[FORMAT_LZMA] = archive_read_support_filter_lzma,
		[FORMAT_LZIP] = archive_read_support_filter_lzip,
		[FORMAT_LZ4] = archive_read_support_filter_lz4,
		[FORMAT_ZSTD] = archive_read_support_filter_zstd,
	};
	struct handle *handle = &filter->handle;
	struct archive_entry *entry;

	/* A warning here means that libarchive would run an outside program. */
	if (enable[format](handle->archive) != ARCHIVE_OK) {
		stream_fail(&filter->stream, "this libarchive cannot read %s", handle->description);
		return;
	}
	archive_read_support_format_raw(handle->archive);
	archive_read_support_format_empty(handle->archive);
	if (!handle_open(handle))
		return;

	int status = archive_read_next_header(handle->archive, &entry);

	filter->stream.ended = status == ARCHIVE_EOF;
	/* Bytes that the filter does not recognise are passed through as they are. */
	if (status < ARCHIVE_OK || archive_filter_code(handle->archive, 0) == ARCHIVE_FILTER_NONE)
		handle_fail(handle, filter->stream.level);
}

struct stream *decompress_other(struct stream *source, struct identity identity)
{
	struct filter_stream *filter = memory_zeroed(1, sizeof(*filter));

	filter->stream =
		(struct stream){.produce = produce_filtered, .release = release_filter, .expands = true};
	stream_attach(&filter->stream, source);
	handle_init(&filter->handle, source, identity.description);
	start_filter(filter, identity.format);
	return &filter->stream;
}

struct entry_reader {
	struct reader reader;
	enum file_format format;
	struct handle handle;
};

struct entry_stream {
	struct stream stream;
	struct entry_reader *owner;
};

/* Only in a zip file can the members after a damaged one still be read. */
static size_t produce_entry(struct stream *stream, uint8_t *buffer, size_t size)
{
	struct entry_reader *owner = ((struct entry_stream *)stream)->owner;
	size_t level = owner->format == FORMAT_ZIP ? stream->level : owner->handle.input->level;

	return handle_read(&owner->handle, level, buffer, size);
}

static struct stream *open_entry(struct entry_reader *owner, struct archive_entry *entry)
{
	struct entry_stream *contents = memory_zeroed(1, sizeof(*contents));

	contents->stream = (struct stream){
		.produce = produce_entry,
		.monitor = owner->handle.input->monitor,
		.level = owner->handle.input->level + 1,
		.expands = owner->format == FORMAT_ZIP || archive_entry_sparse_count(entry) > 0,
	};
	contents->owner = owner;
	return &contents->stream;
}

/* Of several hard links, tar stores the bytes with the first and cpio with the last. */
static const char *describe_entry(struct archive_entry *entry)
{
	if (archive_entry_filetype(entry) == AE_IFLNK)
		return "symbolic link";
	if (archive_entry_hardlink(entry) || archive_entry_nlink(entry) > 1)
		return archive_entry_size(entry) == 0 ? "hard link" : NULL;
	return archive_entry_filetype(entry) == AE_IFREG ? NULL : "special file";
}

/* libarchive takes a tar file that stops between members as whole. A decompressor would notice a cut. */
static void check_tar_end(struct handle *handle)
{
	la_int64_t marker_size =
		archive_filter_bytes(handle->archive, 0) - archive_read_header_position(handle->archive);

	if (marker_size < TAR_BLOCK_SIZE && !handle->input->source)
		stream_fail(handle->input, "truncated: the tar archive has no end marker");
}

static bool next_entry(struct reader *reader, struct member *member)
{
	struct entry_reader *entries = (struct entry_reader *)reader;
	struct handle *handle = &entries->handle;
	struct archive_entry *entry;

	do {
		int status = archive_read_next_header(handle->archive, &entry);

		if (status == ARCHIVE_EOF) {
			if (entries->format == FORMAT_TAR)
				check_tar_end(handle);
			return false;
		}
		/* Warnings are about names and attributes; cpio's alone tells of bytes passed over. */
		if (status != ARCHIVE_OK && (status != ARCHIVE_WARN || entries->format == FORMAT_CPIO))
			return handle_fail(handle, handle->input->level);
	} while (archive_entry_filetype(entry) == AE_IFDIR);

	const char *name = archive_entry_pathname(entry);

	*member = (struct member){
		.name = name ? name : "(unreadable name)",
		.size = (uint64_t)archive_entry_size(entry),
		.description = describe_entry(entry),
	};
	if (!member->description)
		member->contents = open_entry(entries, entry);
	return true;
}

static void destroy_entry_reader(struct reader *reader)
{
	memory_free(((struct entry_reader *)reader)->handle.hold);
	memory_free(reader);
}

static struct entry_reader *create_entry_reader(struct stream *input, enum file_format format,
						const char *description)
{
	struct entry_reader *entries = memory_zeroed(1, sizeof(*entries));

	entries->reader = (struct reader){next_entry, destroy_entry_reader};
	entries->format = format;
	handle_init(&entries->handle, input, description);
	return entries;
}

struct reader *reader_for_tar(struct stream *input)
{
	struct entry_reader *entries = create_entry_reader(input, FORMAT_TAR, "tar archive");

	archive_read_support_format_tar(entries->handle.archive);
	/* Otherwise a header that was wiped to zeros would hide all that follows it. */
	archive_read_set_format_option(entries->handle.archive, "tar", "read_concatenated_archives", "1");
	handle_open(&entries->handle);
	return &entries->reader;
}

struct reader *reader_for_cpio(struct stream *input)
{
	struct entry_reader *entries = create_entry_reader(input, FORMAT_CPIO, "RPM payload");

	if (span_starts_with(stream_peek(input), "07070X", 6))
		stream_fail(input,
			    "cannot read the payload form of RPM 6 and of packages with files over 4 GiB");
	archive_read_support_format_cpio(entries->handle.archive);
	handle_open(&entries->handle);
	return &entries->reader;
}

struct reader *reader_for_zip(struct stream *input, struct span bytes)
{
	struct entry_reader *entries = create_entry_reader(input, FORMAT_ZIP, "zip archive");

	archive_read_support_format_zip_seekable(entries->handle.archive);
	if (archive_read_open_memory(entries->handle.archive, bytes.data, bytes.size) != ARCHIVE_OK)
		stream_fail(input, "truncated or damaged zip archive: its directory is missing");
	return &entries->reader;
}

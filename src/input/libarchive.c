/* The formats that libarchive reads for us. Each handle knows one format, so that it never guesses. */
#include "base/cursor.h"
#include "base/memory.h"
#include "input/packed.h"
#include "input/reader.h"
#include "input/zip_directory.h"

#include <archive.h>
#include <archive_entry.h>
#include <elf.h>
#include <inttypes.h>

enum {
	TAR_BLOCK_SIZE = 512,
	/* The end marker, and padding to a record of the usual size. */
	USUAL_TAR_END = (2 + 20) * TAR_BLOCK_SIZE,
	/* To see whether more of its data follows, libarchive looks this far past the end at most. */
	LOOKED_PAST_END = 64,
};

struct handle {
	struct archive *archive;
	struct hold *hold;
	struct stream *input;
	const char *description;
	uint8_t latest[LOOKED_PAST_END +
		       STREAM_BLOCK_SIZE]; /* the last block, after the end of the one before */
	size_t latest_size;
	uint64_t supplied; /* in all blocks so far */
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

/* 7-Zip gains filters faster than libarchive, which tells them from damage only in words. */
static bool lacks_7zip_feature(struct archive *archive, const char *cause)
{
	return archive_format(archive) == ARCHIVE_FORMAT_7ZIP && cause &&
	       (strcasestr(cause, "codec") || strcasestr(cause, "supported"));
}

static bool handle_fail(struct handle *handle, size_t level)
{
	const char *cause = archive_error_string(handle->archive);
	struct monitor *monitor = handle->input->monitor;

	if (!monitor->failed && lacks_7zip_feature(handle->archive, cause)) {
		monitor_fail(monitor, level, "%s that libarchive cannot read: %s", handle->description,
			     cause);
		monitor->is_unsupported = true;
	}
	return monitor_fail(monitor, level, "truncated or damaged %s%s%s", handle->description,
			    cause ? ": " : "", cause ? cause : "");
}

static la_ssize_t supply_block(struct archive *archive, void *context, const void **block)
{
	struct handle *handle = context;
	size_t kept = MIN(handle->latest_size, LOOKED_PAST_END);

	(void)archive;
	memmove(handle->latest, handle->latest + handle->latest_size - kept, kept);

	size_t size = stream_read(handle->input, handle->latest + kept, STREAM_BLOCK_SIZE);

	*block = handle->latest + kept;
	handle->latest_size = kept + size;
	handle->supplied += size;
	return (la_ssize_t)size;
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

struct rest_stream {
	struct stream stream;
	struct stream *input;
	struct span read_ahead; /* what libarchive was given, and did not use */
};

static size_t produce_rest(struct stream *stream, uint8_t *buffer, size_t size)
{
	struct rest_stream *rest = (struct rest_stream *)stream;
	struct span *ahead = &rest->read_ahead;

	if (!ahead->size)
		return stream_read(rest->input, buffer, size);
	size = MIN(size, ahead->size);
	memcpy(buffer, ahead->data, size);
	*ahead = span_slice(*ahead, size, ahead->size - size);
	return size;
}

/* What follows the data that libarchive has read to its end, and the zeros after it. NULL if nothing does. */
static struct stream *open_rest(struct handle *handle, size_t level)
{
	uint64_t unused = handle->supplied - (uint64_t)archive_filter_bytes(handle->archive, -1);
	size_t left = MIN(unused, handle->latest_size);
	const void *block;

	for (;; left--) {
		if (!left)
			left = (size_t)supply_block(handle->archive, handle, &block);
		if (!left)
			return NULL;
		if (handle->latest[handle->latest_size - left])
			break;
	}

	struct rest_stream *rest = memory_zeroed(1, sizeof(*rest));

	rest->stream =
		(struct stream){.produce = produce_rest, .monitor = handle->input->monitor, .level = level};
	rest->input = handle->input;
	rest->read_ahead = (struct span){handle->latest + handle->latest_size - left, left};
	return &rest->stream;
}

struct filter_stream {
	struct stream stream;
	struct handle handle;
	bool is_whole_file;
};

/* libarchive passes over what follows some formats. A size or a signature there does no harm. */
static void refuse_appended_program(struct filter_stream *filter)
{
	struct stream *rest = open_rest(&filter->handle, filter->stream.level);
	AUTO_FREE char *packed = rest ? packed_find_in_stream(rest, PACKED_THOROUGH) : NULL;

	stream_destroy(rest);
	if (packed)
		stream_fail(&filter->stream, "damaged %s: after its end comes %s", filter->handle.description,
			    packed);
}

static size_t produce_filtered(struct stream *stream, uint8_t *buffer, size_t size)
{
	struct filter_stream *filter = (struct filter_stream *)stream;
	size_t made = handle_read(&filter->handle, stream->level, buffer, size);

	if (!made && filter->is_whole_file)
		refuse_appended_program(filter);
	return made;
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
	else if (status == ARCHIVE_EOF && filter->is_whole_file)
		refuse_appended_program(filter);
}

static struct stream *open_filter(struct stream *source, struct identity identity, bool is_whole_file)
{
	struct filter_stream *filter = memory_zeroed(1, sizeof(*filter));

	filter->stream =
		(struct stream){.produce = produce_filtered, .release = release_filter, .expands = true};
	stream_attach(&filter->stream, source);
	handle_init(&filter->handle, source, identity.description);
	filter->is_whole_file = is_whole_file;
	start_filter(filter, identity.format);
	return &filter->stream;
}

struct stream *decompress_other(struct stream *source, struct identity identity)
{
	return open_filter(source, identity, true);
}

struct stream *decompress_embedded(struct stream *source, struct identity identity)
{
	return open_filter(source, identity, false);
}

struct entry_reader {
	struct reader reader;
	enum file_format format;
	struct handle handle;
	uint64_t entries_read;
	uint64_t entries_listed; /* in a zip file's directory */
	bool ended;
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
		.expands = owner->format == FORMAT_ZIP || owner->format == FORMAT_7ZIP ||
			   archive_entry_sparse_count(entry) > 0,
	};
	contents->owner = owner;
	return &contents->stream;
}

/* Python unpacks a zip member as a plain file whatever type it claims, but libarchive withholds its bytes. */
static bool hides_contents(const struct entry_reader *entries, struct archive_entry *entry)
{
	const char *link_target = archive_entry_symlink(entry);

	if (entries->format != FORMAT_ZIP || archive_entry_filetype(entry) == AE_IFREG)
		return false;
	return link_target ? string_starts_with(link_target, ELFMAG) : archive_entry_size(entry) > 0;
}

static const char *name_of(struct archive_entry *entry)
{
	const char *name = archive_entry_pathname(entry);

	return name ? name : "(unreadable name)";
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

/*
 * libarchive takes a tar file that stops between members as whole; a decompressor would notice a cut.
 * A download that was given its full size in advance stops in zeros instead.
 */
static void check_tar_end(struct entry_reader *entries)
{
	struct handle *handle = &entries->handle;
	int64_t marker_size =
		archive_filter_bytes(handle->archive, 0) - archive_read_header_position(handle->archive);

	if (marker_size < TAR_BLOCK_SIZE && !handle->input->source)
		stream_fail(handle->input, "truncated: the tar archive has no end marker");
	else if (marker_size > USUAL_TAR_END && !entries->entries_read)
		stream_fail(handle->input, "not the archive that its name promises: it is all zeros");
	else if (marker_size > USUAL_TAR_END)
		entries->reader.doubt = memory_format("tar archive that ends in %" PRId64
						      " zero bytes, so members may be missing",
						      marker_size);
}

/* Returns whether there is one more member all the same. */
static bool end_entries(struct entry_reader *entries, struct member *member)
{
	entries->ended = true;
	if (entries->format == FORMAT_TAR)
		check_tar_end(entries);
	if (entries->format == FORMAT_ZIP && entries->entries_read != entries->entries_listed)
		stream_fail(entries->handle.input,
			    "damaged zip archive: its directory lists %" PRIu64 " members, but %" PRIu64
			    " were found",
			    entries->entries_listed, entries->entries_read);
	if (entries->format != FORMAT_CPIO)
		return false;
	*member = (struct member){.name = "(appended)",
				  .contents = open_rest(&entries->handle, entries->handle.input->level + 1)};
	return member->contents != NULL;
}

static bool next_entry(struct reader *reader, struct member *member)
{
	struct entry_reader *entries = (struct entry_reader *)reader;
	struct handle *handle = &entries->handle;
	struct archive_entry *entry;

	if (entries->ended)
		return false;
	do {
		int status = archive_read_next_header(handle->archive, &entry);

		if (status == ARCHIVE_EOF)
			return end_entries(entries, member);
		/* Warnings are about names and attributes; cpio's alone tells of bytes passed over. */
		if (status != ARCHIVE_OK && (status != ARCHIVE_WARN || entries->format == FORMAT_CPIO))
			return handle_fail(handle, handle->input->level);
		if (hides_contents(entries, entry))
			return stream_fail(handle->input,
					   "damaged zip archive: %s has contents, but is no plain file",
					   name_of(entry));
		entries->entries_read++;
	} while (archive_entry_filetype(entry) == AE_IFDIR);

	*member = (struct member){
		.name = name_of(entry),
		.size = (uint64_t)archive_entry_size(entry),
		.description = describe_entry(entry),
		.is_executable = archive_entry_perm(entry) & S_IXUSR,
	};
	if (!member->description)
		member->contents = open_entry(entries, entry);
	return true;
}

static void destroy_entry_reader(struct reader *reader)
{
	memory_free(((struct entry_reader *)reader)->handle.hold);
	memory_free(reader->doubt);
	memory_free(reader);
}

static struct entry_reader *create_entry_reader(struct stream *input, enum file_format format,
						const char *description)
{
	struct entry_reader *entries = memory_zeroed(1, sizeof(*entries));

	entries->reader = (struct reader){.next = next_entry, .destroy = destroy_entry_reader};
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

struct reader *reader_for_cpio(struct stream *input, const char *description)
{
	struct entry_reader *entries = create_entry_reader(input, FORMAT_CPIO, description);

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
	CLEANUP(zip_directory_deinit) struct zip_directory directory = {0};
	struct error error;

	if (!zip_directory_read(&directory, bytes, &error))
		stream_fail(input, "truncated or damaged zip archive: %s", error.message);
	entries->entries_listed = directory.entry_count;
	vector_for_each (gap, &directory.gaps) {
		AUTO_FREE char *packed =
			entries->reader.doubt ? NULL : packed_find(*gap, false, PACKED_THOROUGH);

		if (packed)
			entries->reader.doubt =
				memory_format("zip archive that holds, outside its members, %s", packed);
	}
	archive_read_support_format_zip_seekable(entries->handle.archive);
	if (archive_read_open_memory(entries->handle.archive, bytes.data, bytes.size) != ARCHIVE_OK)
		stream_fail(input, "truncated or damaged zip archive: its directory is missing");
	return &entries->reader;
}

/* What follows the list of files, which comes last. */
static struct span find_7zip_trailer(struct span bytes)
{
	enum {
		LOCATOR_OFFSET = 12
	};
	struct cursor cursor = cursor_over(bytes, false);

	cursor_seek(&cursor, LOCATOR_OFFSET);

	uint64_t data_size = cursor_u64(&cursor);
	uint64_t list_size = cursor_u64(&cursor);

	cursor_u32(&cursor); /* the list's checksum */
	cursor_bytes(&cursor, data_size);
	cursor_bytes(&cursor, list_size);
	return cursor_bytes(&cursor, cursor_remaining(&cursor));
}

struct reader *reader_for_7zip(struct stream *input, struct span bytes)
{
	struct entry_reader *entries = create_entry_reader(input, FORMAT_7ZIP, "7-Zip archive");
	AUTO_FREE char *packed = packed_find(find_7zip_trailer(bytes), false, PACKED_THOROUGH);

	if (packed)
		entries->reader.doubt = memory_format("7-Zip archive that holds, after its end, %s", packed);
	archive_read_support_format_7zip(entries->handle.archive);
	if (archive_read_open_memory(entries->handle.archive, bytes.data, bytes.size) != ARCHIVE_OK)
		handle_fail(&entries->handle, input->level);
	return &entries->reader;
}

#include "rewrite/repack/contents.h"

#include "input/identify.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>

enum {
	BLOCK_SIZE = 64 * 1024,
	MEMBER_COST = 1024, /* what a member counts toward the limit beside its bytes */
	MOST_LINKS_IN_A_ROW = 40,
	/* With one thread, xz would choose another layout, and -j must not change the output. */
	FEWEST_XZ_THREADS = 2,
	MOST_XZ_THREADS = 8,
};

static bool fail_in(struct archive *archive, const char *action, struct error *error)
{
	const char *cause = archive_error_string(archive);

	if (archive_errno(archive) == ENOMEM)
		memory_exhausted();
	return error_set(error, "%s: %s", action, cause ? cause : "libarchive gives no cause");
}

static void free_archive(void *archive)
{
	archive_free(archive);
}

static void free_entry(void *entry)
{
	archive_entry_free(entry);
}

static struct hold *hold_new(void *resource, void (*release)(void *))
{
	if (!resource)
		memory_exhausted();
	return memory_hold(resource, release);
}

/* Free the result. A ".." at the root stays there, as it does in a file system. */
static char *plain_path(const char *path)
{
	char *plain = memory_string(path);
	size_t length = 0;

	for (size_t size; *path; path += size + (path[size] == '/')) {
		size = strcspn(path, "/");
		if (size == 2 && string_starts_with(path, "..")) {
			const char *slash = memrchr(plain, '/', length);

			length = slash ? (size_t)(slash - plain) : 0;
		} else if (size > 1 || (size == 1 && path[0] != '.')) {
			if (length)
				plain[length++] = '/';
			memcpy(plain + length, path, size);
			length += size;
		}
	}
	plain[length] = '\0';
	return plain;
}

/* Paths with the same hash take the keys that follow it. */
static uint64_t key_of(const struct contents *contents, const char *plain)
{
	for (uint64_t key = hash_string(plain);; key++) {
		const uint64_t *index = map_find(&contents->by_path, key);

		if (!index || strcmp(contents->members.items[*index].path, plain) == 0)
			return key;
	}
}

struct stored_member *contents_find(const struct contents *contents, const char *path)
{
	AUTO_FREE char *plain = plain_path(path);
	const uint64_t *index = map_find(&contents->by_path, key_of(contents, plain));

	return index ? &contents->members.items[*index] : NULL;
}

bool member_has_bytes(const struct stored_member *member)
{
	return archive_entry_filetype(member->entry) == AE_IFREG && !archive_entry_hardlink(member->entry);
}

struct stored_member *contents_match(const struct contents *contents, const char *pattern)
{
	vector_for_each (member, &contents->members)
		if (member_has_bytes(member) && fnmatch(pattern, member->path, FNM_PATHNAME) == 0)
			return member;
	return NULL;
}

bool contents_changed(const struct contents *contents)
{
	vector_for_each (member, &contents->members)
		if (member->edit != REPACK_KEEP)
			return true;
	return false;
}

/* libarchive is told the one format, so that it never guesses, and never runs an outside program. */
static bool open_for_reading(struct archive *archive, struct span bytes, struct error *error)
{
	static const int filters[] = {
		[FORMAT_GZIP] = ARCHIVE_FILTER_GZIP, [FORMAT_BZIP2] = ARCHIVE_FILTER_BZIP2,
		[FORMAT_XZ] = ARCHIVE_FILTER_XZ,     [FORMAT_LZMA] = ARCHIVE_FILTER_LZMA,
		[FORMAT_LZIP] = ARCHIVE_FILTER_LZIP, [FORMAT_LZ4] = ARCHIVE_FILTER_LZ4,
		[FORMAT_ZSTD] = ARCHIVE_FILTER_ZSTD,
	};
	enum file_format format = identify(bytes).format;
	int filter = format < ARRAY_LENGTH(filters) ? filters[format] : ARCHIVE_FILTER_NONE;

	if (format == FORMAT_DEB) {
		archive_read_support_format_ar(archive);
	} else if (format == FORMAT_ZIP) {
		archive_read_support_format_zip_seekable(archive);
		archive_read_set_format_option(archive, "zip", "mac-ext", NULL);
	} else {
		archive_read_support_format_tar(archive);
		archive_read_set_format_option(archive, "tar", "read_concatenated_archives", "1");
	}
	return (archive_read_support_filter_by_code(archive, filter) == ARCHIVE_OK &&
		archive_read_open_memory(archive, bytes.data, bytes.size) == ARCHIVE_OK) ||
	       fail_in(archive, "cannot be read as an archive", error);
}

static bool count_unpacked(struct repacking *repacking, uint64_t size, struct error *error)
{
	repacking->unpacked += size;
	return repacking->unpacked <= repacking->options->unpack_limit ||
	       error_set(error, "it unpacks to more than %" PRIu64 " bytes, which is the limit",
			 repacking->options->unpack_limit);
}

static bool spool_bytes(struct repacking *repacking, struct archive *archive, struct stored_member *member,
			struct error *error)
{
	uint8_t block[BLOCK_SIZE];
	la_ssize_t size;

	member->bytes = spool_begin(&repacking->spool);
	while ((size = archive_read_data(archive, block, sizeof block)) > 0) {
		if (!count_unpacked(repacking, (uint64_t)size, error))
			return false;
		fwrite(block, 1, (size_t)size, repacking->spool.file);
	}
	return size == 0 ? spool_end(&repacking->spool, &member->bytes, error)
			 : fail_in(archive, "truncated or damaged", error);
}

static bool edit_member(struct repacking *repacking, struct stored_member *member, struct error *error)
{
	const struct repack_options *options = repacking->options;
	struct spooled replacement = spool_begin(&repacking->spool);
	struct mapping mapping;

	if (!spool_map(&repacking->spool, member->bytes, &mapping, error))
		return false;
	member->edit = options->edit(options->context, archive_entry_pathname(member->entry), mapping.bytes,
				     repacking->spool.file);
	mapping_close(&mapping);
	if (member->edit == REPACK_DROP)
		spool_cut(&repacking->spool, member->bytes);
	if (member->edit != REPACK_REPLACE)
		return true;
	member->bytes = replacement;
	return spool_end(&repacking->spool, &member->bytes, error);
}

static bool add_member(struct contents *contents, struct archive *archive, struct archive_entry *entry,
		       bool is_edited, struct error *error)
{
	AUTO_FREE char *path = plain_path(archive_entry_pathname(entry));
	const char *link = archive_entry_hardlink(entry);
	const struct stored_member *linked = link ? contents_find(contents, link) : NULL;
	struct stored_member member = linked ? *linked : (struct stored_member){0};
	uint64_t key = key_of(contents, path);

	member.path = arena_string(&contents->arena, path);
	member.entry = archive_entry_clone(entry);
	member.hold = hold_new(member.entry, free_entry);
	archive_entry_sparse_clear(member.entry);
	*map_insert(&contents->by_path, key) = contents->members.count;
	vector_push(&contents->members, member);

	struct stored_member *added = vector_last(&contents->members);

	if (link && archive_entry_size(entry) > 0)
		return error_set(error, "a hard link that has bytes of its own cannot be copied");
	if (!member_has_bytes(added))
		return true;
	if (!spool_bytes(contents->repacking, archive, added, error))
		return false;
	added->old_size = added->bytes.size;
	return !is_edited || edit_member(contents->repacking, added, error);
}

const struct stored_member *contents_follow_links(const struct contents *contents,
						  const struct stored_member *member)
{
	for (int i = 0; i < MOST_LINKS_IN_A_ROW && member && archive_entry_symlink(member->entry); i++) {
		const char *target = archive_entry_symlink(member->entry);
		AUTO_FREE char *path =
			memory_format("%s/../%s", target[0] == '/' ? "" : member->path, target);

		member = contents_find(contents, path);
	}
	return member;
}

static void drop_dangling_links(struct contents *contents)
{
	vector_for_each (member, &contents->members) {
		const struct stored_member *target = contents_follow_links(contents, member);

		if (target && target->edit == REPACK_DROP)
			member->edit = REPACK_DROP;
	}
}

bool contents_read(struct contents *contents, struct repacking *repacking, struct span bytes, bool is_edited,
		   struct error *error)
{
	struct archive *archive = archive_read_new();
	AUTO_FREE struct hold *hold __attribute__((unused)) = hold_new(archive, free_archive);
	struct archive_entry *entry;

	*contents = (struct contents){.repacking = repacking};
	if (!open_for_reading(archive, bytes, error))
		return false;
	/* A warning means that a name or an attribute would be lost. */
	for (int status; (status = archive_read_next_header(archive, &entry)) != ARCHIVE_EOF;) {
		if (status != ARCHIVE_OK || !archive_entry_pathname(entry))
			return fail_in(archive, "cannot read a member's header", error);
		contents->format = archive_format(archive);
		if (!count_unpacked(repacking, MEMBER_COST + strlen(archive_entry_pathname(entry)), error) ||
		    !add_member(contents, archive, entry, is_edited, error))
			return error_prefix(error, "%s", archive_entry_pathname(entry));
	}
	contents->filter = archive_filter_code(archive, 0);
	drop_dangling_links(contents);
	return true;
}

static int set_format(struct archive *archive, int format)
{
	if ((format & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_AR)
		return archive_write_set_format_ar_bsd(archive);
	if (format == ARCHIVE_FORMAT_ZIP)
		return archive_write_set_format_zip(archive);
	/* dpkg reads no pax headers. The restricted form writes one only for what ustar cannot hold. */
	return format == ARCHIVE_FORMAT_TAR_GNUTAR ? archive_write_set_format_gnutar(archive)
						   : archive_write_set_format_pax_restricted(archive);
}

static bool open_for_writing(struct archive *archive, const struct contents *contents, FILE *output)
{
	unsigned threads =
		MIN(MAX(contents->repacking->options->threads, FEWEST_XZ_THREADS), MOST_XZ_THREADS);
	AUTO_FREE char *thread_count = memory_format("%u", threads);

	if (set_format(archive, contents->format) != ARCHIVE_OK ||
	    archive_write_add_filter(archive, contents->filter) != ARCHIVE_OK)
		return false;
	if (contents->filter == ARCHIVE_FILTER_GZIP)
		archive_write_set_filter_option(archive, "gzip", "timestamp", NULL);
	if (contents->filter == ARCHIVE_FILTER_XZ)
		archive_write_set_filter_option(archive, "xz", "threads", thread_count);
	if (contents->is_compressed_already)
		archive_write_set_format_option(archive, "zip", "compression", "store");
	archive_write_set_bytes_in_last_block(archive, 1);
	return archive_write_open_FILE(archive, output) == ARCHIVE_OK;
}

static bool write_member(struct archive *archive, const struct contents *contents,
			 const struct stored_member *member, struct error *error)
{
	CLEANUP(mapping_close) struct mapping mapping = {0};

	if (member_has_bytes(member) &&
	    !spool_map(&contents->repacking->spool, member->bytes, &mapping, error))
		return false;
	archive_entry_set_size(member->entry, (la_int64_t)mapping.bytes.size);
	if (archive_write_header(archive, member->entry) != ARCHIVE_OK)
		return fail_in(archive, "cannot write its header", error);
	for (size_t offset = 0; offset < mapping.bytes.size; offset += MAPPING_STEP) {
		struct span part =
			span_slice(mapping.bytes, offset, MIN(MAPPING_STEP, mapping.bytes.size - offset));

		if (archive_write_data(archive, part.data, part.size) != (la_ssize_t)part.size)
			return fail_in(archive, "cannot write", error);
		mapping_give_back(part);
	}
	return true;
}

static bool write_archive(struct archive *archive, const struct contents *contents, FILE *output,
			  struct error *error)
{
	if (!open_for_writing(archive, contents, output))
		return fail_in(archive, "cannot write an archive of its kind", error);
	vector_for_each (member, &contents->members)
		if (member->edit != REPACK_DROP && !write_member(archive, contents, member, error))
			return error_prefix(error, "%s", member->path);
	return true;
}

bool contents_write(const struct contents *contents, FILE *output, struct error *error)
{
	struct archive *archive = archive_write_new();
	AUTO_FREE struct hold *hold __attribute__((unused)) = hold_new(archive, free_archive);
	bool is_written = write_archive(archive, contents, output, error);
	/* After a fatal error, only closing frees libarchive's buffers. */
	bool is_closed = archive_write_close(archive) == ARCHIVE_OK;

	return is_written && (is_closed || fail_in(archive, "cannot write", error));
}

void contents_deinit(struct contents *contents)
{
	vector_for_each (member, &contents->members)
		memory_free(member->hold);
	vector_deinit(&contents->members);
	map_deinit(&contents->by_path);
	arena_deinit(&contents->arena);
}

#include "input/unpack.h"

#include "base/memory.h"
#include "elf/image.h"
#include "input/packed.h"
#include "input/promise.h"
#include "input/reader.h"
#include "input/script_payload.h"
#include "input/zip_directory.h"

#include <fnmatch.h>
#include <stdlib.h>

/* The limits that docs/inputs.md states. */
enum {
	MOST_NESTED_ARCHIVES = 8,
	MOST_COMPRESSION_LAYERS = 4,
	UNPACK_ALLOWANCE = 1 << 30,
	UNPACK_RATIO = 200,
};

/* A file that is open: the one on disk, or a member of the level before. */
struct level {
	char *path;
	struct mapping mapping; /* if it is on disk */
	struct stream *stream;  /* its bytes, after any decompression so far */
	struct span whole;      /* its bytes, if it had to be read at once to be opened */
	void *whole_memory;
	struct reader *reader; /* once it is known to be an archive */
	struct identity identity;
	uint64_t claimed_size;
	enum promise promise; /* by its name or place */
	bool is_rpm;
	bool has_members;
	bool finished;
};

struct unpacker {
	const struct walk_options *options;
	struct monitor monitor;
	struct level levels[MOST_NESTED_ARCHIVES + 1];
	size_t depth;
};

static bool matches(const char *pattern, const char *name)
{
	return fnmatch(pattern, name, 0) == 0;
}

static bool is_named_lzma(const char *path)
{
	return matches("*.lzma", path);
}

static bool is_named_conda(const char *path)
{
	return matches("*.conda", path);
}

static struct level *innermost(struct unpacker *unpacker)
{
	return &unpacker->levels[unpacker->depth - 1];
}

/* Takes over `path`. */
static struct level *push_level(struct unpacker *unpacker, char *path)
{
	unpacker->depth++;
	*innermost(unpacker) = (struct level){0};
	innermost(unpacker)->path = path;
	return innermost(unpacker);
}

static void pop_level(struct unpacker *unpacker)
{
	struct level *level = innermost(unpacker);

	if (level->reader)
		level->reader->destroy(level->reader);
	stream_destroy(level->stream);
	mapping_close(&level->mapping);
	memory_free(level->whole_memory);
	memory_free(level->path);
	unpacker->depth--;
}

static void map_innermost(struct unpacker *unpacker, const char *disk_path)
{
	struct level *level = innermost(unpacker);
	struct error error;

	if (mapping_open(&level->mapping, disk_path, &error))
		level->stream =
			stream_over_mapping(level->mapping.bytes, &unpacker->monitor, unpacker->depth - 1);
	else
		monitor_fail(&unpacker->monitor, unpacker->depth - 1, "%s", error.message);
}

static bool is_plain_on_disk(const struct level *level)
{
	return level->mapping.bytes.data && !level->stream->source;
}

static bool was_compressed(const struct level *level)
{
	return level->stream->source != NULL;
}

static bool keeps_promise(const struct level *level)
{
	return promise_allows(level->promise, stream_peek(level->stream), was_compressed(level));
}

/* Makes the item that a level ends with. Always returns true. */
static bool finish(struct unpacker *unpacker, struct walk_item *item, enum walk_kind kind,
		   const char *message)
{
	struct level *level = innermost(unpacker);

	level->finished = true;
	item->kind = kind;
	item->path = memory_string(level->path);
	item->message = message ? memory_string(message) : NULL;
	item->member = strcmp(level->path, unpacker->levels[0].path) != 0;
	return true;
}

/* Ends a level that may hold code which nobody will see. Always returns true. */
static bool finish_unread(struct unpacker *unpacker, struct walk_item *item, const char *description)
{
	item->may_hold_code = true;
	return finish(unpacker, item, WALK_SKIPPED, description);
}

static bool is_compressed(const struct level *level)
{
	switch (level->identity.format) {
	case FORMAT_RPM:
	case FORMAT_GZIP:
	case FORMAT_BZIP2:
	case FORMAT_XZ:
	case FORMAT_LZIP:
	case FORMAT_LZ4:
	case FORMAT_ZSTD:
		return true;
	case FORMAT_LZMA: /* its signature is too weak to go by alone */
		return promise_is_archive(level->promise) || is_named_lzma(level->path);
	default:
		return false;
	}
}

static void decompress(struct level *level)
{
	for (int layers = 0; !level->stream->monitor->failed; layers++) {
		level->identity = identify(stream_peek(level->stream));
		if (!is_compressed(level))
			return;
		if (layers == MOST_COMPRESSION_LAYERS) {
			stream_fail(level->stream, "compressed more than %d times over, which is the limit",
				    layers);
			return;
		}
		level->is_rpm |= level->identity.format == FORMAT_RPM;
		level->stream = level->identity.format == FORMAT_GZIP
					? decompress_gzip(level->stream)
					: decompress_other(level->stream, level->identity);
	}
}

/* All of a level's bytes. `memory` is set if they had to be read into some. */
static struct span whole_contents(struct level *level, void **memory)
{
	size_t size = 0;

	if (is_plain_on_disk(level))
		return level->mapping.bytes;
	if (stream_may_load(level->stream, level->claimed_size))
		*memory = stream_load(level->stream, &size);
	stream_drain(level->stream);
	return (struct span){*memory, *memory ? size : 0};
}

static struct span load_level(struct level *level)
{
	if (!level->whole.data)
		level->whole = whole_contents(level, &level->whole_memory);
	return level->whole;
}

/* As Python's zipapp and executable jars have it. NULL if there is none. */
static struct reader *open_zip_behind_prefix(struct level *level)
{
	if (!zip_directory_is_present(load_level(level)))
		return NULL;
	level->identity = (struct identity){FORMAT_ZIP, "zip archive"};
	return reader_for_zip(level->stream, level->whole);
}

/* NULL unless the level is an archive that we read. */
static struct reader *open_reader(struct unpacker *unpacker, struct level *level)
{
	if (level->is_rpm)
		return reader_for_cpio(level->stream, "RPM payload");
	switch (level->identity.format) {
	case FORMAT_THIN_AR: /* inside a package, its paths would lead to files that are not the package's */
		return unpacker->depth == 1 && is_plain_on_disk(level)
			       ? reader_for_ar(level->stream, FORMAT_THIN_AR)
			       : NULL;
	case FORMAT_AR: /* with a package's name, it has lost its first member */
		return reader_for_ar(level->stream, level->promise == PROMISES_DEB ? FORMAT_DEB : FORMAT_AR);
	case FORMAT_DEB:
		return reader_for_ar(level->stream, FORMAT_DEB);
	case FORMAT_ZIP:
		return reader_for_zip(level->stream, load_level(level));
	case FORMAT_7ZIP:
		return reader_for_7zip(level->stream, load_level(level));
	case FORMAT_TAR:
		return reader_for_tar(level->stream);
	case FORMAT_CPIO:
		return reader_for_cpio(level->stream, level->identity.description);
	case FORMAT_SCRIPT:
		return open_zip_behind_prefix(level);
	default:
		return NULL;
	}
}

/* An empty tar archive has no signature, and nor has one in the oldest format. */
static bool may_be_unmarked_tar(const struct level *level)
{
	return level->promise == PROMISES_TAR ||
	       (level->promise == PROMISES_COMPRESSED_TAR && was_compressed(level));
}

/* For a file that must be an archive, but does not start like one. */
static void open_unmarked_archive(struct level *level)
{
	const char *description = level->identity.description;
	bool is_data = strcmp(description, "data") == 0;

	if (is_data && may_be_unmarked_tar(level)) {
		level->identity = (struct identity){FORMAT_TAR, "tar archive"};
		level->reader = reader_for_tar(level->stream);
		return;
	}
	if (is_data && span_is_zero(stream_peek(level->stream)))
		description = "it starts with zeros";
	else if (level->promise == PROMISES_ARCHIVE)
		level->reader = open_zip_behind_prefix(level);
	if (!level->reader)
		stream_fail(level->stream, "not the archive that its name promises: %s", description);
}

/* The level's bytes as its archive or the disk has them. */
static struct stream *stored_stream(const struct level *level)
{
	struct stream *stored = level->stream;

	while (stored->source)
		stored = stored->source;
	return stored;
}

/* Only a zip member's own checksum can tell that damage made it look like something else. */
static void check_skipped_member(struct unpacker *unpacker)
{
	if (unpacker->depth >= 2 && unpacker->levels[unpacker->depth - 2].identity.format == FORMAT_ZIP)
		stream_drain(stored_stream(innermost(unpacker)));
}

/* Scripts are small unless they carry something, so they are always worth the effort. */
static char *find_program_in_script(struct level *level)
{
	char *found = packed_find(load_level(level), is_plain_on_disk(level), PACKED_THOROUGH);
	const char *payload = found ? NULL : script_opaque_payload(level->whole);

	return payload ? memory_string(payload) : found;
}

/* A quick search leaves the text compressed and misses its damage, so here that is a doubt and no error. */
static char *find_program_in_compressed_text(struct level *level)
{
	struct monitor *monitor = level->stream->monitor;
	char *found = packed_find_in_stream(level->stream, PACKED_THOROUGH);

	if (!monitor->failed || stored_stream(level)->has_failed)
		return found;
	monitor->failed = false;
	return found ? found : memory_format("what cannot be read (%s)", monitor->error.message);
}

static char *find_packed_program(struct level *level, enum packed_effort effort)
{
	if (level->identity.format == FORMAT_SCRIPT)
		return find_program_in_script(level);
	if (is_plain_on_disk(level))
		return packed_find(level->mapping.bytes, true, effort);
	/* It is most of a package's documents. */
	if (was_compressed(level) && strcmp(level->identity.description, "text") == 0)
		return effort == PACKED_THOROUGH ? find_program_in_compressed_text(level) : NULL;
	return packed_find_in_stream(level->stream, effort);
}

/* Makes the item for a file that is neither wanted nor opened. */
static void skip_level(struct unpacker *unpacker, struct walk_item *item)
{
	struct level *level = innermost(unpacker);
	const char *description = level->identity.description;
	AUTO_FREE char *doubt = NULL;

	if (level->identity.format == FORMAT_FOREIGN || level->identity.format == FORMAT_THIN_AR) {
		doubt = memory_string(description);
	} else if (unpacker->options->looks_for_code && !keeps_promise(level)) {
		doubt = memory_format("not what its name promises: %s", description);
	} else if (unpacker->options->looks_for_code) {
		AUTO_FREE char *packed = find_packed_program(level, unpacker->options->effort);

		doubt = packed ? memory_format("%s that holds %s", description, packed) : NULL;
	}
	if (doubt)
		finish_unread(unpacker, item, doubt);
	else
		finish(unpacker, item, WALK_SKIPPED, description);
}

/* Finds out what a new level is. Returns whether that made an item. */
static bool examine(struct unpacker *unpacker, struct walk_item *item)
{
	struct level *level = innermost(unpacker);
	bool (*wanted)(struct span) = unpacker->options->wanted ? unpacker->options->wanted : image_is_elf;

	decompress(level);
	if (!unpacker->monitor.failed)
		level->reader = open_reader(unpacker, level);
	if (level->reader || unpacker->monitor.failed)
		return false;
	if (wanted(stream_peek(level->stream))) {
		item->bytes = whole_contents(level, &item->memory);
		if (is_plain_on_disk(level)) {
			item->mapping = level->mapping;
			level->mapping = (struct mapping){0};
		}
		return finish(unpacker, item, WALK_FILE, NULL);
	}
	if (promise_is_archive(level->promise) && !keeps_promise(level)) {
		open_unmarked_archive(level);
		return false;
	}
	skip_level(unpacker, item);
	check_skipped_member(unpacker);
	return true;
}

/* The inner archive that holds a package's files. Paths leave it out, as package tools do. */
static bool is_payload(const struct level *package, const char *name)
{
	if (package->identity.format == FORMAT_DEB)
		return matches("data.tar*", name);
	return is_named_conda(package->path) && matches("pkg-*.tar.zst", name);
}

static void map_thin_member(struct unpacker *unpacker, const char *name)
{
	const char *archive = unpacker->levels[0].path;
	const char *slash = strrchr(archive, '/');
	int folder_length = slash && name[0] != '/' ? (int)(slash + 1 - archive) : 0;
	AUTO_FREE char *path = memory_format("%.*s%s", folder_length, archive, name);

	map_innermost(unpacker, path);
}

/* Opens the next member of the innermost archive. Returns whether that made an item. */
static bool advance(struct unpacker *unpacker, struct walk_item *item)
{
	struct level *archive = innermost(unpacker);
	struct member member;

	if (unpacker->depth > MOST_NESTED_ARCHIVES)
		return monitor_fail(&unpacker->monitor, unpacker->depth - 1,
				    "archives are nested more than %d deep, which is the limit",
				    MOST_NESTED_ARCHIVES);
	if (!archive->reader->next(archive->reader, &member)) {
		if (!is_plain_on_disk(archive))
			stream_drain(archive->stream);
		archive->finished = true;
		if (archive->reader->doubt)
			return finish_unread(unpacker, item, archive->reader->doubt);
		return !archive->has_members && finish(unpacker, item, WALK_SKIPPED, "archive without files");
	}

	bool payload = is_payload(archive, member.name);
	const char *name = member.name + (string_starts_with(member.name, "./") ? 2 : 0);
	struct level *level = push_level(unpacker, payload ? memory_string(archive->path)
							   : memory_format("%s!%s", archive->path, name));

	archive->has_members = true;
	level->stream = member.contents;
	level->claimed_size = member.size;
	level->promise = promise_of_file(name, member.is_executable);
	if (payload && !promise_is_archive(level->promise))
		level->promise = PROMISES_COMPRESSED_TAR;
	if (member.description)
		return finish(unpacker, item, WALK_SKIPPED, member.description);
	if (!member.contents)
		map_thin_member(unpacker, member.name);
	return false;
}

/* Gives up the file that is at fault, and goes on with whatever holds it. */
static bool report_failure(struct unpacker *unpacker, struct walk_item *item)
{
	while (unpacker->depth > unpacker->monitor.failed_level + 1)
		pop_level(unpacker);
	unpacker->monitor.failed = false;
	walk_item_deinit(item);
	if (unpacker->monitor.is_unsupported)
		return finish_unread(unpacker, item, unpacker->monitor.error.message);
	return finish(unpacker, item, WALK_ERROR, unpacker->monitor.error.message);
}

bool unpacker_next(struct unpacker *unpacker, struct walk_item *item)
{
	bool made = false;

	*item = (struct walk_item){0};
	while (unpacker->depth) {
		if (unpacker->monitor.failed)
			return report_failure(unpacker, item);
		if (made)
			return true;
		if (innermost(unpacker)->finished)
			pop_level(unpacker);
		else
			made = innermost(unpacker)->reader ? advance(unpacker, item)
							   : examine(unpacker, item);
	}
	return false;
}

uint64_t walk_unpack_limit(uint64_t size)
{
	return UNPACK_ALLOWANCE + UNPACK_RATIO * size;
}

struct unpacker *unpacker_create(const char *path, const struct walk_options *options)
{
	struct unpacker *unpacker = memory_zeroed(1, sizeof(*unpacker));
	struct level *level = push_level(unpacker, memory_string(path));

	unpacker->options = options;
	map_innermost(unpacker, path);
	level->promise = promise_of_file(path, level->mapping.mode & S_IXUSR);
	unpacker->monitor.unpack_limit = options->unpack_limit;
	if (!options->unpack_limit)
		unpacker->monitor.unpack_limit = walk_unpack_limit(level->mapping.bytes.size);
	return unpacker;
}

void unpacker_destroy(struct unpacker *unpacker)
{
	while (unpacker && unpacker->depth)
		pop_level(unpacker);
	memory_free(unpacker);
}

bool unpacker_hash_file(const char *path, struct hasher *hasher)
{
	CLEANUP(mapping_close) struct mapping mapping = {0};
	struct error error;

	if (!mapping_open(&mapping, path, &error) || identify(mapping.bytes).format == FORMAT_THIN_AR)
		return false;

	/* This is all that is asked of a name. */
	enum promise promise = promise_of_file(path, mapping.mode & S_IXUSR);
	bool suffixes[] = {is_named_lzma(path), is_named_conda(path)};

	hasher_add(hasher, &promise, sizeof promise);
	hasher_add(hasher, suffixes, sizeof suffixes);
	hasher_add_mapped(hasher, mapping.bytes);
	return true;
}

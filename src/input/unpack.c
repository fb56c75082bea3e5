#include "input/unpack.h"

#include "base/memory.h"
#include "elf/image.h"
#include "input/reader.h"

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
	void *zip_bytes;
	struct reader *reader; /* once it is known to be an archive */
	struct identity identity;
	uint64_t claimed_size;
	bool must_be_archive; /* by its name or place, so anything else is damage */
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
	return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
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
	memory_free(level->zip_bytes);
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
		return level->must_be_archive;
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
		level->must_be_archive |= level->is_rpm;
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

/* NULL unless the level is an archive that we read. */
static struct reader *open_reader(struct unpacker *unpacker, struct level *level)
{
	if (level->is_rpm)
		return reader_for_cpio(level->stream);
	switch (level->identity.format) {
	case FORMAT_THIN_AR: /* inside a package, its paths would lead to files that are not the package's */
		return unpacker->depth == 1 && is_plain_on_disk(level)
			       ? reader_for_ar(level->stream, FORMAT_THIN_AR)
			       : NULL;
	case FORMAT_AR: /* with a package's name, it has lost its first member */
		return reader_for_ar(level->stream, level->must_be_archive ? FORMAT_DEB : FORMAT_AR);
	case FORMAT_DEB:
		return reader_for_ar(level->stream, FORMAT_DEB);
	case FORMAT_ZIP:
		return reader_for_zip(level->stream, whole_contents(level, &level->zip_bytes));
	case FORMAT_TAR:
		return reader_for_tar(level->stream);
	default:
		return NULL;
	}
}

/* An empty tar archive has no signature, and nor has one in the oldest format. */
static void open_unmarked_archive(struct level *level)
{
	if (strcmp(level->identity.description, "data") != 0) {
		stream_fail(level->stream, "not the archive that its name promises: %s",
			    level->identity.description);
		return;
	}
	level->identity = (struct identity){FORMAT_TAR, "tar archive"};
	level->reader = reader_for_tar(level->stream);
}

/* Only a zip member's own checksum can tell that damage made it look like something else. */
static void check_skipped_member(struct unpacker *unpacker)
{
	struct stream *stored = innermost(unpacker)->stream;

	if (unpacker->depth < 2 || unpacker->levels[unpacker->depth - 2].identity.format != FORMAT_ZIP)
		return;
	while (stored->source)
		stored = stored->source;
	stream_drain(stored);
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
	if (level->must_be_archive) {
		open_unmarked_archive(level);
		return false;
	}
	check_skipped_member(unpacker);
	return finish(unpacker, item, WALK_SKIPPED, level->identity.description);
}

/* The inner archive that holds a package's files. Paths leave it out, as package tools do. */
static bool is_payload(const struct level *package, const char *name)
{
	if (package->identity.format == FORMAT_DEB)
		return matches("data.tar*", name);
	return matches("*.conda", package->path) && matches("pkg-*.tar.zst", name);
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
		return !archive->has_members && finish(unpacker, item, WALK_SKIPPED, "archive without files");
	}

	bool payload = is_payload(archive, member.name);
	const char *name = member.name + (string_starts_with(member.name, "./") ? 2 : 0);
	struct level *level = push_level(unpacker, payload ? memory_string(archive->path)
							   : memory_format("%s!%s", archive->path, name));

	archive->has_members = true;
	level->stream = member.contents;
	level->claimed_size = member.size;
	level->must_be_archive = payload;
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

struct unpacker *unpacker_create(const char *path, const struct walk_options *options)
{
	struct unpacker *unpacker = memory_zeroed(1, sizeof(*unpacker));
	struct level *level = push_level(unpacker, memory_string(path));

	unpacker->options = options;
	level->must_be_archive =
		matches("*.@(?([du])deb|rpm|whl|conda|tgz|tar?(.gz|.bz2|.xz|.lzma|.zst))", path);
	map_innermost(unpacker, path);
	unpacker->monitor.unpack_limit = options->unpack_limit;
	if (!options->unpack_limit)
		unpacker->monitor.unpack_limit =
			UNPACK_ALLOWANCE + (uint64_t)UNPACK_RATIO * level->mapping.bytes.size;
	return unpacker;
}

void unpacker_destroy(struct unpacker *unpacker)
{
	while (unpacker && unpacker->depth)
		pop_level(unpacker);
	memory_free(unpacker);
}

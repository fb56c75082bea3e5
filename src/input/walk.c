#include "input/walk.h"

#include "base/map.h"
#include "base/memory.h"
#include "base/path.h"
#include "input/identify.h"
#include "input/script_payload.h"
#include "input/unpack.h"

#include <endian.h>
#include <errno.h>
#include <fts.h>
#include <locale.h>
#include <stdlib.h>
#include <zlib.h>

/* What is known of a file that can be reached by more than one path. */
enum sighting {
	NOT_SEEN,
	KEPT_FOR_OPERAND, /* an operand names it, so directories leave it out */
	SEEN,
};

/* A file on disk. `message` is NULL if it is to be read. */
struct disk_file {
	const char *path;
	uint64_t ordinal;
	bool is_operand;
	enum walk_kind kind;
	const char *message;
	bool is_link;
};

struct walk {
	char *const *paths;
	size_t path_count;
	size_t next_path;
	struct walk_options options;
	struct map sightings; /* of directories, operands and files with several links */
	struct map operands;  /* the hashes of their real paths, once a link has needed them */
	bool resolved_operands;
	FTS *tree;
	uint64_t next_ordinal;
	uint64_t digest;
	bool digests_contents;
	struct disk_file file;
	struct walk_file current; /* for walk_next() */
	locale_t utf8;            /* libarchive converts names to the thread's character set, or loses them */
	struct hold *hold;        /* on `tree` and `utf8` */
};

static void release_tree_and_locale(void *resource)
{
	struct walk *walk = resource;

	if (walk->tree)
		fts_close(walk->tree);
	if (walk->utf8 && uselocale(NULL) == walk->utf8)
		uselocale(LC_GLOBAL_LOCALE);
	if (walk->utf8)
		freelocale(walk->utf8);
}

static uint64_t file_key(const struct stat *status)
{
	return hash_bytes(HASH_SEED, &status->st_dev, sizeof(status->st_dev)) ^ status->st_ino;
}

static bool is_first_visit(struct walk *walk, const struct stat *status, bool is_operand)
{
	uint64_t key = file_key(status);

	if (!S_ISDIR(status->st_mode) && status->st_nlink <= 1 && !map_find(&walk->sightings, key))
		return true;

	uint64_t *sighting = map_insert(&walk->sightings, key);

	if (*sighting == SEEN || (*sighting == KEPT_FOR_OPERAND && !is_operand))
		return false;
	*sighting = SEEN;
	return true;
}

static bool set_outcome(struct walk *walk, enum walk_kind kind, const char *message)
{
	walk->file.kind = kind;
	walk->file.message = message;
	return true;
}

static bool visit_file(struct walk *walk, const struct stat *status)
{
	walk->file.is_link = S_ISLNK(status->st_mode);
	if (walk->file.is_link)
		return set_outcome(walk, WALK_SKIPPED, "symbolic link");
	if (!S_ISREG(status->st_mode) && !walk->file.is_operand)
		return set_outcome(walk, WALK_SKIPPED, "special file");
	if (!is_first_visit(walk, status, walk->file.is_operand))
		return set_outcome(walk, WALK_SKIPPED, "same file as another input");
	return true;
}

static bool is_ignored(const struct walk *walk, const struct stat *status)
{
	const struct stat *ignored = walk->options.ignored;

	for (size_t i = 0; i < walk->options.ignored_count; i++)
		if (ignored[i].st_dev == status->st_dev && ignored[i].st_ino == status->st_ino)
			return true;
	return false;
}

static int compare_names(const FTSENT **left, const FTSENT **right)
{
	return strcmp((*left)->fts_name, (*right)->fts_name);
}

/* Both of these take one step, and return whether it led to a file. */
static bool step_to_operand(struct walk *walk)
{
	char *roots[] = {walk->paths[walk->next_path++], NULL};
	struct stat status;

	walk->file = (struct disk_file){.path = roots[0], .is_operand = true};
	if (stat(roots[0], &status) != 0)
		return set_outcome(walk, WALK_ERROR, strerror(errno));
	if (!S_ISDIR(status.st_mode))
		return visit_file(walk, &status);
	walk->tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_names);
	return !walk->tree && set_outcome(walk, WALK_ERROR, strerror(errno));
}

static bool step_in_tree(struct walk *walk)
{
	errno = 0;

	FTSENT *entry = fts_read(walk->tree);

	if (!entry) {
		int cause = errno;

		fts_close(walk->tree);
		walk->tree = NULL;
		walk->file = (struct disk_file){.path = walk->paths[walk->next_path - 1], .is_operand = true};
		return cause && set_outcome(walk, WALK_ERROR, strerror(cause));
	}
	walk->file = (struct disk_file){.path = entry->fts_path};
	switch (entry->fts_info) {
	case FTS_D:
		if (is_ignored(walk, entry->fts_statp) || !is_first_visit(walk, entry->fts_statp, false))
			fts_set(walk->tree, entry, FTS_SKIP);
		return false;
	case FTS_DP:
	case FTS_DC:
		return false;
	case FTS_DNR:
	case FTS_ERR:
	case FTS_NS:
		return set_outcome(walk, WALK_ERROR, strerror(entry->fts_errno));
	default:
		return !is_ignored(walk, entry->fts_statp) && visit_file(walk, entry->fts_statp);
	}
}

/* A shard that is left from an earlier build has the same paths, and may even have the same sizes. */
static void add_contents_to_digest(struct walk *walk)
{
	CLEANUP(mapping_close) struct mapping mapping = {0};
	struct error error;
	uLong checksum = 0;

	/* The shard whose file it is reports a failure. */
	if (!mapping_open(&mapping, walk->file.path, &error))
		return;
	for (size_t offset = 0; offset < mapping.bytes.size; offset += MAPPING_STEP) {
		struct span part =
			span_slice(mapping.bytes, offset, MIN(MAPPING_STEP, mapping.bytes.size - offset));

		checksum = crc32_z(checksum, part.data, part.size);
		mapping_give_back(part);
	}

	uint64_t summary[] = {htole64(checksum), htole64(mapping.bytes.size)};

	walk->digest = hash_bytes(walk->digest, summary, sizeof summary);
}

/* Every shard takes the same steps, so all agree on the ordinals and on which path a file has. */
static bool next_disk_file(struct walk *walk)
{
	const struct walk_options *options = &walk->options;

	while (walk->tree || walk->next_path < walk->path_count) {
		if (!(walk->tree ? step_in_tree(walk) : step_to_operand(walk)))
			continue;
		walk->file.ordinal = walk->next_ordinal++;
		walk->digest = hash_bytes(walk->digest, walk->file.path, strlen(walk->file.path) + 1);
		if (walk->digests_contents && !walk->file.message)
			add_contents_to_digest(walk);
		if (!options->shard_count ||
		    walk->file.ordinal % options->shard_count == options->shard_index)
			return true;
	}
	return false;
}

static bool is_within_operands(struct walk *walk, const char *real_path)
{
	for (size_t i = 0; i < walk->path_count && !walk->resolved_operands; i++) {
		AUTO_FREE char *operand = path_resolve(walk->paths[i]);

		if (operand)
			map_insert(&walk->operands, hash_string(operand));
	}
	walk->resolved_operands = true;
	for (size_t length = 1; length <= strlen(real_path); length++) {
		bool is_whole_part = length == 1 || real_path[length] == '/' || !real_path[length];

		if (is_whole_part && map_find(&walk->operands, hash_bytes(HASH_SEED, real_path, length)))
			return true;
	}
	return false;
}

/* Bazel and Nix build trees of such links. */
static bool links_to_code_outside(struct walk *walk)
{
	AUTO_FREE char *target = path_resolve(walk->file.path);
	CLEANUP(mapping_close) struct mapping mapping = {0};
	struct stat status;
	struct error error;

	if (!target || is_within_operands(walk, target) || stat(target, &status) != 0)
		return false;
	if (!S_ISREG(status.st_mode))
		return S_ISDIR(status.st_mode);
	if (!mapping_open(&mapping, target, &error))
		return true;

	enum file_format format = identify(mapping.bytes).format;

	if (format != FORMAT_OTHER && format != FORMAT_SCRIPT)
		return true;

	enum packed_effort effort = format == FORMAT_SCRIPT ? PACKED_THOROUGH : walk->options.effort;
	AUTO_FREE char *packed = packed_find(mapping.bytes, true, effort);

	return packed || (format == FORMAT_SCRIPT && script_opaque_payload(mapping.bytes));
}

bool walk_next_file(struct walk *walk, struct walk_file *file)
{
	const struct disk_file *found = &walk->file;

	if (!next_disk_file(walk))
		return false;

	bool leads_out = found->is_link && walk->options.looks_for_code && links_to_code_outside(walk);

	*file = (struct walk_file){
		.path = memory_string(found->path),
		.ordinal = found->ordinal,
		.is_operand = found->is_operand,
		.message = leads_out ? "symbolic link that leads out of the inputs" : found->message,
		.kind = found->kind,
		.may_hold_code = leads_out,
		.walk = walk,
	};
	return true;
}

static bool next_unpacked(struct walk_file *file, struct walk_item *item)
{
	if (!file->unpacker)
		file->unpacker = unpacker_create(file->path, &file->walk->options);

	locale_t previous = uselocale(file->walk->utf8);
	bool found = unpacker_next(file->unpacker, item);

	uselocale(previous);
	if (found && item->kind == WALK_SKIPPED && file->is_operand && !item->member &&
	    !file->has_given_item) {
		AUTO_FREE char *description = item->message;

		item->kind = WALK_ERROR;
		item->message = memory_format("nothing to check: %s", description);
	}
	return found;
}

static bool next_unread(const struct walk_file *file, struct walk_item *item)
{
	if (file->has_given_item)
		return false;
	item->kind = file->kind;
	item->path = memory_string(file->path);
	item->may_hold_code = file->may_hold_code;
	item->message = memory_string(file->message);
	return true;
}

bool walk_file_next(struct walk_file *file, struct walk_item *item)
{
	*item = (struct walk_item){0};
	if (!(file->message ? next_unread(file, item) : next_unpacked(file, item)))
		return false;
	file->has_given_item = true;
	item->ordinal = file->ordinal;
	item->disk_path_length = strlen(file->path);
	item->from_operand = file->is_operand;
	item->named = item->from_operand && !item->member;
	return true;
}

bool walk_file_hash(const struct walk_file *file, struct hasher *hasher)
{
	hasher_add(hasher, &file->is_operand, sizeof file->is_operand);
	return !file->message && unpacker_hash_file(file->path, hasher);
}

void walk_file_close(struct walk_file *file)
{
	unpacker_destroy(file->unpacker);
	memory_free(file->path);
	*file = (struct walk_file){0};
}

bool walk_next(struct walk *walk, struct walk_item *item)
{
	if (walk->current.path && walk_file_next(&walk->current, item))
		return true;
	walk_file_close(&walk->current);
	return walk_next_file(walk, &walk->current) && walk_file_next(&walk->current, item);
}

struct walk *walk_create(char *const *paths, size_t count, const struct walk_options *options)
{
	struct walk *walk = memory_zeroed(1, sizeof(*walk));
	struct stat status;

	*walk = (struct walk){
		.paths = paths,
		.path_count = count,
		.options = *options,
		.digest = HASH_SEED,
		.digests_contents = options->shard_count > 1,
		.utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL),
	};
	if (!walk->utf8)
		memory_check_errno();
	walk->hold = memory_hold(walk, release_tree_and_locale);
	for (size_t i = 0; i < count; i++)
		if (stat(paths[i], &status) == 0 && S_ISREG(status.st_mode))
			*map_insert(&walk->sightings, file_key(&status)) = KEPT_FOR_OPERAND;
	return walk;
}

uint64_t walk_digest(const struct walk *walk)
{
	return walk->digest;
}

void walk_destroy(struct walk *walk)
{
	walk_file_close(&walk->current);
	memory_free(walk->hold);
	map_deinit(&walk->sightings);
	map_deinit(&walk->operands);
	memory_free(walk);
}

void walk_item_deinit(struct walk_item *item)
{
	mapping_close(&item->mapping);
	memory_free(item->memory);
	memory_free(item->message);
	memory_free(item->path);
	*item = (struct walk_item){0};
}

uint64_t walk_count(char *const *paths, size_t count, const struct walk_options *options)
{
	struct walk *walk = walk_create(paths, count, options);
	uint64_t files = 0;

	walk->digests_contents = false;
	while (next_disk_file(walk))
		files++;
	walk_destroy(walk);
	return files;
}

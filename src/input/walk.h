/*
 * Turns PATH operands into a sequence of files: plain files, directory trees, and the members of
 * archives and packages, which are streamed and never unpacked to disk.
 *
 * The sequence is the same in every run: operands as given, directories sorted by byte value, and
 * members as stored. Symbolic links are followed only when they are operands, and no file on disk
 * comes twice. Damage is never silent: a package that is cut short gives the members before the
 * cut, then an error item, and the walk goes on with the next file.
 *
 * One thread at a time may use a walk, and one each of its files. Items are independent of the walk and of
 * each other, so other threads may use and release them at any time.
 */
#pragma once

#include "base/mapping.h"
#include "input/digest.h"
#include "input/packed.h"

#include <sys/stat.h>

struct walk_options {
	/*
	 * Whether the caller can use a file that starts so; other files are never held in memory.
	 * `head` is the first IDENTIFY_HEAD_SIZE bytes, or the whole of a shorter file. It is not
	 * asked about archives and compressed files, but about what they hold. NULL selects ELF files.
	 */
	bool (*wanted)(struct span head);
	/* Whether to search the files that are not wanted for code, so that `may_hold_code` is complete. */
	bool looks_for_code;
	enum packed_effort effort; /* of that search */
	/* Keeps the files whose `ordinal % shard_count` is `shard_index`. A count of 0 keeps all. */
	uint64_t shard_index;
	uint64_t shard_count;
	/* The most bytes that one file on disk may unpack to. 0: the limit in docs/inputs.md. */
	uint64_t unpack_limit;
	/* Files and folders to leave out of directories, such as the report being written. */
	const struct stat *ignored;
	size_t ignored_count;
};

enum walk_kind {
	WALK_FILE,    /* a wanted file, in `bytes` */
	WALK_SKIPPED, /* `message` says what it is: "script", "symbolic link", ... */
	WALK_ERROR,   /* `message` gives the cause. An operand that is not wanted is an error too. */
};

struct walk_item {
	enum walk_kind kind;
	char *path;        /* PACKAGE!MEMBER for a member, with one more `!` for each nesting */
	char *message;     /* NULL for WALK_FILE */
	struct span bytes; /* decompressed, and aligned for any type */

	/* These three describe the file on disk that the item is, or is a member of. */
	uint64_t ordinal;
	size_t disk_path_length; /* how much of `path` names it */
	bool from_operand;

	bool may_hold_code; /* of a skipped file: unlike text, it is a loss that nobody reads it */
	bool member;        /* it lies inside an archive or a package */
	bool named;         /* the item is itself an operand: `from_operand && !member` */

	/* What holds `bytes`. */
	struct mapping mapping;
	void *memory;
};

/* A file on disk. It gives at least one item. */
struct walk_file {
	char *path;
	uint64_t ordinal; /* its position in the unsharded walk */
	bool is_operand;  /* it was named, not found in a directory */

	const char *message; /* why it is not read, with `kind` and `may_hold_code`; else NULL */
	enum walk_kind kind;
	bool may_hold_code;

	const struct walk *walk;
	struct unpacker *unpacker;
	bool has_given_item;
};

/* `paths` and `options->ignored` must outlive the walk. Nothing is read yet, so this cannot fail. */
struct walk *walk_create(char *const *paths, size_t count, const struct walk_options *options);
/* Fills in the next item, which the caller must release. Returns false at the end. */
bool walk_next(struct walk *walk, struct walk_item *item);
/* The same in two steps, so that files can be unpacked side by side. Close each before the walk ends. */
bool walk_next_file(struct walk *walk, struct walk_file *file);
bool walk_file_next(struct walk_file *file, struct walk_item *item);
/*
 * Adds all that decides a file's items in one kind of walk, but for the start of their paths. Returns false
 * if it is not read, or if other files play a part.
 */
bool walk_file_hash(const struct walk_file *file, struct hasher *hasher);
/* Safe on a zeroed file. */
void walk_file_close(struct walk_file *file);
/*
 * A hash of the files on disk so far, of every shard: their paths, and in a sharded walk their bytes.
 * At the end, shards that saw the same files agree.
 */
uint64_t walk_digest(const struct walk *walk);
void walk_destroy(struct walk *walk);

/* The most bytes that a file of this size may unpack to, unless the options say otherwise. */
uint64_t walk_unpack_limit(uint64_t size);

/* Safe on a zeroed item. */
void walk_item_deinit(struct walk_item *item);

/* The number of files on disk that such a walk visits, for a progress bar. Opens none of them. */
uint64_t walk_count(char *const *paths, size_t count, const struct walk_options *options);

/* One archive, taken apart into a spool and put together again. For use inside this folder. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"
#include "rewrite/repack/repack.h"
#include "rewrite/repack/spool.h"

/* What the archives of one package share. */
struct repacking {
	const struct repack_options *options;
	struct spool spool;
	uint64_t unpacked;
};

struct stored_member {
	struct archive_entry *entry;
	struct hold *hold;
	const char *path;     /* from the archive's root, without "." and ".." */
	struct spooled bytes; /* for a hard link, its target's */
	uint64_t old_size;
	enum repack_edit edit;
};

struct contents {
	struct repacking *repacking;
	int format; /* as libarchive numbers them */
	int filter;
	bool is_compressed_already; /* set it to have a zip archive's members only stored */
	VECTOR(struct stored_member) members;
	struct map by_path;
	struct arena arena;
};

/* `is_edited` lets the editor decide on each file. Call contents_deinit() whatever the result. */
bool contents_read(struct contents *contents, struct repacking *repacking, struct span bytes, bool is_edited,
		   struct error *error);
bool contents_write(const struct contents *contents, FILE *output, struct error *error);
void contents_deinit(struct contents *contents);

bool contents_changed(const struct contents *contents);
/* The last member at this path, however it is spelled; or NULL. */
struct stored_member *contents_find(const struct contents *contents, const char *path);
/* The first regular file whose path matches a shell pattern, or NULL. */
struct stored_member *contents_match(const struct contents *contents, const char *pattern);
/* The member itself, or what it leads to as a symbolic link. NULL if that is not in the archive. */
const struct stored_member *contents_follow_links(const struct contents *contents,
						  const struct stored_member *member);
/* Whether it is a regular file, and no hard link. */
bool member_has_bytes(const struct stored_member *member);

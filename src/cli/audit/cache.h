/*
 * Keeps the records of each file on disk for later runs, as they were before the gate saw them.
 *
 * An entry's key is a digest of the build of elfvet, the options of the audit, and the file's bytes with what
 * its name promises. Which debug files matter is known only after an audit, so the entry lists its searches
 * for them, and holds only while each would meet the same files.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "cli/audit/cache_folder.h"
#include "report/audit/collect.h"

struct cache {
	struct cache_folder folder;
	struct digest settings;
	struct debug_folders debug_folders;
	bool cannot_write;
};

/* The entry of one file on disk: found, or being made. A zeroed one is neither, and ignores additions. */
struct cache_entry {
	struct digest key;

	struct mapping mapping;
	struct cursor unread_records;

	bool is_being_made;
	bool is_worth_keeping;
	struct buffer searches;
	struct buffer records;
};

/* Close it after a failure too. */
bool cache_open(struct cache *cache, const char *path, uint64_t size_limit,
		const struct collect_options *options, struct error *error);
/* Safe on a zeroed cache. */
void cache_close(struct cache *cache);

/* Any thread may call this. If the entry is not found, it is ready to be made. */
bool cache_find(const struct cache *cache, const struct walk_file *file, struct cache_entry *entry);
/* Fills in an empty record, all but its ordinal. Returns false at the end. */
bool cache_next_record(struct cache_entry *entry, const struct walk_file *file, struct file_record *record);

/* Takes the file's records in order. One that a later run might not repeat keeps the entry from being made.
 */
void cache_add_record(struct cache_entry *entry, const struct walk_file *file,
		      const struct file_record *record, const struct debug_search *search);
/* For one thread at a time. Warns of the first failure. */
void cache_store(struct cache *cache, const struct walk_file *file, struct cache_entry *entry);
void cache_entry_deinit(struct cache_entry *entry);

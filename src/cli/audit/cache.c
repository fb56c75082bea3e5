/* An entry holds its searches for debug files, each after a 1; then a 0 and the records. */
#include "cli/audit/cache.h"

#include "cli/command.h"
#include "report/audit/listing.h"
#include "report/audit/record_codec.h"

#include <link.h>
#include <sys/auxv.h>

enum {
	LARGEST_ENTRY = 256 << 20
};

/* The notes hold the build id. Libraries count too: another Zydis or libarchive reads other things. */
static int add_module(struct dl_phdr_info *module, size_t size, void *hasher)
{
	bool is_from_kernel = module->dlpi_addr && module->dlpi_addr == getauxval(AT_SYSINFO_EHDR);

	(void)size;
	for (size_t i = 0; i < module->dlpi_phnum && !is_from_kernel; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];

		if (segment->p_type == PT_NOTE)
			/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
			hasher_add(hasher, (const void *)(module->dlpi_addr + segment->p_vaddr),
				   segment->p_memsz);
	}
	return 0;
}

/* The options count as a whole, so that a new one cannot be forgotten here. */
static struct digest digest_settings(struct collect_options options)
{
	struct hasher hasher;

	options.audit.threads = 0;
	options.debug_folders = (struct debug_folders){0};
	hasher_init(&hasher);
	hasher_add(&hasher, &options, sizeof options);
	dl_iterate_phdr(add_module, &hasher);
	return hasher_finish(&hasher);
}

bool cache_open(struct cache *cache, const char *path, uint64_t size_limit,
		const struct collect_options *options, struct error *error)
{
	*cache = (struct cache){.settings = digest_settings(*options),
				.debug_folders = options->debug_folders};
	return cache_folder_open(&cache->folder, path, size_limit, error);
}

void cache_close(struct cache *cache)
{
	cache_folder_close(&cache->folder);
}

static bool make_key(const struct cache *cache, const struct walk_file *file, struct digest *key)
{
	struct hasher hasher;

	hasher_init(&hasher);
	hasher_add(&hasher, &cache->settings, sizeof cache->settings);
	if (!walk_file_hash(file, &hasher))
		return false;
	*key = hasher_finish(&hasher);
	return true;
}

static void write_search(struct buffer *output, const struct debug_search *search)
{
	buffer_integer(output, 1, true);
	buffer_integer(output, 1, search->is_for_member);
	buffer_append(output, search->names.build_id, strlen(search->names.build_id) + 1);
	buffer_append(output, search->names.link, strlen(search->names.link) + 1);
	buffer_append(output, &search->files, sizeof search->files);
}

static bool search_still_holds(const struct cache *cache, const struct walk_file *file, struct cursor *input)
{
	const char *path = cursor_u8(input) ? NULL : file->path;
	struct debug_names names;

	snprintf(names.build_id, sizeof names.build_id, "%s", cursor_string(input));
	snprintf(names.link, sizeof names.link, "%s", cursor_string(input));

	struct digest files = debug_files_digest(&names, path, cache->debug_folders);

	return span_starts_with(cursor_bytes(input, sizeof files), &files, sizeof files);
}

static bool read_entry(const struct cache *cache, const struct walk_file *file, struct cache_entry *entry)
{
	struct cursor *input = &entry->unread_records;
	struct span contents;

	if (!cache_folder_find(&cache->folder, entry->key, &entry->mapping, &contents))
		return false;
	*input = cursor_over(contents, false);
	while (cursor_u8(input))
		if (!search_still_holds(cache, file, input))
			return false;
	return cursor_remaining(input) > 0;
}

bool cache_find(const struct cache *cache, const struct walk_file *file, struct cache_entry *entry)
{
	if (!make_key(cache, file, &entry->key))
		return false;
	if (read_entry(cache, file, entry))
		return true;
	mapping_close(&entry->mapping);
	entry->is_being_made = true;
	return false;
}

bool cache_next_record(struct cache_entry *entry, const struct walk_file *file, struct file_record *record)
{
	if (cursor_remaining(&entry->unread_records) == 0)
		return false;
	if (!record_decode(record, &entry->unread_records)) {
		cursor_fail(&entry->unread_records);
		record_deinit(record);
		record->path = "";
		record_set_unchecked(record, FILE_ERROR, "its entry in the cache was not written by elfvet");
	}
	record->path = arena_format(&record->arena, "%s%s", file->path, record->path);
	return true;
}

/* An error or a warning may come of lack of memory, and a listing depends on the libLLVM that is found. */
static bool is_repeatable(const struct file_record *record)
{
	return record->status != FILE_ERROR && !record->warning && !listing_is_present(record);
}

void cache_add_record(struct cache_entry *entry, const struct walk_file *file,
		      const struct file_record *record, const struct debug_search *search)
{
	struct file_record moved = *record;

	entry->is_being_made &= is_repeatable(record) && entry->records.bytes.count < LARGEST_ENTRY;
	if (!entry->is_being_made)
		return;
	/* The file may be met again in another place. */
	moved.path += strlen(file->path);
	record_encode(&moved, &entry->records);
	if (search->was_made)
		write_search(&entry->searches, search);
	/* A lone file that is skipped costs no more to read again than to look up. */
	entry->is_worth_keeping |= record->status == FILE_CHECKED || *moved.path;
}

void cache_store(struct cache *cache, const struct walk_file *file, struct cache_entry *entry)
{
	struct buffer *contents = &entry->searches;
	struct digest key;
	struct error error;

	if (!entry->is_being_made || !entry->is_worth_keeping || cache->cannot_write)
		return;
	/* The file may have been replaced during its audit. */
	if (!make_key(cache, file, &key) || !digests_equal(key, entry->key))
		return;
	buffer_integer(contents, 1, false);
	buffer_append(contents, entry->records.bytes.items, entry->records.bytes.count);
	cache->cannot_write = !cache_folder_add(&cache->folder, key, buffer_span(contents), &error);
	if (cache->cannot_write)
		cli_warn("--cache: cannot write to %s: %s", cache->folder.path, error.message);
}

void cache_entry_deinit(struct cache_entry *entry)
{
	mapping_close(&entry->mapping);
	buffer_deinit(&entry->searches);
	buffer_deinit(&entry->records);
	*entry = (struct cache_entry){0};
}

#include "cli/audit/cache_folder.h"

#include "base/sorted.h"
#include "base/text.h"
#include "base/vector.h"
#include "cli/directories.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	NAME_LENGTH = 2 * sizeof(struct digest),
	BLOCK_SIZE = 4096, /* what the smallest entry takes up on a usual disk */
	TRIMS_PER_FILL = 8,
};

struct stored_entry {
	uint64_t last_use; /* in nanoseconds; first, for sorted_sort() */
	uint64_t size;
	char name[NAME_LENGTH + 1];
};

bool cache_folder_open(struct cache_folder *folder, const char *parent, uint64_t size_limit,
		       struct error *error)
{
	*folder = (struct cache_folder){memory_format("%s/elfvet-results", parent), size_limit, 0};
	return *parent ? directory_make(folder->path, error) : error_set(error, "the folder's name is empty");
}

static char *entry_path(const struct cache_folder *folder, struct digest key)
{
	AUTO_FREE char *name = text_hex((struct span){key.bytes, sizeof key.bytes});

	return memory_format("%s/%s", folder->path, name);
}

/* It takes in the key, so that an entry under another's name is damaged too. */
static struct digest checksum_of(struct digest key, struct span contents)
{
	struct hasher hasher;

	hasher_init(&hasher);
	hasher_add(&hasher, &key, sizeof key);
	hasher_add(&hasher, contents.data, contents.size);
	return hasher_finish(&hasher);
}

bool cache_folder_find(const struct cache_folder *folder, struct digest key, struct mapping *mapping,
		       struct span *contents)
{
	AUTO_FREE char *path = entry_path(folder, key);
	struct digest checksum;
	struct error error;

	if (!mapping_open(mapping, path, &error) || mapping->bytes.size < sizeof checksum)
		return false;
	*contents = span_slice(mapping->bytes, 0, mapping->bytes.size - sizeof checksum);
	memcpy(&checksum, contents->data + contents->size, sizeof checksum);
	if (!digests_equal(checksum, checksum_of(key, *contents)))
		return false;
	/* Its time is that of its last use. A folder that is read-only serves all the same. */
	utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
	return true;
}

static void close_directory(void *directory)
{
	closedir(directory);
}

static bool describe_entry(DIR *directory, const char *name, struct stored_entry *entry)
{
	const uint64_t second = 1000000000;
	struct stat status;

	if (strspn(name, HEX_DIGITS) != NAME_LENGTH || name[NAME_LENGTH] ||
	    fstatat(dirfd(directory), name, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return false;
	entry->last_use = (uint64_t)status.st_mtim.tv_sec * second + (uint64_t)status.st_mtim.tv_nsec;
	entry->size = align_up(MAX(status.st_size, 1), BLOCK_SIZE);
	memcpy(entry->name, name, sizeof entry->name);
	return true;
}

static void trim(struct cache_folder *folder)
{
	DIR *directory = opendir(folder->path);
	AUTO_FREE struct hold *hold = memory_hold(directory, close_directory);
	VECTOR(struct stored_entry) entries = {0};
	uint64_t total = 0;

	folder->added_size = 0;
	for (const struct dirent *found; hold && (found = readdir(directory));) {
		struct stored_entry entry;

		if (describe_entry(directory, found->d_name, &entry)) {
			vector_push(&entries, entry);
			total += entry.size;
		}
	}
	sorted_sort(SORTED(&entries));
	for (size_t i = 0; i < entries.count && total > folder->size_limit; i++) {
		unlinkat(dirfd(directory), entries.items[i].name, 0);
		total -= entries.items[i].size;
	}
	vector_deinit(&entries);
}

/* Another run may have the old file mapped, so that is replaced and not overwritten. */
static bool write_entry(const char *path, struct span contents, struct digest checksum)
{
	unlink(path);

	FILE *file = fopen(path, "wxe");

	if (!file)
		return errno == EEXIST; /* another run is writing the same */

	bool is_whole = fwrite(contents.data, contents.size, 1, file) == 1 &&
			fwrite(&checksum, sizeof checksum, 1, file) == 1;

	return fclose(file) == 0 && is_whole;
}

bool cache_folder_add(struct cache_folder *folder, struct digest key, struct span contents,
		      struct error *error)
{
	AUTO_FREE char *path = entry_path(folder, key);

	if (!write_entry(path, contents, checksum_of(key, contents))) {
		error_set(error, "%m");
		unlink(path);
		return false;
	}
	folder->added_size += align_up(contents.size + sizeof key, BLOCK_SIZE);
	if (folder->added_size > folder->size_limit / TRIMS_PER_FILL)
		trim(folder);
	return true;
}

void cache_folder_close(struct cache_folder *folder)
{
	if (folder->added_size)
		trim(folder);
	memory_free(folder->path);
}

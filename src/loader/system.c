#include "loader/system.h"

#include "loader/configuration.h"

bool system_open(struct system *system, const char *folder, struct error *error)
{
	struct error ignored;

	*system = (struct system){0};
	if (!root_open(&system->root, folder, error))
		return false;
	system->has_cache = root_map(&system->root, "/etc/ld.so.cache", &system->cache_file, &ignored) &&
			    cache_read(system->cache_file.bytes, &system->cache);
	if (!system->has_cache)
		configuration_read_folders(&system->root, &system->arena, &system->configured);
	configuration_read_words(&system->root, "/etc/ld.so.preload", &system->arena, &system->preloads);
	return true;
}

void system_close(struct system *system)
{
	vector_for_each (file, &system->files) {
		linkage_deinit(&(*file)->linkage);
		image_close(&(*file)->image);
		mapping_close(&(*file)->mapping);
	}
	vector_deinit(&system->files);
	map_deinit(&system->files_by_path);
	vector_deinit(&system->preloads);
	vector_deinit(&system->configured);
	vector_deinit(&system->cache);
	mapping_close(&system->cache_file);
	root_close(&system->root);
	arena_deinit(&system->arena);
}

static bool read_file(const struct root *root, struct system_file *file, struct error *error)
{
	const struct image *image = &file->image;

	if (!root_map(root, file->path, &file->mapping, error) ||
	    !image_open(&file->image, file->mapping.bytes, error))
		return false;
	if ((image->header.e_type != ET_EXEC && image->header.e_type != ET_DYN) || image->debug_only ||
	    !image->regions.count || image_abi(image)->loading.has_own_loader)
		return error_set(error, "not a program or library");
	linkage_read(&file->linkage, image);
	return !file->linkage.is_damaged || error_set(error, "the dynamic segment is damaged");
}

const struct system_file *system_file_at(struct system *system, const char *path)
{
	AUTO_FREE char *resolved = root_resolve(&system->root, path);
	struct error error;

	if (!resolved)
		return NULL;

	uint64_t key = hash_bytes(HASH_SEED, resolved, strlen(resolved));

	/* Paths with the same hash take the keys after it. */
	for (const uint64_t *known; (known = map_find(&system->files_by_path, key)); key++)
		if (strcmp(system->files.items[*known - 1]->path, resolved) == 0)
			return system->files.items[*known - 1];

	struct system_file *file = arena_new(&system->arena, struct system_file, 1);

	file->path = arena_string(&system->arena, resolved);
	file->number = system->files.count;
	if (!read_file(&system->root, file, &error))
		file->failure = arena_string(&system->arena, error.message);
	vector_push(&system->files, file);
	*map_insert(&system->files_by_path, key) = system->files.count;
	return file;
}

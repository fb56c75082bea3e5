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
	text_index_deinit(&system->paths);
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

	size_t number = text_index_add(&system->paths, resolved);

	if (number < system->files.count)
		return system->files.items[number];

	struct system_file *file = arena_new(&system->arena, struct system_file, 1);

	file->path = system->paths.texts.items[number];
	file->number = number;
	if (!read_file(&system->root, file, &error))
		file->failure = arena_string(&system->arena, error.message);
	vector_push(&system->files, file);
	return file;
}

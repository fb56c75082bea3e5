#include "input/debug_file.h"

#include "base/arena.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "elf/note.h"
#include "input/reader.h"

#include <errno.h>
#include <libgen.h>
#include <unistd.h>
#include <zlib.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

enum {
	LARGEST_MINI_DEBUG_INFO = 256 << 20
};

/* A place where the debug file may be. */
struct candidate {
	const char *path;
	bool is_by_link; /* else by build id */
};

struct candidates {
	VECTOR(struct candidate) all; /* in the order of the search */
	struct arena arena;
};

struct debug_link {
	const char *name; /* or NULL */
	uint32_t crc;
};

void debug_file_close(struct debug_file *file)
{
	image_close(&file->image);
	mapping_close(&file->mapping);
	memory_free(file->memory);
	memory_free(file->path);
	file->memory = NULL;
	file->path = NULL;
}

/* Stripping keeps the allocated sections and their order, but not their indices. */
static void copy_section_addresses(struct image *copy, const struct image *image)
{
	const struct section *original = image->sections.items;
	size_t left = image->sections.count;

	vector_for_each (section, &copy->sections) {
		if (!(section->header.sh_flags & SHF_ALLOC))
			continue;
		for (; left && strcmp(original->name, section->name) != 0; left--)
			original++;
		section->header.sh_addr = left ? original->header.sh_addr : 0;
		if (left) {
			original++;
			left--;
		}
	}
}

static bool open_image(struct debug_file *file, struct span bytes, const struct image *image,
		       struct error *error)
{
	if (!image_open(&file->image, bytes, error))
		return false;
	if (image_is_relocatable(&file->image))
		copy_section_addresses(&file->image, image);
	return true;
}

/* The section holds a file's name, padding, and that file's CRC. */
static struct debug_link read_link(const struct image *image)
{
	const struct section *section = image_find_section(image, ".gnu_debuglink");
	const char *name = section ? span_string(section->bytes, 0) : NULL;

	if (!name || strchr(name, '/'))
		return (struct debug_link){0};

	struct cursor cursor = image_cursor(image, section->bytes);

	cursor_seek(&cursor, align_up(strlen(name) + 1, sizeof(uint32_t)));

	uint32_t crc = cursor_u32(&cursor);

	return (struct debug_link){cursor.failed ? NULL : name, crc};
}

struct debug_names debug_names_of(const struct image *image)
{
	AUTO_FREE char *build_id = text_hex(note_build_id(image));
	const char *link = read_link(image).name;
	struct debug_names names = {0};

	if (strlen(build_id) < sizeof names.build_id)
		memcpy(names.build_id, build_id, strlen(build_id) + 1);
	if (link && strlen(link) < sizeof names.link)
		memcpy(names.link, link, strlen(link) + 1);
	return names;
}

__attribute__((format(printf, 3, 4))) static void add_candidate(struct candidates *candidates,
								bool is_by_link, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	const char *path = arena_vformat(&candidates->arena, format, arguments);
	va_end(arguments);

	vector_push(&candidates->all, (struct candidate){path, is_by_link});
}

/* The system's comes last. */
static const char *folder_at(struct debug_folders folders, size_t index)
{
	return index < folders.count ? folders.paths[index] : SYSTEM_DEBUG_FOLDER;
}

/* A folder may also be the root of an unpacked debug package. */
static void add_by_build_id(struct candidates *candidates, const char *digits, struct debug_folders folders)
{
	for (size_t i = 0; i <= folders.count; i++) {
		add_candidate(candidates, false, "%s/.build-id/%.2s/%s.debug", folder_at(folders, i), digits,
			      digits + 2);
		add_candidate(candidates, false, "%s" SYSTEM_DEBUG_FOLDER "/.build-id/%.2s/%s.debug",
			      folder_at(folders, i), digits, digits + 2);
	}
}

static void add_by_link(struct candidates *candidates, const char *link, const char *path,
			struct debug_folders folders)
{
	AUTO_FREE char *real_path = path ? path_resolve(path) : NULL;
	const char *home = real_path ? dirname(real_path) : NULL;

	if (home) {
		add_candidate(candidates, true, "%s/%s", home, link);
		add_candidate(candidates, true, "%s/.debug/%s", home, link);
	}
	for (size_t i = 0; i <= folders.count; i++) {
		add_candidate(candidates, true, "%s/%s", folder_at(folders, i), link);
		if (home)
			add_candidate(candidates, true, "%s%s/%s", folder_at(folders, i), home, link);
	}
}

static struct candidates list_candidates(const struct debug_names *names, const char *path,
					 struct debug_folders folders)
{
	struct candidates candidates = {0};

	if (strlen(names->build_id) >= 2)
		add_by_build_id(&candidates, names->build_id, folders);
	if (names->link[0])
		add_by_link(&candidates, names->link, path, folders);
	return candidates;
}

static void candidates_deinit(struct candidates *candidates)
{
	vector_deinit(&candidates->all);
	arena_deinit(&candidates->arena);
}

static bool map_candidate(struct mapping *mapping, const struct candidate *candidate)
{
	struct error error;

	errno = 0;
	if (mapping_open(mapping, candidate->path, &error))
		return true;
	memory_check_errno();
	return false;
}

static bool belongs_to_image(const struct debug_file *file, const struct image *image, bool is_by_link)
{
	if (is_by_link)
		return crc32_z(0, file->mapping.bytes.data, file->mapping.bytes.size) == read_link(image).crc;
	return spans_equal(note_build_id(&file->image), note_build_id(image));
}

static bool try_candidate(struct debug_file *file, const struct image *image,
			  const struct candidate *candidate, struct error *warning)
{
	struct error error;

	if (!map_candidate(&file->mapping, candidate))
		return false;
	file->path = memory_string(candidate->path);
	if (!open_image(file, file->mapping.bytes, image, &error))
		error_set(warning, "ignored the debug file %s: %s", candidate->path, error.message);
	else if (belongs_to_image(file, image, candidate->is_by_link))
		return true;
	/* A debug file may have the image's name, in another folder. */
	else if (!spans_equal(file->mapping.bytes, image->bytes))
		error_set(warning, "ignored the debug file %s: it is from another build", candidate->path);
	debug_file_close(file);
	return false;
}

bool debug_file_find(struct debug_file *file, const struct image *image, const char *path,
		     struct debug_folders folders, struct error *warning)
{
	struct debug_names names = debug_names_of(image);
	CLEANUP(candidates_deinit) struct candidates candidates = list_candidates(&names, path, folders);

	vector_for_each (candidate, &candidates.all)
		if (try_candidate(file, image, candidate, warning))
			return true;
	return false;
}

char *debug_file_installed_path(const struct image *image)
{
	struct debug_names names = debug_names_of(image);

	if (strlen(names.build_id) < 2)
		return NULL;

	AUTO_FREE char *path = memory_format(SYSTEM_DEBUG_FOLDER "/.build-id/%.2s/%s.debug", names.build_id,
					     names.build_id + 2);

	return access(path, R_OK) == 0 ? memory_string(path) : NULL;
}

char *debug_file_shared_path(const struct debug_file *file)
{
	const struct section *section = image_find_section(&file->image, ".gnu_debugaltlink");
	const char *link = section ? span_string(section->bytes, 0) : NULL;
	AUTO_FREE char *real_path = path_resolve(file->path);

	if (!link || !link[0] || !real_path)
		return NULL;

	/* An absolute link in an unpacked package starts at that package's root, which is some folder above.
	 */
	for (char *slash; (slash = strrchr(real_path, '/')) != NULL;) {
		*slash = '\0';

		AUTO_FREE char *path = memory_format("%s/%s", real_path, link);
		char *found = path_resolve(path);

		if (found || link[0] != '/')
			return found;
	}
	return NULL;
}

struct digest debug_files_digest(const struct debug_names *names, const char *path,
				 struct debug_folders folders)
{
	CLEANUP(candidates_deinit) struct candidates candidates = list_candidates(names, path, folders);
	struct hasher hasher;

	hasher_init(&hasher);
	vector_for_each (candidate, &candidates.all) {
		CLEANUP(mapping_close) struct mapping mapping = {0};

		if (!map_candidate(&mapping, candidate))
			continue;
		hasher_add(&hasher, &candidate->is_by_link, sizeof candidate->is_by_link);
		hasher_add_mapped(&hasher, mapping.bytes);
	}
	return hasher_finish(&hasher);
}

bool debug_file_unpack_mini(struct debug_file *file, const struct image *image, struct error *warning)
{
	const struct section *section = image_find_section(image, ".gnu_debugdata");
	struct monitor monitor = {.unpack_limit = LARGEST_MINI_DEBUG_INFO};
	size_t size;

	if (!section)
		return false;

	struct stream *stream = decompress_other(stream_over_memory(section->bytes, &monitor, 0),
						 (struct identity){FORMAT_XZ, "xz data"});

	file->memory = stream_load(stream, &size);
	stream_destroy(stream);
	if (file->memory && open_image(file, (struct span){file->memory, size}, image, &monitor.error))
		return true;
	debug_file_close(file);
	return error_set(warning, "ignored .gnu_debugdata: %s", monitor.error.message);
}

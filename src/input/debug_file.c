#include "input/debug_file.h"

#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "elf/note.h"
#include "input/reader.h"

#include <errno.h>
#include <libgen.h>
#include <zlib.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

enum {
	LARGEST_MINI_DEBUG_INFO = 256 << 20
};

struct search {
	struct debug_file *file;
	const struct image *image;
	struct span build_id;
	const char *link_name; /* set when the search by build id is over */
	uint32_t link_crc;
	const char *home; /* the real folder of the image, or NULL */
	struct error *warning;
};

void debug_file_close(struct debug_file *file)
{
	image_close(&file->image);
	mapping_close(&file->mapping);
	memory_free(file->memory);
	file->memory = NULL;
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

static bool belongs_to_image(const struct search *search)
{
	struct span bytes = search->file->mapping.bytes;
	struct span build_id = note_build_id(&search->file->image);

	if (search->link_name)
		return crc32_z(0, bytes.data, bytes.size) == search->link_crc;
	return build_id.size == search->build_id.size &&
	       memcmp(build_id.data, search->build_id.data, build_id.size) == 0;
}

static bool is_image_itself(const struct search *search)
{
	struct span bytes = search->file->mapping.bytes;

	return bytes.size == search->image->bytes.size &&
	       memcmp(bytes.data, search->image->bytes.data, bytes.size) == 0;
}

__attribute__((format(printf, 2, 3))) static bool try_path(struct search *search, const char *format, ...)
{
	struct debug_file *file = search->file;
	struct error error;
	va_list arguments;

	va_start(arguments, format);
	AUTO_FREE char *path = memory_vformat(format, arguments);
	va_end(arguments);

	errno = 0;
	if (!mapping_open(&file->mapping, path, &error)) {
		memory_check_errno();
		return false;
	}
	if (!open_image(file, file->mapping.bytes, search->image, &error))
		error_set(search->warning, "ignored the debug file %s: %s", path, error.message);
	else if (belongs_to_image(search))
		return true;
	else if (!is_image_itself(search)) /* a debug file may have the image's name, in another folder */
		error_set(search->warning, "ignored the debug file %s: it is from another build", path);
	debug_file_close(file);
	return false;
}

/* A folder may also be the root of an unpacked debug package. */
static bool try_build_id(struct search *search, const char *folder)
{
	AUTO_FREE char *digits = text_hex(search->build_id);

	return try_path(search, "%s/.build-id/%.2s/%s.debug", folder, digits, digits + 2) ||
	       try_path(search, "%s" SYSTEM_DEBUG_FOLDER "/.build-id/%.2s/%s.debug", folder, digits,
			digits + 2);
}

static bool try_link(struct search *search, const char *folder)
{
	return try_path(search, "%s/%s", folder, search->link_name) ||
	       (search->home && try_path(search, "%s%s/%s", folder, search->home, search->link_name));
}

static bool try_folders(struct search *search, struct debug_folders folders,
			bool (*try_folder)(struct search *, const char *))
{
	for (size_t i = 0; i < folders.count; i++)
		if (try_folder(search, folders.paths[i]))
			return true;
	return try_folder(search, SYSTEM_DEBUG_FOLDER);
}

/* The section holds a file's name, padding, and that file's CRC. */
static bool read_link(struct search *search)
{
	const struct section *section = image_find_section(search->image, ".gnu_debuglink");
	const char *name = section ? span_string(section->bytes, 0) : NULL;

	if (!name || strchr(name, '/'))
		return false;

	struct cursor cursor = image_cursor(search->image, section->bytes);

	cursor_seek(&cursor, align_up(strlen(name) + 1, sizeof(uint32_t)));
	search->link_name = name;
	search->link_crc = cursor_u32(&cursor);
	return !cursor.failed;
}

bool debug_file_find(struct debug_file *file, const struct image *image, const char *path,
		     struct debug_folders folders, struct error *warning)
{
	struct search search = {
		.file = file, .image = image, .build_id = note_build_id(image), .warning = warning};

	if (search.build_id.size && try_folders(&search, folders, try_build_id))
		return true;
	if (!read_link(&search))
		return false;

	AUTO_FREE char *real_path = path ? path_resolve(path) : NULL;

	search.home = real_path ? dirname(real_path) : NULL;
	if (search.home && (try_path(&search, "%s/%s", search.home, search.link_name) ||
			    try_path(&search, "%s/.debug/%s", search.home, search.link_name)))
		return true;
	return try_folders(&search, folders, try_link);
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

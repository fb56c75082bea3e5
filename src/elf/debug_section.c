#include "elf/debug_section.h"

#include "elf/object.h"
#include "elf/relocation_table.h"

#include <zlib.h>
#include <zstd.h>

/* The limit that docs/inputs.md states. */
enum {
	SECTION_ALLOWANCE = 64 << 20,
	SECTION_RATIO = 100,
};

/* Older <elf.h> files lack it. */
#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

static bool has_old_compression(const struct section *section)
{
	return string_starts_with(section->name, ".zdebug_");
}

bool debug_section_is_named(const struct section *section, const char *name)
{
	return has_old_compression(section) ? strcmp(section->name + 2, name + 1) == 0
					    : strcmp(section->name, name) == 0;
}

bool debug_section_is_index(const struct section *section)
{
	return !(section->header.sh_flags & SHF_ALLOC) &&
	       (strcmp(section->name, ".gdb_index") == 0 || debug_section_is_named(section, ".debug_names"));
}

struct packed_section {
	uint32_t method;
	uint64_t size;
	struct span bytes;
};

static struct packed_section read_compression_header(const struct image *image, const struct section *section)
{
	struct cursor cursor = image_cursor(image, section->bytes);
	struct packed_section packed = {.method = ELFCOMPRESS_ZLIB};

	if (has_old_compression(section)) {
		cursor = cursor_over(section->bytes, true);
		cursor_bytes(&cursor, strlen("ZLIB"));
		packed.size = cursor_u64(&cursor);
	} else {
		packed.method = cursor_u32(&cursor);
		cursor_seek(&cursor, image->pointer_size);
		packed.size = cursor_unsigned(&cursor, image->pointer_size);
		cursor_bytes(&cursor, image->pointer_size);
	}
	packed.bytes = cursor_bytes(&cursor, cursor_remaining(&cursor));
	return packed;
}

static bool decompress(struct packed_section packed, struct arena *arena, Elf_Data *data)
{
	uLongf size = packed.size;

	if (packed.size > SECTION_ALLOWANCE + SECTION_RATIO * packed.bytes.size)
		return false;
	data->d_buf = arena_allocate(arena, packed.size, 1);
	data->d_size = packed.size;
	if (packed.method == ELFCOMPRESS_ZSTD)
		return ZSTD_decompress(data->d_buf, size, packed.bytes.data, packed.bytes.size) ==
		       packed.size;
	return packed.method == ELFCOMPRESS_ZLIB &&
	       uncompress(data->d_buf, &size, packed.bytes.data, packed.bytes.size) == Z_OK &&
	       size == packed.size;
}

static const struct section *find_relocations(const struct image *image, const struct section *target)
{
	vector_for_each (table, &image->sections)
		if (relocation_table_target(image, table) == target)
			return table;
	return NULL;
}

static bool apply_relocations(const struct image *image, const struct section *table, Elf_Data *data)
{
	struct symbol_entries symbols =
		object_symbol_entries(image, image_find_section_of_type(image, SHT_SYMTAB));
	struct error ignored;

	return object_relocate(image, &symbols, table, data->d_buf, data->d_size, &ignored);
}

bool debug_section_load(const struct image *image, const struct section *section, struct arena *arena,
			Elf_Data *data)
{
	const struct section *relocations =
		image_is_relocatable(image) ? find_relocations(image, section) : NULL;

	data->d_buf = (void *)section->bytes.data;
	data->d_size = section->bytes.size;
	if (has_old_compression(section) || (section->header.sh_flags & SHF_COMPRESSED)) {
		if (!decompress(read_compression_header(image, section), arena, data))
			return false;
	} else if (relocations) {
		data->d_buf = arena_copy(arena, data->d_buf, data->d_size, 1);
	}
	return !relocations || apply_relocations(image, relocations, data);
}

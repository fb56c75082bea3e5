#include "elf/append/section_table.h"

#include "base/sorted.h"

/* No reader needs more of a section that is not loaded. */
enum {
	LARGEST_ALIGNMENT = 16
};

/* Bytes of the file, by offset. */
struct extent {
	uint64_t start;
	uint64_t end;
};

struct extents {
	VECTOR(struct extent) list;
};

bool section_table_init(struct section_table *table, const struct image *image, struct error *error)
{
	size_t names = image->header.e_shstrndx;
	uint64_t total = 0;

	*table = (struct section_table){.image = image};
	if (image->pointer_size != 8 || image->big_endian || image_is_relocatable(image))
		return error_set(error, "not a linked 64-bit little-endian file");
	if (!names || names >= image->sections.count ||
	    image->sections.items[names].header.sh_type != SHT_STRTAB ||
	    (image->sections.items[names].header.sh_flags & SHF_ALLOC))
		return error_set(error, "the sections have no names");
	vector_for_each (section, &image->sections) {
		vector_push(&table->sections,
			    (struct table_section){section->name, section->header, section->bytes});
		total += section->bytes.size;
	}
	return total <= image->bytes.size || error_set(error, "its sections overlap");
}

void section_table_deinit(struct section_table *table)
{
	vector_for_each (buffer, &table->adopted)
		buffer_deinit(buffer);
	vector_deinit(&table->adopted);
	vector_deinit(&table->sections);
	arena_deinit(&table->arena);
}

struct table_section *section_table_find(const struct section_table *table, const char *name)
{
	vector_for_each (section, &table->sections)
		if (strcmp(section->name, name) == 0)
			return section;
	return NULL;
}

struct table_section *section_table_claim(struct section_table *table, const char *name)
{
	struct table_section *section = section_table_find(table, name);

	if (section)
		return section;
	section = vector_add(&table->sections);
	*section = (struct table_section){
		.name = arena_string(&table->arena, name),
		.header = {.sh_type = SHT_PROGBITS, .sh_addralign = 1},
	};
	return section;
}

void section_table_adopt(struct section_table *table, struct table_section *section, struct buffer *bytes)
{
	section->bytes = buffer_span(bytes);
	vector_push(&table->adopted, *bytes);
	*bytes = (struct buffer){0};
}

/* New names go after the old ones, which a symbol table may share. */
static void name_sections(struct section_table *table)
{
	struct table_section *strings = &table->sections.items[table->image->header.e_shstrndx];
	struct buffer names = {0};

	buffer_append(&names, strings->bytes.data, strings->bytes.size);
	for (size_t i = 1; i < table->sections.count; i++) {
		struct table_section *section = &table->sections.items[i];

		if (i < table->image->sections.count && section->name == table->image->sections.items[i].name)
			continue;
		section->header.sh_name = names.bytes.count;
		buffer_append(&names, section->name, strlen(section->name) + 1);
	}
	section_table_adopt(table, strings, &names);
}

static bool is_movable(const GElf_Shdr *header)
{
	return !(header->sh_flags & SHF_ALLOC) && header->sh_type != SHT_NULL &&
	       header->sh_type != SHT_NOBITS;
}

static void add_extent(struct extents *extents, const struct image *image, uint64_t offset, uint64_t size)
{
	if (size && range_fits(offset, size, image->bytes.size))
		vector_push(&extents->list, (struct extent){offset, offset + size});
}

static void find_fixed(const struct image *image, struct extents *fixed)
{
	add_extent(fixed, image, 0, sizeof(Elf64_Ehdr));
	add_extent(fixed, image, image->header.e_phoff, image->segments.count * sizeof(Elf64_Phdr));
	/* A debug file has the program headers of another file. */
	vector_for_each (segment, &image->segments)
		if (!image->debug_only)
			add_extent(fixed, image, segment->header.p_offset, segment->bytes.size);
	vector_for_each (section, &image->sections)
		if (!is_movable(&section->header))
			add_extent(fixed, image, section->header.sh_offset, section->bytes.size);
}

/* From the first unloaded section to the next fixed bytes. A rewrite puts its segments after that room. */
static struct extent find_room(const struct image *image, const struct extents *fixed, uint64_t fixed_end)
{
	struct extent room = {fixed_end, fixed_end};

	vector_for_each (section, &image->sections)
		if (is_movable(&section->header) && section->bytes.size)
			room.start = MIN(room.start, section->header.sh_offset);
	vector_for_each (extent, &fixed->list)
		if (extent->end > room.start)
			room.end = MIN(room.end, MAX(extent->start, room.start));
	return room;
}

static void place(struct table_section *section, struct extent *room, struct buffer *file)
{
	uint64_t alignment = section->header.sh_addralign > 1 ? LARGEST_ALIGNMENT : 1;
	uint64_t offset = align_up(room->start, alignment);
	size_t size = section->bytes.size;

	if (range_fits(offset, size, room->end)) {
		room->start = offset + size;
	} else {
		buffer_align(file, alignment);
		offset = file->bytes.count;
		buffer_extend(file, size);
	}
	if (size)
		memcpy(file->bytes.items + offset, section->bytes.data, size);
	section->header.sh_offset = offset;
	section->header.sh_size = size;
}

/* The largest go first, so that the small ones can fill what is left of the room. */
static void place_sections(struct section_table *table, struct extent room, struct buffer *file)
{
	struct sized_section {
		uint64_t size;
		struct table_section *section;
	};
	VECTOR(struct sized_section) order = {0};

	vector_for_each (section, &table->sections)
		if (is_movable(&section->header))
			vector_push(&order, (struct sized_section){section->bytes.size, section});
	sorted_sort(SORTED(&order));
	while (order.count)
		place(vector_pop(&order).section, &room, file);
	vector_deinit(&order);
}

static void write_headers(const struct section_table *table, struct buffer *file)
{
	buffer_align(file, sizeof(Elf64_Off));
	buffer_patch(file, offsetof(Elf64_Ehdr, e_shoff), sizeof(Elf64_Off), file->bytes.count);
	buffer_patch(file, offsetof(Elf64_Ehdr, e_shnum), sizeof(Elf64_Half), table->sections.count);
	vector_for_each (section, &table->sections) {
		GElf_Shdr header = section->header;
		Elf_Data data = {.d_buf = &header,
				 .d_type = ELF_T_SHDR,
				 .d_size = sizeof header,
				 .d_version = EV_CURRENT};

		elf64_xlatetof(&data, &data, ELFDATA2LSB);
		buffer_append(file, &header, sizeof header);
	}
}

bool section_table_write(struct section_table *table, struct buffer *file, struct error *error)
{
	const struct image *image = table->image;
	struct extents fixed = {0};
	uint64_t fixed_end = 0;

	if (table->sections.count >= SHN_LORESERVE)
		return error_set(error, "too many sections");
	find_fixed(image, &fixed);
	vector_for_each (extent, &fixed.list)
		fixed_end = MAX(fixed_end, extent->end);

	struct extent room = find_room(image, &fixed, fixed_end);

	vector_deinit(&fixed.list);
	buffer_append(file, image->bytes.data, fixed_end);
	memset(file->bytes.items + room.start, 0, room.end - room.start);
	name_sections(table);
	place_sections(table, room, file);
	write_headers(table, file);
	return true;
}

#include "elf/append/append.h"

#include "elf/append/room.h"

#include <inttypes.h>

enum {
	LARGEST_PAGE = 16 << 20,
	STACK_ALIGNMENT = 16,
	SPARE_HEADERS = 64, /* more sections or segments than any caller adds */
};

static const uint64_t address_limit = UINT64_C(1) << 56;

static bool copy_segments(struct appender *copy, struct error *error)
{
	vector_for_each (segment, &copy->image->segments) {
		const GElf_Phdr *header = &segment->header;

		vector_push(&copy->segments, *header);
		if (header->p_type != PT_LOAD)
			continue;
		if (header->p_align > LARGEST_PAGE || (header->p_align & (header->p_align - 1)))
			return error_set(error, "a segment has the unsupported alignment 0x%" PRIx64,
					 header->p_align);
		if (!range_fits(header->p_vaddr, MAX(header->p_memsz, header->p_filesz), address_limit))
			return error_set(error, "the segment at 0x%" PRIx64 " lies outside user space",
					 header->p_vaddr);
		copy->last_load = copy->segments.count - 1;
		copy->page_size = MAX(copy->page_size, header->p_align);
		copy->memory_end = MAX(copy->memory_end, header->p_vaddr + header->p_memsz);
	}
	return copy->image->regions.count || error_set(error, "the file has no loaded segment");
}

bool append_begin(struct appender *copy, const struct image *image, struct error *error)
{
	*copy = (struct appender){
		.image = image,
		.file.big_endian = image->big_endian,
		.header = image->header,
		.names_index = image->header.e_shstrndx,
		.page_size = SMALLEST_PAGE,
	};
	if (image->header.e_type != ET_EXEC && image->header.e_type != ET_DYN)
		return error_set(error, "not an executable or a shared object");
	if (image->debug_only)
		return error_set(error, "debug information only");
	if (image->pointer_size != 8)
		return error_set(error, "32-bit files cannot be rewritten");
	if (image->segments.count > PN_XNUM - SPARE_HEADERS ||
	    image->sections.count > SHN_LORESERVE - SPARE_HEADERS)
		return error_set(error, "too many sections or segments");
	if (image->sections.count && (!copy->names_index || copy->names_index >= image->sections.count))
		return error_set(error, "the sections have no names");
	if (!copy_segments(copy, error))
		return false;
	vector_for_each (section, &image->sections)
		vector_push(&copy->sections,
			    (struct copied_section){.name = section->name, .header = section->header});
	buffer_append(&copy->file, image->bytes.data, image->bytes.size);
	room_store_interpreter_bss(copy);
	return true;
}

uint64_t append_payload_size(const struct image *image)
{
	uint64_t end = image->header.e_shoff + image->sections.count * sizeof(Elf64_Shdr);

	end = MAX(end, image->header.e_phoff + image->segments.count * sizeof(Elf64_Phdr));
	vector_for_each (segment, &image->segments)
		if (segment->bytes.size)
			end = MAX(end, segment->header.p_offset + segment->bytes.size);
	vector_for_each (section, &image->sections)
		if (section->bytes.size)
			end = MAX(end, section->header.sh_offset + section->bytes.size);

	struct span rest = span_slice(image->bytes, end, image->bytes.size - end);

	return span_is_zero(rest) ? 0 : rest.size;
}

void append_deinit(struct appender *copy)
{
	buffer_deinit(&copy->file);
	vector_deinit(&copy->segments);
	vector_deinit(&copy->sections);
	arena_deinit(&copy->arena);
}

static uint32_t permissions(uint64_t section_flags)
{
	return PF_R | (section_flags & SHF_WRITE ? PF_W : 0) | (section_flags & SHF_EXECINSTR ? PF_X : 0);
}

static bool joins_last_segment(const struct appender *copy, uint64_t flags)
{
	return copy->last_load_new && copy->segments.items[copy->last_load].p_flags == permissions(flags);
}

uint64_t append_next_address(const struct appender *copy, uint64_t flags, uint64_t alignment)
{
	if (joins_last_segment(copy, flags))
		return align_up(copy->memory_end, alignment);
	/* A fresh page, entered where the file's last page ends, so that the file needs no padding. */
	return align_up(copy->memory_end, copy->page_size) +
	       align_up(copy->file.bytes.count, alignment) % copy->page_size;
}

void append_segment(struct appender *copy, GElf_Phdr segment)
{
	size_t index = ++copy->last_load;

	vector_push(&copy->segments, segment);
	memmove(&copy->segments.items[index + 1], &copy->segments.items[index],
		(copy->segments.count - 1 - index) * sizeof segment);
	copy->segments.items[index] = segment;
	copy->last_load_new = true;
}

static GElf_Phdr segment_over(const GElf_Shdr *section, uint32_t type, uint64_t alignment)
{
	return (GElf_Phdr){
		.p_type = type,
		.p_flags = permissions(section->sh_flags),
		.p_offset = section->sh_offset,
		.p_vaddr = section->sh_addr,
		.p_paddr = section->sh_addr,
		.p_filesz = section->sh_size,
		.p_memsz = section->sh_size,
		.p_align = alignment,
	};
}

static void place_in_file(struct appender *copy, GElf_Shdr *header, struct span bytes)
{
	buffer_align(&copy->file, MAX(header->sh_addralign, 1));
	header->sh_offset = copy->file.bytes.count;
	header->sh_size = bytes.size;
	buffer_append(&copy->file, bytes.data, bytes.size);
}

void append_load(struct appender *copy, GElf_Shdr *header, struct span bytes)
{
	header->sh_addr = append_next_address(copy, header->sh_flags, MAX(header->sh_addralign, 1));
	place_in_file(copy, header, bytes);
	if (!joins_last_segment(copy, header->sh_flags))
		append_segment(copy, segment_over(header, PT_LOAD, copy->page_size));

	GElf_Phdr *segment = &copy->segments.items[copy->last_load];

	copy->memory_end = header->sh_addr + bytes.size;
	segment->p_filesz = segment->p_memsz = copy->memory_end - segment->p_vaddr;
}

/* The index for a new section of this name, once any namesake has been dealt with. */
static size_t claim_index(struct appender *copy, const char *name)
{
	for (size_t i = 0; i < copy->sections.count; i++) {
		struct copied_section *section = &copy->sections.items[i];

		if (strcmp(section->name, name) != 0)
			continue;
		if (!(section->header.sh_flags & SHF_ALLOC))
			return i;
		section->name = arena_format(&copy->arena, "%s.old", name);
		if (section->header.sh_type != SHT_NOBITS)
			section->header.sh_type = SHT_PROGBITS; /* or tools would still find it by type */
	}
	vector_push(&copy->sections, (struct copied_section){0});
	return copy->sections.count - 1;
}

size_t append_section(struct appender *copy, const struct new_section *section)
{
	size_t index = claim_index(copy, section->name);
	struct copied_section *added = &copy->sections.items[index];
	struct span bytes = section->bytes;

	*added = (struct copied_section){
		.name = arena_string(&copy->arena, section->name),
		.header.sh_type = section->type,
		.header.sh_flags = section->flags,
		.header.sh_link = section->link,
		.header.sh_info = section->info,
		.header.sh_addralign = section->alignment,
		.header.sh_entsize = section->entry_size,
	};
	if (section->flags & SHF_ALLOC)
		append_load(copy, &added->header, bytes);
	else if (bytes.size)
		added->unplaced =
			(struct span){arena_copy(&copy->arena, bytes.data, bytes.size, 1), bytes.size};
	return index;
}

void append_describe_instead(struct appender *copy, uint32_t segment_type, size_t section_index,
			     const struct segment *old)
{
	const GElf_Shdr *section = &copy->sections.items[section_index].header;
	GElf_Phdr described = segment_over(section, segment_type, section->sh_addralign);

	vector_for_each (segment, &copy->segments) {
		if (old && memcmp(segment, &old->header, sizeof *segment) == 0) {
			*segment = described;
			return;
		}
	}
	vector_push(&copy->segments, described);
}

void append_describe(struct appender *copy, uint32_t segment_type, size_t section_index)
{
	append_describe_instead(copy, segment_type, section_index,
				image_find_segment(copy->image, segment_type));
}

void append_set_stack_flags(struct appender *copy, uint32_t flags)
{
	if (!image_find_segment(copy->image, PT_GNU_STACK))
		vector_push(&copy->segments, (GElf_Phdr){.p_type = PT_GNU_STACK, .p_align = STACK_ALIGNMENT});
	vector_for_each (segment, &copy->segments)
		if (segment->p_type == PT_GNU_STACK)
			segment->p_flags = flags;
}

uint8_t *append_bytes_at(struct appender *copy, uint64_t address, size_t size)
{
	vector_for_each (segment, &copy->segments) {
		uint64_t offset = address - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && size && range_fits(offset, size, segment->p_filesz))
			return copy->file.bytes.items + segment->p_offset + offset;
	}
	return NULL;
}

/* Stores one ELF structure in the file's byte order. */
static void store_structure(struct appender *copy, uint64_t offset, Elf_Type type, void *structure)
{
	size_t size = elf64_fsize(type, 1, EV_CURRENT);
	Elf_Data data = {.d_buf = structure, .d_type = type, .d_size = size, .d_version = EV_CURRENT};

	elf64_xlatetof(&data, &data, copy->image->header.e_ident[EI_DATA]);
	memcpy(copy->file.bytes.items + offset, structure, size);
}

/* New names go after the old table, which a symbol table may share. */
static void write_section_names(struct appender *copy)
{
	const struct image *image = copy->image;
	struct copied_section *table = &copy->sections.items[copy->names_index];
	struct span old =
		table->unplaced.data ? table->unplaced : image->sections.items[copy->names_index].bytes;
	struct buffer names = {0};

	buffer_append(&names, old.data, old.size);
	for (size_t i = 1; i < copy->sections.count; i++) {
		struct copied_section *section = &copy->sections.items[i];
		const char *old_name = span_string(old, section->header.sh_name);

		if (old_name && strcmp(old_name, section->name) == 0)
			continue;
		section->header.sh_name = names.bytes.count;
		buffer_append(&names, section->name, strlen(section->name) + 1);
	}
	table->header.sh_addralign = 1;
	place_in_file(copy, &table->header, buffer_span(&names));
	buffer_deinit(&names);
}

/* Keeps symbols such as __abi_tag on the sections that made way for the program headers. */
static void follow_moved_sections(struct appender *copy, const GElf_Shdr *table)
{
	const struct image *image = copy->image;

	for (size_t i = 0; i < table->sh_size / sizeof(Elf64_Sym); i++) {
		uint8_t *symbol = copy->file.bytes.items + table->sh_offset + i * sizeof(Elf64_Sym);
		uint8_t *value = symbol + offsetof(Elf64_Sym, st_value);
		size_t index = load_unsigned(symbol + offsetof(Elf64_Sym, st_shndx), 2, image->big_endian);

		if (index >= image->sections.count)
			continue;

		uint64_t moved = copy->sections.items[index].header.sh_addr -
				 image->sections.items[index].header.sh_addr;

		if (moved)
			store_unsigned(value, 8, image->big_endian,
				       load_unsigned(value, 8, image->big_endian) + moved);
	}
}

static void write_sections(struct appender *copy)
{
	vector_for_each (section, &copy->sections) {
		if (section->unplaced.data)
			place_in_file(copy, &section->header, section->unplaced);
		if (section->header.sh_type == SHT_SYMTAB || section->header.sh_type == SHT_DYNSYM)
			follow_moved_sections(copy, &section->header);
	}
	write_section_names(copy);

	buffer_align(&copy->file, 8);
	copy->header.e_shoff = copy->file.bytes.count;
	copy->header.e_shnum = copy->sections.count;
	buffer_extend(&copy->file, copy->sections.count * sizeof(Elf64_Shdr));
	for (size_t i = 0; i < copy->sections.count; i++) {
		GElf_Shdr header = copy->sections.items[i].header;

		store_structure(copy, copy->header.e_shoff + i * sizeof header, ELF_T_SHDR, &header);
	}
}

bool append_finish(struct appender *copy, struct error *error)
{
	if (copy->segments.count >= PN_XNUM - 1 || copy->sections.count >= SHN_LORESERVE - 1)
		return error_set(error, "too many sections or segments");

	if (!room_for_headers(copy, error))
		return false;
	if (copy->image->sections.count)
		write_sections(copy);
	for (size_t i = 0; i < copy->segments.count; i++) {
		GElf_Phdr header = copy->segments.items[i];

		store_structure(copy, copy->header.e_phoff + i * sizeof header, ELF_T_PHDR, &header);
	}
	copy->header.e_phnum = copy->segments.count;
	store_structure(copy, 0, ELF_T_EHDR, &copy->header);
	return true;
}

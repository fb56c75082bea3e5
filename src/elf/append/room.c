#include "elf/append/room.h"

#include "base/sorted.h"
#include "elf/note.h"

enum {
	LOWEST_MAPPABLE_ADDRESS = 0x10000, /* the usual vm.mmap_min_addr */
	MOST_PADDING = 64 << 20,
	MOST_OBSTACLES = 32,
};

/* Notes of other owners, such as Crashpad's and HWASan's, hold offsets from their own address. */
static bool holds_plain_notes(const struct image *image, const struct section *section)
{
	struct note_reader reader = {.image = image};
	struct note note;

	while (note_next(&reader, &note))
		if (note.section == section && !note_has_owner(&note, "GNU") &&
		    !note_has_owner(&note, "FDO") && !note_has_owner(&note, "Go") &&
		    !note_has_owner(&note, "Android"))
			return false;
	return !reader.damaged;
}

/* These stay in the first page, which is all that a core dump keeps of the file. */
static bool can_slide(const struct image *image, const struct section *section)
{
	if (section->header.sh_type == SHT_NOTE)
		return holds_plain_notes(image, section);
	return strcmp(section->name, ".interp") == 0;
}

/* The dynamic tag through which the loader finds this section, or DT_NULL. */
static int64_t tag_of(const struct image *image, const struct section *section)
{
	static const struct {
		uint32_t type;
		int64_t tag;
	} tables[] = {
		{SHT_HASH, DT_HASH},           {SHT_GNU_HASH, DT_GNU_HASH}, {SHT_DYNSYM, DT_SYMTAB},
		{SHT_STRTAB, DT_STRTAB},       {SHT_GNU_versym, DT_VERSYM}, {SHT_GNU_verdef, DT_VERDEF},
		{SHT_GNU_verneed, DT_VERNEED}, {SHT_RELA, DT_RELA},
	};
	const GElf_Shdr *header = &section->header;

	if (header->sh_type == SHT_RELA && header->sh_size != image_dynamic_value(image, DT_RELASZ))
		return DT_NULL;
	for (size_t i = 0; i < ARRAY_LENGTH(tables); i++)
		if (header->sh_type == tables[i].type && header->sh_addr &&
		    header->sh_addr == image_dynamic_value(image, tables[i].tag))
			return tables[i].tag;
	return DT_NULL;
}

bool append_can_move(const struct image *image, const struct section *section)
{
	uint64_t alignment = section->header.sh_addralign;

	return (section->header.sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR)) == SHF_ALLOC &&
	       alignment <= 8 && !(alignment & (alignment - 1)) &&
	       (can_slide(image, section) || tag_of(image, section) != DT_NULL);
}

struct obstacle {
	uint64_t offset;
	size_t index;
};

typedef VECTOR(struct obstacle) obstacles_t;

static bool is_loaded(const struct image *image, uint64_t offset, uint64_t end)
{
	vector_for_each (segment, &image->segments)
		if (segment->header.p_type == PT_LOAD &&
		    range_fits(offset - segment->header.p_offset, end - offset, segment->bytes.size))
			return true;
	return false;
}

/* Lists the sections that must move for the table to grow, in file order. False if one cannot. */
static bool find_obstacles(const struct image *image, uint64_t growth, obstacles_t *obstacles)
{
	uint64_t table = image->header.e_phoff;
	uint64_t claimed_end = table + image->segments.count * sizeof(Elf64_Phdr) + growth;
	size_t count = 0;

	for (size_t i = 0; i < image->sections.count; i++) {
		const struct section *section = &image->sections.items[i];

		if (section->bytes.size && section->header.sh_offset + section->bytes.size > table)
			vector_push(obstacles, (struct obstacle){section->header.sh_offset, i});
	}
	sorted_sort(SORTED(obstacles));
	for (; count < obstacles->count && obstacles->items[count].offset < claimed_end; count++) {
		const struct section *section = &image->sections.items[obstacles->items[count].index];

		if (count == MOST_OBSTACLES || !append_can_move(image, section))
			return false;
		if (can_slide(image, section))
			claimed_end =
				MAX(claimed_end, section->header.sh_offset + section->bytes.size + growth);
	}
	obstacles->count = count;
	return image->sections.count && is_loaded(image, table, claimed_end);
}

static void slide(struct appender *copy, size_t index, uint64_t distance)
{
	const struct section *section = &copy->image->sections.items[index];
	GElf_Shdr *header = &copy->sections.items[index].header;

	vector_for_each (segment, &copy->segments) {
		if (segment->p_type == PT_LOAD || segment->p_type == PT_PHDR || !segment->p_filesz ||
		    segment->p_offset != header->sh_offset)
			continue;
		segment->p_offset += distance;
		segment->p_vaddr += distance;
		segment->p_paddr += distance;
	}
	header->sh_offset += distance;
	header->sh_addr += distance;
	memcpy(copy->file.bytes.items + header->sh_offset, section->bytes.data, section->bytes.size);
}

static void evict(struct appender *copy, size_t index)
{
	const struct image *image = copy->image;
	const struct section *section = &image->sections.items[index];
	GElf_Shdr *header = &copy->sections.items[index].header;
	uint64_t dynamic = image_find_segment(image, PT_DYNAMIC)->header.p_offset;
	int64_t tag = tag_of(image, section);
	/* The caller may have changed the copy's bytes, which move when the file grows. */
	AUTO_FREE uint8_t *bytes =
		memory_copy(copy->file.bytes.items + header->sh_offset, section->bytes.size);

	append_load(copy, header, (struct span){bytes, section->bytes.size});
	for (size_t i = 0; i < image->dynamic.count; i++)
		if (image->dynamic.items[i].d_tag == tag)
			buffer_patch(&copy->file, dynamic + i * sizeof(Elf64_Dyn) + offsetof(Elf64_Dyn, d_un),
				     8, header->sh_addr);
}

static bool grow_in_place(struct appender *copy)
{
	const struct image *image = copy->image;
	/* Evicted tables may need a read-only segment of their own. */
	bool needs_segment = !copy->last_load_new || copy->segments.items[copy->last_load].p_flags != PF_R;
	uint64_t growth = (copy->segments.count + needs_segment - image->segments.count) * sizeof(Elf64_Phdr);
	obstacles_t obstacles = {0};
	bool possible = find_obstacles(image, growth, &obstacles);

	/* Last first, so that a segment that has slid is not taken for the next section's. */
	while (possible && obstacles.count) {
		size_t index = vector_pop(&obstacles).index;

		if (can_slide(image, &image->sections.items[index]))
			slide(copy, index, growth);
		else
			evict(copy, index);
	}
	vector_deinit(&obstacles);
	return possible;
}

static GElf_Phdr *first_load(struct appender *copy)
{
	GElf_Phdr *segment = copy->segments.items;

	while (segment->p_type != PT_LOAD)
		segment++;
	return segment;
}

static void describe_table(struct appender *copy, uint64_t offset, uint64_t address)
{
	copy->header.e_phoff = offset;
	vector_for_each (segment, &copy->segments) {
		if (segment->p_type != PT_PHDR)
			continue;
		segment->p_offset = offset;
		segment->p_vaddr = segment->p_paddr = address;
	}
}

/* The old ELF header gets a section, without which strip would drop it. */
static void keep_old_header(struct appender *copy, uint64_t address)
{
	GElf_Shdr header = {
		.sh_type = SHT_PROGBITS,
		.sh_flags = SHF_ALLOC,
		.sh_addr = address,
		.sh_size = sizeof(Elf64_Ehdr),
		.sh_addralign = 8,
	};

	vector_push(&copy->sections, (struct copied_section){.name = ".ehdr.old", .header = header});
}

static void insert_zeros(struct appender *copy, uint64_t offset, uint64_t size)
{
	size_t moved = copy->file.bytes.count - offset;

	buffer_extend(&copy->file, size);
	memmove(copy->file.bytes.items + offset + size, copy->file.bytes.items + offset, moved);
	memset(copy->file.bytes.items + offset, 0, size);
}

static bool grow_downwards(struct appender *copy)
{
	GElf_Phdr *first = first_load(copy);
	uint64_t distance =
		align_up(sizeof(Elf64_Ehdr) + copy->segments.count * sizeof(Elf64_Phdr), copy->page_size);

	if (copy->header.e_type != ET_EXEC || first->p_offset != 0 ||
	    first->p_vaddr < LOWEST_MAPPABLE_ADDRESS + distance)
		return false;

	insert_zeros(copy, 0, distance);
	keep_old_header(copy, first->p_vaddr);
	vector_for_each (section, &copy->sections)
		if (section->header.sh_type != SHT_NULL)
			section->header.sh_offset += distance;
	vector_for_each (segment, &copy->segments)
		if (segment != first && segment->p_vaddr)
			segment->p_offset += distance;
	first->p_vaddr -= distance;
	first->p_paddr -= distance;
	first->p_filesz += distance;
	first->p_memsz += distance;
	describe_table(copy, sizeof(Elf64_Ehdr), first->p_vaddr + sizeof(Elf64_Ehdr));
	return true;
}

/* It finds its program headers by adding e_phoff to the address of its ELF header. */
static bool starts_itself(const struct image *image)
{
	return image->header.e_entry && !image_find_segment(image, PT_INTERP) &&
	       !image_dynamic_value(image, DT_NEEDED);
}

static bool move_to_end(struct appender *copy)
{
	const GElf_Phdr *first = first_load(copy);
	uint64_t base = first->p_vaddr - first->p_offset;
	uint64_t size = (copy->segments.count + 1) * sizeof(Elf64_Phdr);
	uint64_t file_end = align_up(copy->file.bytes.count, copy->page_size);
	uint64_t address = MAX(align_up(copy->memory_end, copy->page_size), base + file_end);
	/* Padding makes the offset match the address, unless a huge .bss makes that too dear. */
	uint64_t offset = address - base - file_end <= MOST_PADDING ? address - base : file_end;

	if (offset != address - base && starts_itself(copy->image))
		return false;
	buffer_extend(&copy->file, offset + size - copy->file.bytes.count);
	append_segment(copy,
		       (GElf_Phdr){PT_LOAD, PF_R, offset, address, address, size, size, copy->page_size});
	describe_table(copy, offset, address);
	return true;
}

static uint64_t address_of_table(const struct appender *copy)
{
	vector_for_each (segment, &copy->segments)
		if (segment->p_type == PT_LOAD &&
		    copy->header.e_phoff - segment->p_offset < segment->p_filesz)
			return segment->p_vaddr + copy->header.e_phoff - segment->p_offset;
	return 0;
}

uint64_t append_next_elf_header(const struct image *image, uint64_t after)
{
	const struct region *first = image->regions.items;
	uint64_t start = after < first->address ? 0 : after - first->address + SMALLEST_PAGE;

	if (image->header.e_type != ET_EXEC)
		return 0;
	for (uint64_t offset = start; offset < first->bytes.size; offset += SMALLEST_PAGE) {
		struct span header = span_slice(first->bytes, offset, sizeof(Elf64_Ehdr));

		if (image_is_elf(header) &&
		    offset + load_unsigned(header.data + offsetof(Elf64_Ehdr, e_phoff), 8,
					   image->big_endian) ==
			    image->header.e_phoff)
			return first->address + offset;
	}
	return 0;
}

/* Static C libraries find the program headers through __ehdr_start, which may be any of these. */
static void update_elf_headers(struct appender *copy)
{
	bool big_endian = copy->image->big_endian;

	for (uint64_t address = 0; (address = append_next_elf_header(copy->image, address));) {
		uint8_t *header = append_bytes_at(copy, address, sizeof(Elf64_Ehdr));

		if (!header)
			continue;
		store_unsigned(header + offsetof(Elf64_Ehdr, e_phoff), 8, big_endian,
			       address_of_table(copy) - address);
		store_unsigned(header + offsetof(Elf64_Ehdr, e_phnum), 2, big_endian, copy->segments.count);
	}
}

bool room_for_headers(struct appender *copy, struct error *error)
{
	if (copy->segments.count == copy->image->segments.count || grow_in_place(copy))
		copy->placement = HEADERS_IN_PLACE;
	else if (grow_downwards(copy))
		copy->placement = HEADERS_BELOW;
	else if (move_to_end(copy))
		copy->placement = HEADERS_AT_END;
	else
		return error_set(error, "there is no room for more program headers where this static program "
					"would find them");
	vector_for_each (segment, &copy->segments)
		if (segment->p_type == PT_PHDR)
			segment->p_filesz = segment->p_memsz = copy->segments.count * sizeof(Elf64_Phdr);
	update_elf_headers(copy);
	return true;
}

/* A static PIE looks the same but for its flag, and is never another program's interpreter. */
static bool may_be_interpreter(const struct image *image)
{
	return image->header.e_type == ET_DYN && starts_itself(image) &&
	       !(image_dynamic_value(image, DT_FLAGS_1) & DF_1_PIE);
}

/* Whether nothing that is loaded lies at or after this file offset. */
static bool ends_loaded_part(const struct appender *copy, uint64_t offset)
{
	vector_for_each (segment, &copy->segments)
		if (segment->p_filesz && !range_fits(segment->p_offset, segment->p_filesz, offset))
			return false;
	return copy->header.e_phoff < offset && offset <= copy->file.bytes.count;
}

void room_store_interpreter_bss(struct appender *copy)
{
	GElf_Phdr *last = &copy->segments.items[copy->last_load];
	uint64_t end = last->p_offset + last->p_filesz;
	uint64_t bss_end = last->p_vaddr + last->p_memsz;
	uint64_t rest_of_page = align_up(bss_end, copy->page_size) - bss_end;
	uint64_t zeros = last->p_memsz - last->p_filesz + rest_of_page;
	uint64_t distance = align_up(zeros, SMALLEST_PAGE);

	if (!may_be_interpreter(copy->image) || last->p_memsz <= last->p_filesz || zeros > MOST_PADDING ||
	    !ends_loaded_part(copy, end))
		return;
	insert_zeros(copy, end, distance);
	last->p_memsz += rest_of_page;
	last->p_filesz = last->p_memsz;
	vector_for_each (section, &copy->sections) {
		GElf_Shdr *header = &section->header;

		if (!(header->sh_flags & SHF_ALLOC)) {
			header->sh_offset += header->sh_offset >= end ? distance : 0;
		} else if (header->sh_type == SHT_NOBITS && !(header->sh_flags & SHF_TLS) &&
			   range_fits(header->sh_addr - last->p_vaddr, header->sh_size, last->p_memsz)) {
			header->sh_type = SHT_PROGBITS; /* or strip would take the zeros out again */
			header->sh_offset = last->p_offset + header->sh_addr - last->p_vaddr;
			if (header->sh_addr + header->sh_size == bss_end)
				header->sh_size += rest_of_page;
		}
	}
}

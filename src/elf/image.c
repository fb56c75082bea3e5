#include "elf/image.h"

#include "base/sorted.h"
#include "elf/object.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>

static void initialise_libelf(void)
{
	elf_version(EV_CURRENT);
}

static void end_elf(void *elf)
{
	elf_end(elf);
}

static bool libelf_failed(const char *part, struct error *error)
{
	memory_check_errno();
	return error_set(error, "damaged %s: %s", part, elf_errmsg(-1));
}

bool image_is_elf(struct span bytes)
{
	return span_starts_with(bytes, ELFMAG, SELFMAG);
}

static bool truncated(const struct image *image, const char *part, struct error *error)
{
	return error_set(error, "truncated: the file ends after %zu bytes, before the end of %s",
			 image->bytes.size, part);
}

static bool read_header(struct image *image, struct error *error)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const uint8_t *ident = image->bytes.data;

	if (image->bytes.size == 0)
		return error_set(error, "the file is empty");
	if (!image_is_elf(image->bytes))
		return error_set(error, "not an ELF file");
	if (image->bytes.size < sizeof(Elf64_Ehdr))
		return truncated(image, "the ELF header", error);

	pthread_once(&once, initialise_libelf);
	errno = 0;
	image->elf = elf_memory((char *)ident, image->bytes.size);
	image->elf_hold = memory_hold(image->elf, end_elf);
	if (!image->elf || !gelf_getehdr(image->elf, &image->header))
		return libelf_failed("ELF header", error);
	image->big_endian = ident[EI_DATA] == ELFDATA2MSB;
	image->pointer_size = ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	return true;
}

/* libelf takes a table that the file is too short for as an absent one. */
static bool check_table_bounds(const struct image *image, struct error *error)
{
	const GElf_Ehdr *header = &image->header;
	uint64_t segment_bytes = gelf_fsize(image->elf, ELF_T_PHDR, header->e_phnum, EV_CURRENT);
	uint64_t section_bytes = gelf_fsize(image->elf, ELF_T_SHDR, MAX(header->e_shnum, 1), EV_CURRENT);

	if (header->e_phnum && header->e_phnum != PN_XNUM &&
	    !range_fits(header->e_phoff, segment_bytes, image->bytes.size))
		return truncated(image, "the program headers", error);
	if (header->e_shoff && !range_fits(header->e_shoff, section_bytes, image->bytes.size))
		return truncated(image, "the section headers", error);
	return true;
}

static void name_sections(struct image *image)
{
	size_t index;

	if (elf_getshdrstrndx(image->elf, &index) != 0 || index >= image->sections.count)
		return;
	vector_for_each (section, &image->sections) {
		const char *name = span_string(image->sections.items[index].bytes, section->header.sh_name);

		if (name)
			section->name = name;
	}
}

static bool read_sections(struct image *image, struct error *error)
{
	size_t count = 0;
	bool describes_code = false;
	bool holds_code = false;

	if (image->header.e_shoff && elf_getshdrnum(image->elf, &count) != 0)
		return libelf_failed("section headers", error);
	for (size_t i = 0; i < count; i++) {
		struct section section = {.name = ""};
		const GElf_Shdr *header = &section.header;

		if (!gelf_getshdr(elf_getscn(image->elf, i), &section.header))
			return libelf_failed(arena_format(&image->arena, "header of section %zu", i), error);
		if (header->sh_type != SHT_NOBITS && header->sh_type != SHT_NULL && header->sh_size) {
			section.bytes = span_slice(image->bytes, header->sh_offset, header->sh_size);
			if (!section.bytes.data)
				return truncated(image, arena_format(&image->arena, "section %zu", i), error);
		}
		if (header->sh_flags & SHF_EXECINSTR) {
			describes_code |= header->sh_size != 0;
			holds_code |= section.bytes.size != 0;
		}
		vector_push(&image->sections, section);
	}
	image->debug_only = describes_code && !holds_code;
	name_sections(image);
	return true;
}

static bool read_segments(struct image *image, struct error *error)
{
	size_t count = 0;

	if (image->header.e_phnum && elf_getphdrnum(image->elf, &count) != 0)
		return libelf_failed("program headers", error);
	for (size_t i = 0; i < count; i++) {
		struct segment segment;
		const GElf_Phdr *header = &segment.header;

		if (!gelf_getphdr(image->elf, (int)i, &segment.header))
			return libelf_failed(arena_format(&image->arena, "header of segment %zu", i), error);
		segment.bytes = span_slice(image->bytes, header->p_offset, header->p_filesz);
		/* A debug file keeps the program headers of the file that it was cut from. */
		if (header->p_type == PT_LOAD && header->p_filesz && !segment.bytes.data &&
		    !image->debug_only)
			return truncated(image, arena_format(&image->arena, "segment %zu", i), error);
		vector_push(&image->segments, segment);
	}
	return true;
}

static bool map_segments(struct image *image, struct error *error)
{
	vector_for_each (segment, &image->segments) {
		const GElf_Phdr *header = &segment->header;

		if (header->p_type != PT_LOAD || segment->bytes.size == 0)
			continue;
		if (!range_fits(header->p_vaddr, segment->bytes.size, UINT64_MAX))
			return error_set(error, "the segment at 0x%" PRIx64 " runs past the last address",
					 header->p_vaddr);
		vector_push(&image->regions, (struct region){
						     .address = header->p_vaddr,
						     .bytes = segment->bytes,
						     .executable = header->p_flags & PF_X,
						     .writable = header->p_flags & PF_W,
					     });
	}
	sorted_sort(SORTED(&image->regions));
	return true;
}

static void read_dynamic(struct image *image)
{
	const struct segment *segment = image_find_segment(image, PT_DYNAMIC);

	if (!segment || image->debug_only)
		return;

	struct cursor cursor = image_cursor(image, segment->bytes);

	for (;;) {
		GElf_Dyn entry;

		entry.d_tag = cursor_signed(&cursor, image->pointer_size);
		entry.d_un.d_val = cursor_unsigned(&cursor, image->pointer_size);
		if (entry.d_tag == DT_NULL || cursor.failed)
			return;
		vector_push(&image->dynamic, entry);
	}
}

bool image_open(struct image *image, struct span bytes, struct error *error)
{
	*image = (struct image){.bytes = bytes};

	bool opened = read_header(image, error) && check_table_bounds(image, error) &&
		      read_sections(image, error) && read_segments(image, error) &&
		      (image_is_relocatable(image) ? object_link(image, error) : map_segments(image, error));

	if (!opened) {
		image_close(image);
		return false;
	}
	read_dynamic(image);
	image->relro = image_find_segment(image, PT_GNU_RELRO);
	return true;
}

void image_close(struct image *image)
{
	vector_deinit(&image->segments);
	vector_deinit(&image->sections);
	vector_deinit(&image->regions);
	vector_deinit(&image->dynamic);
	arena_deinit(&image->arena);
	memory_free(image->elf_hold);
	*image = (struct image){0};
}

const struct section *image_find_section(const struct image *image, const char *name)
{
	vector_for_each (section, &image->sections)
		if (strcmp(section->name, name) == 0)
			return section;
	return NULL;
}

const struct section *image_find_section_of_type(const struct image *image, uint32_t type)
{
	vector_for_each (section, &image->sections)
		if (section->header.sh_type == type)
			return section;
	return NULL;
}

const struct segment *image_find_segment(const struct image *image, uint32_t type)
{
	vector_for_each (segment, &image->segments)
		if (segment->header.p_type == type)
			return segment;
	return NULL;
}

uint64_t image_dynamic_value(const struct image *image, int64_t tag)
{
	vector_for_each (entry, &image->dynamic)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

const struct region *image_region_at(const struct image *image, uint64_t address)
{
	const struct region *region = sorted_floor(SORTED(&image->regions), address);

	return region && address - region->address < region->bytes.size ? region : NULL;
}

struct span image_bytes_at(const struct image *image, uint64_t address)
{
	const struct region *region = image_region_at(image, address);

	if (!region)
		return (struct span){0};

	uint64_t offset = address - region->address;

	return span_slice(region->bytes, offset, region->bytes.size - offset);
}

bool image_read(const struct image *image, uint64_t address, size_t size, uint64_t *value)
{
	struct cursor cursor = image_cursor(image, image_bytes_at(image, address));

	*value = cursor_unsigned(&cursor, size);
	return !cursor.failed;
}

bool image_is_read_only(const struct image *image, uint64_t address)
{
	const struct region *region = image_region_at(image, address);

	if (!region || !region->writable)
		return region != NULL;
	if (region->section)
		return string_starts_with(region->section->name, ".data.rel.ro");

	return image->relro && address - image->relro->header.p_vaddr < image->relro->header.p_memsz;
}

struct location image_locate(const struct image *image, uint64_t address)
{
	const struct region *region = sorted_floor(SORTED(&image->regions), address);

	/* The address just past a section counts as the section's: it is the end of its last function. */
	if (!region || !region->section || address - region->address > region->bytes.size)
		return (struct location){NULL, address};
	return (struct location){region->section->name, address - region->address};
}

const char *image_machine_name(const struct image *image)
{
	const char *name = image_abi(image)->name;

	return name ? name : "unknown";
}

#include "input/debug_sections.h"

#include "elf/debug_section.h"

#include <errno.h>

static const char *const needed_names[] = {
	".debug_info", ".debug_abbrev", ".debug_line",     ".debug_line_str",    ".debug_str",
	".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_str_offsets",
};

enum {
	LIBDW_HEADROOM = 256 << 10
};

/* The stand-in has the null section, these, and the section names. */
enum {
	NEEDED_COUNT = ARRAY_LENGTH(needed_names),
	NAMES_INDEX = NEEDED_COUNT + 1,
	SECTION_COUNT = NAMES_INDEX + 1,
};

/* Sections in groups hold type units, which have no lines. */
static const struct section *find_section(const struct image *image, const char *name)
{
	vector_for_each (section, &image->sections)
		if (debug_section_is_named(section, name) && section->bytes.size &&
		    !(section->header.sh_flags & SHF_GROUP))
			return section;
	return NULL;
}

bool debug_sections_present(const struct image *image)
{
	return find_section(image, ".debug_info") && find_section(image, ".debug_line");
}

/* Older releases of libdw trust a string section to end with a NUL. */
static void cut_after_last_string(Elf_Data *data)
{
	while (data->d_size && ((const char *)data->d_buf)[data->d_size - 1])
		data->d_size--;
}

#define SET_FIELD(buffer, start, type, field, value)                                                         \
	buffer_patch(buffer, (start) + offsetof(type, field), sizeof(((type *)NULL)->field), value)

static size_t section_header_offset(size_t index)
{
	return sizeof(Elf64_Ehdr) + index * sizeof(Elf64_Shdr);
}

static void write_headers(struct buffer *file, bool big_endian)
{
	const uint8_t order = big_endian ? ELFDATA2MSB : ELFDATA2LSB;
	const uint8_t ident[] = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, order, EV_CURRENT};
	const size_t names_start = section_header_offset(SECTION_COUNT);
	const size_t names_header = section_header_offset(NAMES_INDEX);

	file->big_endian = big_endian;
	memcpy(buffer_extend(file, names_start + 1), ident, sizeof(ident));
	SET_FIELD(file, 0, Elf64_Ehdr, e_shoff, section_header_offset(0));
	SET_FIELD(file, 0, Elf64_Ehdr, e_shentsize, sizeof(Elf64_Shdr));
	SET_FIELD(file, 0, Elf64_Ehdr, e_shnum, SECTION_COUNT);
	SET_FIELD(file, 0, Elf64_Ehdr, e_shstrndx, NAMES_INDEX);
	for (size_t i = 0; i < NEEDED_COUNT; i++) {
		SET_FIELD(file, section_header_offset(i + 1), Elf64_Shdr, sh_name,
			  file->bytes.count - names_start);
		SET_FIELD(file, section_header_offset(i + 1), Elf64_Shdr, sh_type, SHT_PROGBITS);
		buffer_append(file, needed_names[i], strlen(needed_names[i]) + 1);
	}
	SET_FIELD(file, names_header, Elf64_Shdr, sh_type, SHT_STRTAB);
	SET_FIELD(file, names_header, Elf64_Shdr, sh_offset, names_start);
	SET_FIELD(file, names_header, Elf64_Shdr, sh_size, file->bytes.count - names_start);
}

/* A section that the image lacks stays empty. */
static bool copy_section(struct buffer *file, size_t needed, const struct image *image, struct error *error)
{
	const struct section *section = find_section(image, needed_names[needed]);
	const size_t header = section_header_offset(needed + 1);
	CLEANUP(arena_deinit) struct arena unpacked = {0};
	Elf_Data data = {0};

	if (section && !debug_section_load(image, section, &unpacked, &data))
		return error_set(error, "%s is damaged or too large", section->name);
	if (strcmp(strrchr(needed_names[needed], '_'), "_str") == 0)
		cut_after_last_string(&data);
	SET_FIELD(file, header, Elf64_Shdr, sh_offset, file->bytes.count);
	SET_FIELD(file, header, Elf64_Shdr, sh_size, data.d_size);
	buffer_append(file, data.d_buf, data.d_size);
	return true;
}

static void end_handles(void *resource)
{
	struct debug_sections *sections = resource;

	dwarf_end(sections->dwarf);
	elf_end(sections->stand_in);
}

__attribute__((noreturn)) static void leave_libdw(void)
{
	memory_exhausted();
}

void debug_sections_make_room(void)
{
	memory_free(memory_resize(NULL, LIBDW_HEADROOM, 1));
	errno = 0;
}

bool debug_sections_open(struct debug_sections *sections, const struct image *image, struct error *error)
{
	write_headers(&sections->file, image->big_endian);
	for (size_t i = 0; i < NEEDED_COUNT; i++)
		if (!copy_section(&sections->file, i, image, error))
			return false;
	sections->hold = memory_hold(sections, end_handles);
	debug_sections_make_room();
	sections->stand_in = elf_memory((char *)sections->file.bytes.items, sections->file.bytes.count);
	if (sections->stand_in)
		sections->dwarf = dwarf_begin_elf(sections->stand_in, DWARF_C_READ, NULL);
	if (!sections->dwarf) {
		memory_check_errno();
		return error_set(error, "%s", dwarf_errmsg(-1));
	}
	/* This handler must not return, and libdw's own would exit as if there were findings. */
	dwarf_new_oom_handler(sections->dwarf, leave_libdw);
	return true;
}

void debug_sections_close(struct debug_sections *sections)
{
	memory_free(sections->hold);
	buffer_deinit(&sections->file);
}

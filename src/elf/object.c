#include "elf/object.h"

#include "elf/debug_section.h"
#include "elf/relocate.h"
#include "elf/relocation_table.h"

#include <errno.h>
#include <inttypes.h>

enum {
	FIRST_ADDRESS = 0x13a70000, /* unlike any constant that code is likely to hold */
	SECTION_GAP = 64,           /* so that no code seems to run on into the next section */
	LARGEST_ALIGNMENT = 4096,
};

Elf_Data *object_section_data(const struct image *image, const struct section *section)
{
	errno = 0;

	Elf_Data *data = elf_getdata(elf_getscn(image->elf, (size_t)(section - image->sections.items)), NULL);

	if (!data)
		memory_check_errno();
	return data;
}

struct symbol_entries object_symbol_entries(const struct image *image, const struct section *section)
{
	struct symbol_entries entries = {0};

	if (!section || section->header.sh_link >= image->sections.count)
		return entries;
	entries.symbols = object_section_data(image, section);
	if (!entries.symbols)
		return entries;
	entries.count = section->bytes.size / gelf_fsize(image->elf, ELF_T_SYM, 1, EV_CURRENT);
	entries.names = image->sections.items[section->header.sh_link].bytes;

	const struct section *indices = image_find_section_of_type(image, SHT_SYMTAB_SHNDX);

	if (indices && section->header.sh_type == SHT_SYMTAB)
		entries.section_indices = object_section_data(image, indices);
	return entries;
}

bool object_symbol(const struct image *image, const struct symbol_entries *entries, size_t index,
		   struct symbol_entry *entry)
{
	Elf32_Word section = 0;

	if (index >= entries->count ||
	    !gelf_getsymshndx(entries->symbols, entries->section_indices, (int)index, &entry->raw, &section))
		return false;
	entry->name = span_string(entries->names, entry->raw.st_name);
	if (!entry->name)
		entry->name = "";
	entry->address = entry->raw.st_value;
	if (!image_is_relocatable(image) || index == 0 || entry->raw.st_shndx == SHN_ABS)
		return true;
	if (entry->raw.st_shndx != SHN_XINDEX)
		section = entry->raw.st_shndx < SHN_LORESERVE ? entry->raw.st_shndx : SHN_UNDEF;
	if (section == SHN_UNDEF || section >= image->sections.count)
		entry->address = image->imports_address + index * OBJECT_SLOT_SIZE;
	else
		entry->address += image->sections.items[section].header.sh_addr;
	return true;
}

static uint64_t place_section(struct section *section, uint64_t address)
{
	uint64_t alignment = section->header.sh_addralign;

	if (alignment < SECTION_GAP || alignment > LARGEST_ALIGNMENT || !powerof2(alignment))
		alignment = SECTION_GAP;
	section->header.sh_addr = align_up(address, alignment);
	/* Nothing reads a section without contents, so its claimed size need not be believed. */
	return section->header.sh_addr + section->bytes.size + SECTION_GAP;
}

/* Code and imports come first and together, so that every branch stays in range. */
static void assign_addresses(struct image *image, size_t symbol_count)
{
	uint64_t address = FIRST_ADDRESS;
	const uint64_t code = SHF_ALLOC | SHF_EXECINSTR;

	vector_for_each (section, &image->sections) {
		section->header.sh_addr = 0;
		if ((section->header.sh_flags & code) == code)
			address = place_section(section, address);
	}
	image->imports_address = align_up(address, SECTION_GAP);
	image->got_address = image->imports_address + symbol_count * OBJECT_SLOT_SIZE;
	address = image->got_address + symbol_count * OBJECT_SLOT_SIZE;
	vector_for_each (section, &image->sections)
		if ((section->header.sh_flags & code) == SHF_ALLOC)
			address = place_section(section, address);
}

static bool needs_relocating(const struct section *section)
{
	const GElf_Shdr *header = &section->header;

	if (section->bytes.size == 0 || (header->sh_flags & SHF_COMPRESSED))
		return false;
	return header->sh_flags & SHF_ALLOC;
}

static bool is_in_file(const struct image *image, const struct section *section)
{
	return (uintptr_t)section->bytes.data - (uintptr_t)image->bytes.data < image->bytes.size;
}

bool object_relocate(const struct image *image, const struct symbol_entries *symbols,
		     const struct section *section, uint8_t *bytes, size_t size, struct error *error)
{
	uint64_t address = relocation_table_target(image, section)->header.sh_addr;
	struct relocation_table table = relocation_table_open(image, section);
	struct relocation_entry entry;

	for (size_t i = 0; relocation_table_next(&table, &entry); i++) {
		struct symbol_entry symbol;

		if (!object_symbol(image, symbols, entry.symbol, &symbol) || entry.offset > size)
			return error_set(error, "relocation %zu of %s is damaged", i, section->name);

		struct relocation relocation = {
			.type = entry.type,
			.place = bytes + entry.offset,
			.room = size - entry.offset,
			.place_address = address + entry.offset,
			.symbol_address = symbol.address,
			.got_slot_address = image->got_address + (uint64_t)entry.symbol * OBJECT_SLOT_SIZE,
			.addend = entry.addend,
			.addend_is_in_place = !table.has_addends,
		};

		if (!relocate(image, &relocation))
			return error_set(error,
					 "relocation %zu of %s runs past its section, or has no addend", i,
					 section->name);
	}
	return !table.damaged || error_set(error, "the relocations of %s are cut short", section->name);
}

uint32_t object_unknown_relocation(const struct image *image, const char *name)
{
	if (!image_is_relocatable(image))
		return 0;
	vector_for_each (section, &image->sections) {
		const struct section *target = relocation_table_target(image, section);

		if (!target || !debug_section_is_named(target, name))
			continue;

		struct relocation_table table = relocation_table_open(image, section);
		struct relocation_entry entry;

		while (relocation_table_next(&table, &entry))
			if (!relocation_is_known(image, entry.type))
				return entry.type;
	}
	return 0;
}

static void add_regions(struct image *image, bool executable)
{
	vector_for_each (section, &image->sections) {
		uint64_t flags = section->header.sh_flags;

		if (!(flags & SHF_ALLOC) || section->bytes.size == 0 ||
		    ((flags & SHF_EXECINSTR) != 0) != executable)
			continue;
		vector_push(&image->regions, (struct region){
						     .address = section->header.sh_addr,
						     .bytes = section->bytes,
						     .section = section,
						     .executable = executable,
						     .writable = flags & SHF_WRITE,
					     });
	}
}

/* Otherwise a small file could make us copy the same bytes any number of times. */
static bool check_sections_are_distinct(const struct image *image, struct error *error)
{
	uint64_t total = 0;

	vector_for_each (section, &image->sections)
		total += section->bytes.size;
	return total <= image->bytes.size || error_set(error, "damaged section headers: sections overlap");
}

bool object_link(struct image *image, struct error *error)
{
	struct symbol_entries symbols =
		object_symbol_entries(image, image_find_section_of_type(image, SHT_SYMTAB));

	if (!check_sections_are_distinct(image, error))
		return false;
	assign_addresses(image, symbols.count);
	vector_for_each (table, &image->sections) {
		if (!relocation_table_target(image, table))
			continue;

		struct section *target = &image->sections.items[table->header.sh_info];

		if (!needs_relocating(target))
			continue;
		if (is_in_file(image, target))
			target->bytes.data =
				arena_copy(&image->arena, target->bytes.data, target->bytes.size, 1);
		if (!object_relocate(image, &symbols, table, (uint8_t *)target->bytes.data,
				     target->bytes.size, error))
			return false;
	}
	add_regions(image, true);
	add_regions(image, false);
	return true;
}

#include "rewrite/debug/symbols.h"

struct symbol_writer {
	struct buffer entries;
	struct buffer names;
	size_t code_section;
};

/* Like NAME.hot in the program, it is a hidden global, since a local would have to go before the old globals.
 */
static void add_symbol(struct symbol_writer *writer, const char *name, uint8_t type, uint64_t address,
		       uint64_t size)
{
	buffer_integer(&writer->entries, 4, writer->names.bytes.count);
	buffer_integer(&writer->entries, 1, GELF_ST_INFO(STB_GLOBAL, type));
	buffer_integer(&writer->entries, 1, STV_HIDDEN);
	buffer_integer(&writer->entries, 2, writer->code_section);
	buffer_integer(&writer->entries, 8, address);
	buffer_integer(&writer->entries, 8, size);
	buffer_append(&writer->names, name, strlen(name) + 1);
}

static struct table_section *find_symbol_table(const struct section_table *table)
{
	vector_for_each (section, &table->sections)
		if (section->header.sh_type == SHT_SYMTAB)
			return section;
	return NULL;
}

static bool can_grow(const struct section_table *table, const struct table_section *entries)
{
	if (!entries || entries->bytes.size % sizeof(Elf64_Sym) ||
	    entries->header.sh_link >= table->sections.count)
		return false;

	const GElf_Shdr *names = &table->sections.items[entries->header.sh_link].header;

	return names->sh_type == SHT_STRTAB &&
	       !((entries->header.sh_flags | names->sh_flags) & (SHF_ALLOC | SHF_COMPRESSED));
}

static size_t section_at(const struct section_table *table, uint64_t address)
{
	for (size_t i = table->sections.count; i-- > 1;) {
		const GElf_Shdr *header = &table->sections.items[i].header;

		if ((header->sh_flags & SHF_EXECINSTR) && address - header->sh_addr < header->sh_size)
			return i;
	}
	return SHN_ABS;
}

void dw_name_copies(struct section_table *table, const struct dw_translation *translation,
		    const struct symbols *names, bool adds_hot_names)
{
	struct table_section *entries = find_symbol_table(table);

	if (!can_grow(table, entries))
		return;

	struct table_section *strings = &table->sections.items[entries->header.sh_link];
	struct symbol_writer writer = {
		.code_section = section_at(table, translation->copies->functions.items[0].start)};

	buffer_append(&writer.entries, entries->bytes.data, entries->bytes.size);
	buffer_append(&writer.names, strings->bytes.data, strings->bytes.size);
	vector_for_each (function, &translation->copies->functions) {
		const struct symbol *original = symbols_at(names, function->old_start);

		if (!original)
			continue;
		if (adds_hot_names) {
			AUTO_FREE char *name = memory_format("%s.hot", original->name);

			add_symbol(&writer, name, STT_FUNC, function->start, function->end - function->start);
		}
		/* With no type and no size, the label loses to NAME.hot when an address is named. */
		if (original->type == STT_FUNC && map_find(&translation->entries, function->old_start))
			add_symbol(&writer, original->name, STT_NOTYPE, function->start, 0);
	}
	section_table_adopt(table, entries, &writer.entries);
	section_table_adopt(table, strings, &writer.names);
}

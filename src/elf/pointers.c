#include "elf/pointers.h"

#include "elf/android_relocations.h"
#include "elf/relocate.h"
#include "elf/relocation_table.h"
#include "elf/symbols.h"

static const struct dynamic_relocation *find_dynamic_type(const struct abi *abi, uint32_t type)
{
	for (const struct dynamic_relocation *known = abi->dynamic_relocations; known && known->type; known++)
		if (known->type == type)
			return known;
	return NULL;
}

static struct pointer symbol_pointer(uint64_t slot, const struct symbol_entry *symbol, int64_t addend)
{
	bool is_ifunc = GELF_ST_TYPE(symbol->raw.st_info) == STT_GNU_IFUNC;

	return (struct pointer){
		.slot = slot,
		.target = symbol->raw.st_shndx == SHN_UNDEF ? 0 : symbol->address + (uint64_t)addend,
		.name = symbol->name[0] ? symbol->name : NULL,
		.kind = is_ifunc ? POINTER_RESOLVED : POINTER_PLAIN,
	};
}

static void add_dynamic_entry(struct pointers *pointers, const struct image *image,
			      const struct symbol_entries *symbols, const GElf_Rela *entry)
{
	const struct dynamic_relocation *type =
		find_dynamic_type(image_abi(image), GELF_R_TYPE(entry->r_info));
	struct pointer pointer = {.slot = entry->r_offset, .target = (uint64_t)entry->r_addend};
	size_t index = GELF_R_SYM(entry->r_info);
	struct symbol_entry symbol;

	if (!type || (index && !object_symbol(image, symbols, index, &symbol)))
		return;
	if (index)
		pointer = symbol_pointer(entry->r_offset, &symbol, entry->r_addend);
	if (pointer.kind == POINTER_PLAIN)
		pointer.kind = type->kind;
	vector_push(&pointers->by_slot, pointer);
}

static void add_dynamic_table(struct pointers *pointers, const struct image *image,
			      const struct symbol_entries *symbols, Elf_Data *table)
{
	GElf_Rela entry;

	if (table)
		vector_reserve(&pointers->by_slot, table->d_size / sizeof(Elf64_Rela));
	for (int i = 0; table && gelf_getrela(table, i, &entry); i++)
		add_dynamic_entry(pointers, image, symbols, &entry);
}

static void add_relative(struct pointers *pointers, const struct image *image, uint64_t slot, uint64_t mask)
{
	uint64_t target;

	/* A file has no more slots than words, however often its table repeats them. */
	if (pointers->by_slot.count < image->bytes.size / image->pointer_size &&
	    image_read(image, slot, image->pointer_size, &target))
		vector_push(&pointers->by_slot, (struct pointer){.slot = slot, .target = target & mask});
}

/* An even word is the address of a slot; an odd one is a bitmap of the slots that follow. */
static void add_packed_table(struct pointers *pointers, const struct image *image,
			     const struct packed_relocations *table)
{
	struct span bytes = image_bytes_at(image, image_dynamic_value(image, table->tag));
	struct cursor cursor =
		image_cursor(image, span_slice(bytes, 0, image_dynamic_value(image, table->size_tag)));
	uint64_t size = image->pointer_size;
	uint64_t next = 0;

	while (cursor_remaining(&cursor) >= size) {
		uint64_t word = cursor_unsigned(&cursor, size);

		if (!(word & 1)) {
			add_relative(pointers, image, word, table->target_mask);
			next = word + size;
			continue;
		}
		for (unsigned bit = 1; bit < size * 8; bit++, next += size)
			if (word >> bit & 1)
				add_relative(pointers, image, next, table->target_mask);
	}
}

static Elf_Data *dynamic_table(const struct image *image, int64_t tag, int64_t size_tag)
{
	return symbols_table_data(image, image_dynamic_value(image, tag),
				  image_dynamic_value(image, size_tag), ELF_T_RELA);
}

static void load_linked(struct pointers *pointers, const struct image *image)
{
	static const struct packed_relocations relative_pointers = {DT_RELR, DT_RELRSZ, UINT64_MAX};
	static const struct packed_relocations android_pointers = {TAG_ANDROID_RELR, TAG_ANDROID_RELRSZ,
								   UINT64_MAX};
	const struct packed_relocations *signed_pointers = &image_abi(image)->signed_pointers;
	struct symbol_entries symbols = symbols_dynamic_entries(image);

	add_dynamic_table(pointers, image, &symbols, dynamic_table(image, DT_RELA, DT_RELASZ));
	add_dynamic_table(pointers, image, &symbols, dynamic_table(image, DT_JMPREL, DT_PLTRELSZ));
	for (struct android_relocations table = android_relocations_open(image);
	     android_relocations_next(&table);)
		add_dynamic_entry(pointers, image, &symbols, &table.entry);
	add_packed_table(pointers, image, &relative_pointers);
	add_packed_table(pointers, image, &android_pointers);
	if (signed_pointers->tag)
		add_packed_table(pointers, image, signed_pointers);
	if (image->dynamic.count)
		return;
	/* A static program has no dynamic segment, but applies its own ifunc relocations. */
	vector_for_each (section, &image->sections) {
		if (section->header.sh_type == SHT_RELA && (section->header.sh_flags & SHF_ALLOC)) {
			add_dynamic_table(pointers, image, &symbols, object_section_data(image, section));
			return;
		}
	}
}

static void add_static_table(struct pointers *pointers, const struct image *image,
			     const struct symbol_entries *symbols, const struct section *table)
{
	const GElf_Shdr *target = &image->sections.items[table->header.sh_info].header;
	struct relocation_table entries = relocation_table_open(image, table);
	struct relocation_entry entry;
	struct symbol_entry symbol;

	while ((target->sh_flags & SHF_ALLOC) && relocation_table_next(&entries, &entry)) {
		uint64_t slot = target->sh_addr + entry.offset;
		uint64_t stored;

		if (!relocation_is_pointer(image, entry.type) ||
		    !object_symbol(image, symbols, entry.symbol, &symbol))
			continue;
		if (!entries.has_addends && image_read(image, slot, sizeof stored, &stored))
			entry.addend = stored - symbol.address;
		vector_push(&pointers->by_slot, symbol_pointer(slot, &symbol, (int64_t)entry.addend));
	}
}

static void load_relocatable(struct pointers *pointers, const struct image *image)
{
	struct symbol_entries symbols =
		object_symbol_entries(image, image_find_section_of_type(image, SHT_SYMTAB));
	struct symbol_entry symbol;

	/* Every symbol has a slot in the made-up GOT, so a slot does not show that an address is taken. */
	for (size_t i = 1; object_symbol(image, &symbols, i, &symbol); i++) {
		struct pointer pointer =
			symbol_pointer(image->got_address + i * OBJECT_SLOT_SIZE, &symbol, 0);

		if (pointer.kind == POINTER_PLAIN)
			pointer.kind = POINTER_PLT_SLOT;
		vector_push(&pointers->by_slot, pointer);
	}
	vector_for_each (table, &image->sections)
		if (relocation_table_target(image, table))
			add_static_table(pointers, image, &symbols, table);
}

void pointers_load(struct pointers *pointers, const struct image *image)
{
	*pointers = (struct pointers){0};
	if (image_is_relocatable(image))
		load_relocatable(pointers, image);
	else
		load_linked(pointers, image);
	sorted_sort(SORTED(&pointers->by_slot));
	sorted_index_init(&pointers->index, SORTED(&pointers->by_slot));
}

void pointers_deinit(struct pointers *pointers)
{
	sorted_index_deinit(&pointers->index);
	vector_deinit(&pointers->by_slot);
}

const struct pointer *pointers_at(const struct pointers *pointers, uint64_t slot)
{
	return sorted_index_find(&pointers->index, slot);
}

bool pointers_read(const struct pointers *pointers, const struct image *image, uint64_t slot,
		   uint64_t *target)
{
	const struct pointer *pointer = pointers_at(pointers, slot);

	if (!pointer)
		return image_read(image, slot, image->pointer_size, target);
	*target = pointer->target;
	return pointer->target && (pointer->kind == POINTER_PLAIN || pointer->kind == POINTER_PLT_SLOT);
}

const char *pointers_import_at(const struct pointers *pointers, const struct image *image, uint64_t address)
{
	if (address < image->imports_address || address >= image->got_address)
		return NULL;

	const struct pointer *pointer =
		pointers_at(pointers, address - image->imports_address + image->got_address);

	return pointer ? pointer->name : NULL;
}

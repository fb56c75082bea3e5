/* Makes a relocatable file look linked. For use inside this folder; see image.h. */
#pragma once

#include "elf/image.h"

/* The room that each symbol has among the made-up imports and GOT slots. */
enum {
	OBJECT_SLOT_SIZE = 8
};

/* Assigns addresses, applies relocations and fills in the image's regions. */
bool object_link(struct image *image, struct error *error);

/* The entries of a symbol table, with their extended section indices. */
struct symbol_entries {
	Elf_Data *symbols;
	Elf_Data *section_indices;
	size_t count;
	struct span names;
};

struct symbol_entry {
	GElf_Sym raw;
	uint64_t address; /* an undefined symbol of a relocatable file has a made-up one */
	const char *name;
};

/* The entries of a SHT_SYMTAB or SHT_DYNSYM section; none if it is NULL or damaged. */
struct symbol_entries object_symbol_entries(const struct image *image, const struct section *section);
bool object_symbol(const struct image *image, const struct symbol_entries *entries, size_t index,
		   struct symbol_entry *entry);

/* The decoded contents of a section, or NULL. */
Elf_Data *object_section_data(const struct image *image, const struct section *section);

/* Applies the relocations in `section` to `bytes`, a copy of the section that they are for. */
bool object_relocate(const struct image *image, const struct symbol_entries *symbols,
		     const struct section *section, uint8_t *bytes, size_t size, struct error *error);
/* The first type of relocation that was left alone in a section of this name, or 0. */
uint32_t object_unknown_relocation(const struct image *image, const char *name);

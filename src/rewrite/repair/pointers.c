/* Leads the relocations and dynamic symbols of a function that had no room for a pad to its new one. */
#include "elf/pointers.h"

#include "rewrite/repair/mending.h"

struct renamer {
	const struct map *new_names;
	struct buffer *file;
	struct image image; /* of that file */
	struct pointers pointers;
};

static void store(struct renamer *renamer, const uint8_t *place, uint64_t value)
{
	store_unsigned(renamer->file->bytes.items + (place - renamer->image.bytes.data), sizeof value, false,
		       value);
}

/* Gives whether the eight bytes at `offset` named such a function. */
static bool rename_at(struct renamer *renamer, struct span bytes, size_t offset)
{
	struct span slot = span_slice(bytes, offset, sizeof(uint64_t));
	const uint64_t *name =
		slot.data ? map_find(renamer->new_names, load_unsigned(slot.data, slot.size, false)) : NULL;

	if (name)
		store(renamer, slot.data, *name);
	return name;
}

static void rename_addends(struct renamer *renamer, struct span table)
{
	for (size_t at = 0; at + sizeof(Elf64_Rela) <= table.size; at += sizeof(Elf64_Rela)) {
		Elf64_Rela entry;

		memcpy(&entry, table.data + at, sizeof entry);
		if (!ELF64_R_SYM(le64toh(entry.r_info)) &&
		    pointers_at(&renamer->pointers, le64toh(entry.r_offset)))
			rename_at(renamer, table, at + offsetof(Elf64_Rela, r_addend));
	}
}

static void rename_symbols(struct renamer *renamer, struct span table)
{
	for (size_t at = 0; at + sizeof(Elf64_Sym) <= table.size; at += sizeof(Elf64_Sym))
		if (ELF64_ST_TYPE(table.data[at + offsetof(Elf64_Sym, st_info)]) != STT_TLS &&
		    rename_at(renamer, table, at + offsetof(Elf64_Sym, st_value)))
			store(renamer, table.data + at + offsetof(Elf64_Sym, st_size), 2 * WORD_SIZE);
}

bool mending_rename_functions(const struct mending *mending, struct buffer *file, struct error *error)
{
	struct renamer renamer = {&mending->code.new_names, .file = file};

	if (!renamer.new_names->count)
		return true;
	if (!image_open(&renamer.image, buffer_span(file), error)) {
		image_close(&renamer.image);
		return false;
	}
	pointers_load(&renamer.pointers, &renamer.image);
	/* Packed relocations keep their addends in the slots, and some linkers repeat the others there. */
	vector_for_each (pointer, &renamer.pointers.by_slot)
		if (map_find(renamer.new_names, pointer->target))
			rename_at(&renamer, image_bytes_at(&renamer.image, pointer->slot), 0);
	vector_for_each (section, &renamer.image.sections) {
		if (section->header.sh_type == SHT_RELA && (section->header.sh_flags & SHF_ALLOC))
			rename_addends(&renamer, section->bytes);
		else if (section->header.sh_type == SHT_DYNSYM)
			rename_symbols(&renamer, section->bytes);
		for (size_t at = 0; survey_is_function_array(section) && at < section->bytes.size;
		     at += sizeof(uint64_t))
			rename_at(&renamer, section->bytes, at);
	}
	pointers_deinit(&renamer.pointers);
	image_close(&renamer.image);
	return true;
}

/* The section headers and symbols, by which debuggers, profilers and strip see the file. */
#include "elf/append/append.h"
#include "elf/debug_section.h"
#include "rewrite/verify/verifier.h"

uint64_t verifier_section_shift(const struct verifier *verifier, size_t index)
{
	const struct image *old = verifier->old->image;

	if (index >= old->sections.count)
		return 0;
	return verifier->new->image->sections.items[index].header.sh_addr -
	       old->sections.items[index].header.sh_addr;
}

static Elf64_Sym symbol_at(struct span table, size_t offset)
{
	Elf64_Sym symbol;

	memcpy(&symbol, table.data + offset, sizeof symbol);
	return symbol;
}

bool verifier_same_symbols(const struct verifier *verifier, struct span old, struct span new,
			   bool are_dynamic)
{
	if (new.size < old.size)
		return false;
	for (size_t at = 0; at + sizeof(Elf64_Sym) <= old.size; at += sizeof(Elf64_Sym)) {
		Elf64_Sym symbol = symbol_at(old, at);
		uint64_t name = verifier_new_name(verifier, le64toh(symbol.st_value));

		if (are_dynamic && name != le64toh(symbol.st_value) &&
		    ELF64_ST_TYPE(symbol.st_info) != STT_TLS) {
			symbol.st_value = htole64(name);
			symbol.st_size = htole64(2 * WORD_SIZE);
		}
		symbol.st_value = htole64(le64toh(symbol.st_value) +
					  verifier_section_shift(verifier, le16toh(symbol.st_shndx)));
		if (memcmp(&symbol, new.data + at, sizeof symbol) != 0)
			return false;
	}
	return true;
}

/* A table that a new one replaces stays where it was, as plain bytes under another name. */
static bool is_retired(const struct section *old, const struct section *new)
{
	return string_starts_with(new->name, old->name) &&
	       strcmp(new->name + strlen(old->name), ".old") == 0 &&
	       (string_starts_with(old->name, ".eh_frame") || strcmp(old->name, ".sframe") == 0 ||
		strcmp(old->name, REPAIR_CODE_SECTION) == 0 ||
		strcmp(old->name, REPAIR_EXCEPTIONS_SECTION) == 0 ||
		strcmp(old->name, NOTE_GNU_PROPERTY_SECTION_NAME) == 0);
}

static bool may_grow(const struct section *section)
{
	uint32_t type = section->header.sh_type;

	return !(section->header.sh_flags & SHF_ALLOC) && (type == SHT_SYMTAB || type == SHT_STRTAB);
}

/* An interpreter needs the zeros in the file. */
static bool is_stored_bss(const struct section *old, const struct section *stored)
{
	return old->header.sh_type == SHT_NOBITS &&
	       (old->header.sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC &&
	       stored->header.sh_type == SHT_PROGBITS && stored->bytes.size >= old->header.sh_size &&
	       span_is_zero(stored->bytes);
}

static bool has_same_header(const struct section *old, const struct section *new)
{
	GElf_Shdr header = new->header;

	if (is_retired(old, new) && header.sh_type == SHT_PROGBITS)
		header.sh_type = old->header.sh_type;
	else if (strcmp(old->name, new->name) != 0)
		return false;
	if (is_stored_bss(old, new)) {
		header.sh_type = SHT_NOBITS;
		header.sh_size = old->header.sh_size;
	}
	if (may_grow(old)) {
		header.sh_size = old->header.sh_size;
		header.sh_addralign = old->header.sh_addralign;
	}
	header.sh_name = old->header.sh_name;
	header.sh_offset = old->header.sh_offset;
	header.sh_addr = old->header.sh_addr;
	return memcmp(&header, &old->header, sizeof header) == 0;
}

static bool has_same_bytes(const struct verifier *verifier, const struct section *old,
			   const struct section *new)
{
	if (old->header.sh_type == SHT_SYMTAB || old->header.sh_type == SHT_DYNSYM)
		return verifier_same_symbols(verifier, old->bytes, new->bytes,
					     old->header.sh_type == SHT_DYNSYM);
	if (old->header.sh_type == SHT_RELA && old->bytes.size % sizeof(uint64_t) == 0 &&
	    new->bytes.size == old->bytes.size) {
		for (size_t at = 0; at < old->bytes.size; at += sizeof(uint64_t))
			if (memcmp(old->bytes.data + at, new->bytes.data + at, sizeof(uint64_t)) != 0 &&
			    !verifier_is_renamed_pointer(verifier, old->bytes, new->bytes, at))
				return false;
		return true;
	}
	return spans_equal(old->bytes, span_slice(new->bytes, 0, old->bytes.size));
}

static bool takes_new_units(const struct section *section)
{
	static const char *const names[] = {
		".debug_info",     ".debug_abbrev", ".debug_line",     ".debug_aranges", ".debug_ranges",
		".debug_rnglists", ".debug_loc",    ".debug_loclists", ".debug_addr",
	};

	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		if (debug_section_is_named(section, names[i]))
			return true;
	return false;
}

static bool starts_with_old_dwarf(const struct verifier *verifier, const struct section *old,
				  const struct section *new)
{
	CLEANUP(arena_deinit) struct arena unpacked = {0};
	Elf_Data before;
	Elf_Data after;

	return debug_section_load(verifier->old->image, old, &unpacked, &before) &&
	       debug_section_load(verifier->new->image, new, &unpacked, &after) &&
	       spans_equal((struct span){before.d_buf, before.d_size},
			   span_slice((struct span){after.d_buf, after.d_size}, 0, before.d_size));
}

/* A file's name, padding, and that file's CRC. */
static bool is_debug_link(const struct section *section)
{
	const char *name = span_string(section->bytes, 0);

	return strcmp(section->name, ".gnu_debuglink") == 0 && name && !strchr(name, '/') &&
	       section->bytes.size == align_up(strlen(name) + 1, sizeof(uint32_t)) + sizeof(uint32_t);
}

/* To describe its copies, a layout may add to the DWARF, empty an index, and link to another debug file. */
static bool describes_copies(const struct verifier *verifier, const struct section *old,
			     const struct section *new)
{
	struct section resized = *new;
	bool is_emptied_index = debug_section_is_index(old) && new->header.sh_size == 0;

	if (verifier->survey || !verifier->code || (old->header.sh_flags & SHF_ALLOC))
		return false;
	resized.header.sh_size = old->header.sh_size;
	if (is_emptied_index)
		resized.header.sh_flags |= old->header.sh_flags & SHF_COMPRESSED;
	return has_same_header(old, &resized) &&
	       (is_emptied_index || is_debug_link(new) ||
		(takes_new_units(old) && starts_with_old_dwarf(verifier, old, new)));
}

static bool is_coherent(const struct image *image, const struct section *section)
{
	struct span loaded = image_bytes_at(image, section->header.sh_addr);

	return !(section->header.sh_flags & SHF_ALLOC) || section->bytes.size == 0 ||
	       (loaded.data == section->bytes.data && loaded.size >= section->bytes.size);
}

static void check_old_section(struct verifier *verifier, size_t index)
{
	const struct image *old_image = verifier->old->image;
	const struct section *old = &old_image->sections.items[index];
	const struct section *new = &verifier->new->image->sections.items[index];
	uint64_t shift = verifier_section_shift(verifier, index);
	bool moves_badly =
		shift && (!append_can_move(old_image, old) || shift % MAX(old->header.sh_addralign, 1));
	/* verify_contents() compares the rest by address. */
	bool compared_here =
		shift || !(old->header.sh_flags & SHF_ALLOC) || old->header.sh_type == SHT_DYNSYM;

	if (!shift && describes_copies(verifier, old, new))
		return;
	if (moves_badly || !has_same_header(old, new) ||
	    (is_coherent(old_image, old) && !is_coherent(verifier->new->image, new)))
		verifier_fault(verifier, FAULT_HEADER, 0, "the header of section %s has changed", old->name);
	else if (compared_here && !has_same_bytes(verifier, old, new))
		verifier_fault(verifier, FAULT_BYTES, new->header.sh_addr, "section %s has changed",
			       old->name);
}

/* strip drops what no section covers. */
static void check_added_sections(struct verifier *verifier)
{
	const struct image *image = verifier->new->image;
	const struct region *code = verifier->code;
	bool covers_code = !code;

	for (size_t i = verifier->old->image->sections.count; i < image->sections.count; i++) {
		const struct section *section = &image->sections.items[i];
		uint64_t flags = section->header.sh_flags;
		bool is_code = code && section->bytes.data == code->bytes.data &&
			       section->bytes.size == code->bytes.size;

		if (!(flags & SHF_ALLOC) && string_starts_with(section->name, ".debug_"))
			flags &= ~(uint64_t)SHF_COMPRESSED;
		if (!is_coherent(image, section) || (flags & ~SHF_ALLOC) != (is_code ? SHF_EXECINSTR : 0))
			verifier_fault(verifier, FAULT_HEADER, section->header.sh_addr,
				       "the added section %s does not match its segment", section->name);
		covers_code = covers_code || (is_code && (flags & SHF_ALLOC));
	}
	if (!covers_code)
		verifier_fault(verifier, FAULT_HEADER, code->address, "no section covers the added code");
}

static void check_added_symbols(struct verifier *verifier)
{
	const struct section *old = image_find_section_of_type(verifier->old->image, SHT_SYMTAB);
	const struct section *new = image_find_section_of_type(verifier->new->image, SHT_SYMTAB);

	for (size_t at = old ? old->bytes.size : 0; new &&at + sizeof(Elf64_Sym) <= new->bytes.size;
	     at += sizeof(Elf64_Sym)) {
		Elf64_Sym symbol = symbol_at(new->bytes, at);
		uint64_t start = le64toh(symbol.st_value);
		const struct cfi_fde *fde = cfi_table_find(&verifier->new->table, start);
		bool is_label = ELF64_ST_TYPE(symbol.st_info) == STT_NOTYPE && !symbol.st_size;

		if (verifier_is_new_code(verifier, start) &&
		    (!fde || fde->start != start ||
		     (!is_label && fde->end - start != le64toh(symbol.st_size))))
			verifier_fault(verifier, FAULT_HEADER, start,
				       "a symbol and its unwind entry cover different code");
	}
}

void verify_sections(struct verifier *verifier)
{
	size_t count = verifier->old->image->sections.count;

	if (verifier->new->image->sections.count < count) {
		verifier_fault(verifier, FAULT_HEADER, 0,
			       "sections are missing; verify a rewrite before stripping it");
		return;
	}
	for (size_t index = 1; index < count; index++)
		check_old_section(verifier, index);
	if (count) {
		check_added_sections(verifier);
		check_added_symbols(verifier);
	}
}

#include "report/audit/unaudited.h"

#include "base/memory.h"
#include "elf/symbols.h"
#include "input/packed_elf.h"
#include "isa/machine.h"
#include "report/audit/rules.h"

void unaudited_report(struct file_record *file, const char *what)
{
	AUTO_FREE char *message = memory_format("not audited: %s", what);

	record_add_finding(file, &rule_unaudited, message);
}

/* A library of data alone may have an executable segment too, but nothing leads into it. */
bool unaudited_has_code(const struct image *image)
{
	const struct region *entry = image_region_at(image, image->header.e_entry);
	bool is_entered = (image->header.e_entry && entry) || image_find_segment(image, PT_GNU_EH_FRAME);

	vector_for_each (section, &image->sections)
		if ((section->header.sh_flags & SHF_EXECINSTR && section->header.sh_size) ||
		    string_starts_with(section->name, ".gnu.lto_"))
			return true;
	vector_for_each (region, &image->regions)
		if (region->executable && region->bytes.size && (is_entered || !image->sections.count))
			return true;
	return false;
}

/* They come last, so they are what a download lacks that was given its full size in advance. */
static bool has_blank_section_headers(const struct image *image)
{
	if (image->sections.count < 2)
		return false;

	const GElf_Shdr *last = &vector_last(&image->sections)->header;

	return last->sh_type == SHT_NULL && last->sh_offset == 0;
}

/* `ld -r` can join such bytecode with machine code. A fat object's bytecode only repeats its code. */
static bool has_slim_lto_bytecode(const struct image *image)
{
	enum {
		IS_SLIM_OFFSET = 4
	};

	vector_for_each (section, &image->sections)
		if (string_starts_with(section->name, ".gnu.lto_.lto.") &&
		    section->bytes.size > IS_SLIM_OFFSET && section->bytes.data[IS_SLIM_OFFSET])
			return true;
	return false;
}

static bool is_function_in_data(const struct image *image, const struct symbol_entry *symbol)
{
	size_t index = symbol->raw.st_shndx;

	if (GELF_ST_TYPE(symbol->raw.st_info) != STT_FUNC ||
	    index >= MIN(image->sections.count, SHN_LORESERVE))
		return false;

	const struct section *section = &image->sections.items[index];

	if (section->header.sh_flags & SHF_EXECINSTR || !section->bytes.size)
		return false;

	const struct region *region = image_region_at(image, symbol->address);

	return !(section->header.sh_flags & SHF_ALLOC) || (region && !region->executable);
}

/* A `.section` without flags gives these, and so does code that a program copies before it runs it. */
static const char *find_function_in_data(const struct image *image)
{
	const struct section *table = image_find_section_of_type(image, SHT_SYMTAB);
	struct symbol_entries entries =
		object_symbol_entries(image, table ? table : image_find_section_of_type(image, SHT_DYNSYM));
	struct symbol_entry symbol;

	for (size_t i = 0; i < entries.count; i++)
		if (object_symbol(image, &entries, i, &symbol) && is_function_in_data(image, &symbol))
			return symbol.name;
	return NULL;
}

/* NULL if none of the file's own code was passed over. */
static char *describe_own_code(const struct file_record *file, const struct image *image,
			       enum packed_effort effort)
{
	if (has_blank_section_headers(image))
		return memory_string("its section headers are blank, so it may be half written");
	if (file->status == FILE_SKIPPED && unaudited_has_code(image))
		return memory_string(file->message);
	if (has_slim_lto_bytecode(image))
		return memory_string("part of it is GCC LTO bytecode: audit the linked file");

	/* On some other machines a function's symbol names its descriptor, which is data. */
	bool reads_symbols = effort == PACKED_THOROUGH && machine_find(image->header.e_machine);
	const char *function = reads_symbols ? find_function_in_data(image) : NULL;

	return function ? memory_format("the function %s lies in a section that is not executable", function)
			: NULL;
}

static char *describe_packed_program(const struct image *image, bool is_mapped, enum packed_effort effort)
{
	AUTO_FREE char *packed = packed_elf_find(image, is_mapped, effort);

	return packed ? memory_format("packed inside it is %s", packed) : NULL;
}

void unaudited_judge_image(struct file_record *file, const struct image *image, bool is_mapped,
			   enum packed_effort effort)
{
	bool is_debug_file = packed_elf_is_debug_file(image);
	AUTO_FREE char *what = is_debug_file ? NULL : describe_own_code(file, image, effort);

	if (!what && (!is_debug_file || effort == PACKED_THOROUGH))
		what = describe_packed_program(image, is_mapped, effort);
	if (what)
		unaudited_report(file, what);
}

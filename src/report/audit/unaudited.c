#include "report/audit/unaudited.h"

#include "base/memory.h"
#include "base/sorted.h"
#include "input/packed.h"
#include "report/audit/rules.h"

struct file_range {
	uint64_t start;
	uint64_t end;
};

void unaudited_report(struct file_record *file, const char *what)
{
	AUTO_FREE char *message = memory_format("not audited: %s", what);

	record_add_finding(file, &rule_unaudited, message);
}

/* A true debug file has lost all that is loaded but its notes, whatever its program headers still say. */
static bool is_debug_file(const struct image *image)
{
	vector_for_each (section, &image->sections)
		if (section->header.sh_flags & SHF_ALLOC && section->header.sh_type != SHT_NOTE &&
		    section->bytes.size)
			return false;
	return image->debug_only;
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

/* Tables and debug data are most of many files, and the latter holds an ELF file of its own. */
static bool may_carry_program(const struct section *section)
{
	static const char *const prefixes[] = {".debug_", ".zdebug_", ".gnu_debugdata", ".eh_frame"};

	/* There is room for a header alone, such as the old one that a rewritten program keeps. */
	if (section->bytes.size == sizeof(Elf64_Ehdr) && strcmp(section->name, ".ehdr.old") == 0)
		return false;
	switch (section->header.sh_type) {
	case SHT_SYMTAB:
	case SHT_DYNSYM:
	case SHT_STRTAB:
	case SHT_RELA:
		return false;
	default:
		for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
			if (string_starts_with(section->name, prefixes[i]))
				return false;
		return true;
	}
}

/* Also searches what no header describes, since that is where a stub has its payload appended. */
static char *find_packed_program(const struct image *image, bool is_mapped)
{
	VECTOR(struct file_range) left_out = {0};
	uint64_t start = SELFMAG;
	char *found = NULL;

	vector_for_each (section, &image->sections) {
		uint64_t offset = section->header.sh_offset;

		if (section->bytes.size && !may_carry_program(section))
			vector_push(&left_out, (struct file_range){offset, offset + section->bytes.size});
	}
	vector_push(&left_out, (struct file_range){image->bytes.size, image->bytes.size});
	sorted_sort(SORTED(&left_out));
	vector_for_each (range, &left_out) {
		if (!found && range->start > start)
			found = packed_find(span_slice(image->bytes, start, range->start - start), is_mapped);
		start = MAX(start, range->end);
	}
	vector_deinit(&left_out);
	return found;
}

void unaudited_judge_image(struct file_record *file, const struct image *image, bool is_mapped)
{
	if (image->header.e_type == ET_CORE || is_debug_file(image))
		return;
	if (has_blank_section_headers(image)) {
		unaudited_report(file, "its section headers are blank, so it may be half written");
		return;
	}
	if (file->status == FILE_SKIPPED && unaudited_has_code(image)) {
		unaudited_report(file, file->message);
		return;
	}

	AUTO_FREE char *packed = find_packed_program(image, is_mapped);
	AUTO_FREE char *what = packed ? memory_format("packed inside it is %s", packed) : NULL;

	if (what)
		unaudited_report(file, what);
}

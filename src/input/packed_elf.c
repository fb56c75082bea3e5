#include "input/packed_elf.h"

#include "base/memory.h"
#include "base/sorted.h"
#include "input/packed_codecs.h"

enum {
	FIRST_MINI_DEBUG_ROOM = 1 << 20,
	LARGEST_MINI_DEBUG = 256 << 20,
	GROWTH = 16,
};

struct file_range {
	uint64_t start;
	uint64_t end;
};

/* A true debug file has lost all that is loaded but its notes, whatever its program headers still say. */
bool packed_elf_is_debug_file(const struct image *image)
{
	vector_for_each (section, &image->sections)
		if (section->header.sh_flags & SHF_ALLOC && section->header.sh_type != SHT_NOTE &&
		    section->bytes.size)
			return false;
	return image->debug_only;
}

static bool is_debug_file_alone(struct span bytes)
{
	CLEANUP(image_close) struct image image = {0};
	struct error error;

	if (!image_open(&image, bytes, &error) || !packed_elf_is_debug_file(&image))
		return false;

	AUTO_FREE char *packed =
		packed_find(span_slice(bytes, SELFMAG, bytes.size - SELFMAG), false, PACKED_THOROUGH);

	return !packed;
}

/* How many of the first bytes are MiniDebugInfo: a debug file, compressed with xz. */
static size_t measure_mini_debug_info(struct span bytes)
{
	if (identify(bytes).format != FORMAT_XZ)
		return 0;
	for (size_t room = FIRST_MINI_DEBUG_ROOM; room <= LARGEST_MINI_DEBUG; room *= GROWTH) {
		AUTO_FREE uint8_t *output = memory_resize(NULL, room, 1);
		struct unpacked unpacked = packed_unxz(bytes, output, room);

		if (unpacked.size < room)
			return is_debug_file_alone((struct span){output, unpacked.size}) ? unpacked.consumed
											 : 0;
	}
	return 0;
}

/* These are most of many files. */
static bool is_table_or_debug_data(const struct section *section)
{
	static const char *const prefixes[] = {".debug_", ".zdebug_", ".gnu_debugdata", ".eh_frame"};

	switch (section->header.sh_type) {
	case SHT_SYMTAB:
	case SHT_DYNSYM:
	case SHT_STRTAB:
	case SHT_RELA:
		return true;
	default:
		for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
			if (string_starts_with(section->name, prefixes[i]))
				return true;
		return false;
	}
}

/* How many of the section's first bytes are not searched. */
static size_t measure_left_out(const struct section *section, bool is_mini_debug_info,
			       enum packed_effort effort)
{
	/* There is room for a header alone, such as the old one that a rewritten program keeps. */
	if (section->bytes.size == sizeof(Elf64_Ehdr) && strcmp(section->name, ".ehdr.old") == 0)
		return section->bytes.size;
	if (effort == PACKED_QUICK)
		return is_table_or_debug_data(section) ? section->bytes.size : 0;
	return is_mini_debug_info ? measure_mini_debug_info(section->bytes) : 0;
}

/* Also searches what no header describes, since that is where a stub has its payload appended. */
char *packed_elf_find(const struct image *image, bool is_mapped, enum packed_effort effort)
{
	const struct section *mini_debug_info = image_find_section(image, ".gnu_debugdata");
	VECTOR(struct file_range) left_out = {0};
	uint64_t start = SELFMAG;
	char *found = NULL;

	vector_for_each (section, &image->sections) {
		uint64_t offset = section->header.sh_offset;
		size_t size = measure_left_out(section, section == mini_debug_info, effort);

		if (size)
			vector_push(&left_out, (struct file_range){offset, offset + size});
	}
	vector_push(&left_out, (struct file_range){image->bytes.size, image->bytes.size});
	sorted_sort(SORTED(&left_out));
	vector_for_each (range, &left_out) {
		if (!found && range->start > start)
			found = packed_find(span_slice(image->bytes, start, range->start - start), is_mapped,
					    effort);
		start = MAX(start, range->end);
	}
	vector_deinit(&left_out);
	return found;
}

/* Finds the code objects that a host holds as plain data, such as an array made by xxd or .incbin. */
#include "base/sorted.h"
#include "gpu/readers.h"

#include <inttypes.h>

/* Bytes of the file that are not searched. */
struct known_part {
	uint64_t offset;
	uint64_t size;
};

struct search {
	struct gpu_file *file;
	VECTOR(struct known_part) known;
	uint64_t table_bytes; /* read for all candidates so far */
};

/* Reads a member of the little-endian ELF structure at the start of `bytes`, which holds all of it. */
#define MEMBER(bytes, type, member)                                                                          \
	load_unsigned((bytes).data + offsetof(type, member), sizeof((type){0}.member), false)

static bool extend(uint64_t *size, uint64_t offset, uint64_t length, struct span room)
{
	if (length == 0)
		return true;
	*size = MAX(*size, offset + length);
	return range_fits(offset, length, room.size);
}

/* Nothing states an ELF file's size: it ends with the last thing that its tables describe. 0 if it is none.
 */
static uint64_t object_size(struct search *search, struct span room)
{
	if (room.size < sizeof(Elf64_Ehdr) || MEMBER(room, Elf64_Ehdr, e_machine) != EM_AMDGPU ||
	    MEMBER(room, Elf64_Ehdr, e_ehsize) != sizeof(Elf64_Ehdr))
		return 0;

	uint64_t segments_at = MEMBER(room, Elf64_Ehdr, e_phoff);
	uint64_t sections_at = MEMBER(room, Elf64_Ehdr, e_shoff);
	uint64_t segment_bytes = MEMBER(room, Elf64_Ehdr, e_phnum) * sizeof(Elf64_Phdr);
	uint64_t section_bytes = MEMBER(room, Elf64_Ehdr, e_shnum) * sizeof(Elf64_Shdr);
	uint64_t size = 0;
	bool fits = extend(&size, segments_at, segment_bytes, room) &&
		    extend(&size, sections_at, section_bytes, room);

	search->table_bytes += fits ? segment_bytes + section_bytes : 0;
	for (uint64_t at = 0; fits && at < segment_bytes; at += sizeof(Elf64_Phdr)) {
		struct span header = span_slice(room, segments_at + at, sizeof(Elf64_Phdr));

		fits = extend(&size, MEMBER(header, Elf64_Phdr, p_offset),
			      MEMBER(header, Elf64_Phdr, p_filesz), room);
	}
	for (uint64_t at = 0; fits && at < section_bytes; at += sizeof(Elf64_Shdr)) {
		struct span header = span_slice(room, sections_at + at, sizeof(Elf64_Shdr));

		fits = MEMBER(header, Elf64_Shdr, sh_type) == SHT_NOBITS ||
		       extend(&size, MEMBER(header, Elf64_Shdr, sh_offset),
			      MEMBER(header, Elf64_Shdr, sh_size), room);
	}
	return fits && size >= sizeof(Elf64_Ehdr) ? size : 0;
}

static bool add_object(struct gpu_file *file, struct span bytes, struct error *error)
{
	/* An array of bytes need not be aligned, and libelf reads its structures in place. */
	AUTO_FREE uint8_t *copy = memory_copy(bytes.data, bytes.size);
	CLEANUP(image_close) struct image image = {0};
	uint64_t offset = bytes.data - file->bytes.data;

	if (file->bundles.count == 0 || vector_last(&file->bundles)->container != GPU_EMBEDDED)
		file_add_bundle(file, GPU_EMBEDDED, file->bytes);
	return (image_open(&image, (struct span){copy, bytes.size}, error) &&
		file_add_code_object(file, &image, offset, error)) ||
	       error_prefix(error, "the code object embedded at offset 0x%" PRIx64, offset);
}

static bool search_range(struct search *search, uint64_t start, uint64_t end, struct error *error)
{
	static const char signature[] = ELFMAG "\2\1\1"; /* 64 bits, little-endian, version 1 */
	const uint8_t *bytes = search->file->bytes.data;

	while (start < end) {
		const uint8_t *found = memmem(bytes + start, end - start, signature, strlen(signature));

		if (!found)
			break;
		start = found - bytes;

		uint64_t size = object_size(search, (struct span){found, end - start});

		if (search->table_bytes > search->file->bytes.size)
			return error_set(error,
					 "false size: the headers of its embedded code objects overlap");
		if (size && !add_object(search->file, (struct span){found, size}, error))
			return false;
		start += MAX(size, 1);
	}
	return true;
}

static void add_bundle(struct search *search, const struct gpu_bundle *bundle)
{
	uint64_t offset = bundle->stored.data - search->file->bytes.data;

	if (bundle->container != GPU_SECTIONS) {
		vector_push(&search->known, (struct known_part){offset, bundle->stored.size});
		return;
	}
	vector_for_each (entry, &bundle->entries)
		vector_push(&search->known, (struct known_part){offset + entry->offset, entry->size});
}

/* Debug data, symbols and relocations can be most of a file. */
static bool is_table(const struct section *section)
{
	uint32_t type = section->header.sh_type;

	return string_starts_with(section->name, ".debug_") || type == SHT_SYMTAB || type == SHT_DYNSYM ||
	       type == SHT_STRTAB || type == SHT_RELA;
}

bool read_embedded(struct gpu_file *file, const struct image *host, struct error *error)
{
	struct search search = {.file = file};
	uint64_t start = 0;
	bool done = true;

	vector_for_each (bundle, &file->bundles)
		add_bundle(&search, bundle);
	for (size_t i = 0; host && i < host->sections.count; i++) {
		const struct section *section = &host->sections.items[i];

		if (is_table(section) && section->bytes.size)
			vector_push(&search.known,
				    (struct known_part){section->header.sh_offset, section->bytes.size});
	}
	vector_push(&search.known, (struct known_part){file->bytes.size, 0});
	sorted_sort(SORTED(&search.known));
	vector_for_each (part, &search.known) {
		done = done && search_range(&search, start, part->offset, error);
		start = MAX(start, part->offset + part->size);
	}
	vector_deinit(&search.known);
	return done;
}

#include "object/unwind_tables.h"

#include "cfi/header.h"
#include "elf/debug_section.h"
#include "elf/symbols.h"

enum {
	MAX_SECTIONS = 16
};

static const char HEADER_NAME[] = ".eh_frame_hdr";

static void add_section(struct cfi_table *table, const struct image *image, enum cfi_format format,
			struct span bytes, uint64_t address)
{
	const struct region *first = image_region_at(image, 0);

	cfi_table_add(table,
		      &(struct cfi_section){
			      .format = format,
			      .bytes = bytes,
			      .address = address,
			      .code_at_zero = first && first->executable && !image_is_elf(first->bytes),
		      });
}

static void add_sections(struct cfi_table *table, const struct image *image, enum cfi_format format)
{
	const char *name = cfi_format_name(format);
	size_t count = 0;

	vector_for_each (section, &image->sections) {
		Elf_Data data = {.d_buf = (void *)section->bytes.data, .d_size = section->bytes.size};

		if (section->bytes.size == 0 || !debug_section_is_named(section, name))
			continue;
		if (++count > MAX_SECTIONS) {
			cfi_table_add_damage(table, name, 0, "the file has too many sections of this name");
			return;
		}
		if (format == CFI_DEBUG_FRAME && !debug_section_load(image, section, &table->arena, &data))
			cfi_table_add_damage(table, name, 0,
					     "the section cannot be decompressed or relocated");
		else
			add_section(table, image, format, (struct span){data.d_buf, data.d_size},
				    section->header.sh_addr);
	}
}

/* Leaves the header zeroed if the file has none. Gives NULL, or what is wrong. */
static const char *open_header(struct cfi_header *header, const struct cfi_table *table,
			       const struct image *image)
{
	const struct segment *segment = image_find_segment(image, PT_GNU_EH_FRAME);

	*header = (struct cfi_header){0};
	if (!segment || image->debug_only || segment->header.p_memsz == 0)
		return NULL;

	/* Unwinders read it through its address, and not through its file offset. */
	struct span bytes = image_bytes_at(image, segment->header.p_vaddr);

	bytes.size = MIN(bytes.size, segment->header.p_memsz);
	return cfi_header_open(header, &table->target, bytes, segment->header.p_vaddr);
}

/* Only section headers record the size of .eh_frame. It ends with the last FDE, or a zero length. */
static size_t measure_eh_frame(const struct image *image, const struct cfi_header *header, struct span bytes)
{
	struct cursor cursor = image_cursor(image, bytes);
	uint64_t last = 0;

	for (uint64_t i = 0; i < header->count; i++) {
		uint64_t offset = cfi_header_entry(header, i).fde - header->eh_frame;

		if (offset < bytes.size)
			last = MAX(last, offset);
	}
	cursor_seek(&cursor, last);
	for (;;) {
		uint32_t length = cursor_u32(&cursor);

		cursor_bytes(&cursor, length);
		if (last || length == 0)
			return cursor.offset;
	}
}

static void add_from_header(struct cfi_table *table, const struct image *image)
{
	struct cfi_header header;
	const char *cause = open_header(&header, table, image);

	if (!header.eh_frame) {
		if (cause)
			cfi_table_add_damage(table, HEADER_NAME, 0, cause);
		return;
	}

	struct span bytes = image_bytes_at(image, header.eh_frame);

	if (bytes.size == 0) {
		cfi_table_add_damage(table, HEADER_NAME, 0, "the header points outside the file");
		return;
	}
	bytes.size = measure_eh_frame(image, &header, bytes);
	add_section(table, image, CFI_EH_FRAME, bytes, header.eh_frame);
}

void unwind_tables_load(struct cfi_table *table, const struct image *image)
{
	*table = (struct cfi_table){
		.target = {image->header.e_machine, image->pointer_size, image->big_endian},
	};
	add_sections(table, image, CFI_EH_FRAME);
	if (table->sections.count == 0)
		add_from_header(table, image);
	add_sections(table, image, CFI_DEBUG_FRAME);
}

typedef VECTOR(struct cfi_header_entry) entry_list;

/* False if they are not sorted. */
static bool read_entries(entry_list *entries, const struct cfi_header *header)
{
	for (uint64_t i = 0; i < header->count; i++) {
		vector_push(entries, cfi_header_entry(header, i));
		if (i && entries->items[i].start < entries->items[i - 1].start)
			return false;
	}
	return true;
}

/*
 * Of FDEs that share a start, linkers index any one, and an unwinder's search takes the last entry. An empty
 * FDE is not in the table, so an entry for one hides the function's own.
 */
static void check_entries(struct cfi_table *table, const entry_list *entries)
{
	const struct cfi_fde *end = table->fdes.items + table->fdes.count;
	size_t after = 0;

	for (const struct cfi_fde *fde = table->fdes.items; fde < end;) {
		const struct cfi_fde *first = fde;
		bool is_found = false;

		while (after < entries->count && entries->items[after].start <= first->start)
			after++;

		const struct cfi_header_entry *entry =
			after && entries->items[after - 1].start == first->start ? &entries->items[after - 1]
										 : NULL;

		for (; fde < end && fde->start == first->start; fde++)
			is_found |= entry && cfi_fde_section(table, fde)->address + fde->offset == entry->fde;
		if (!is_found && cfi_fde_section(table, first)->format == CFI_EH_FRAME)
			cfi_table_add_damage(table, cfi_format_name(CFI_EH_FRAME), first->offset,
					     entry ? UNWIND_ENTRY_IS_HIDDEN
						   : "the index in .eh_frame_hdr does not lead to this FDE");
	}
}

void unwind_tables_check_index(struct cfi_table *table, const struct image *image)
{
	struct cfi_header header;
	const char *cause = open_header(&header, table, image);
	entry_list entries = {0};

	if (table->sections.count == 0 || table->sections.items[0].format != CFI_EH_FRAME)
		return;
	if (!cause && !read_entries(&entries, &header))
		cause = "the index is not sorted";
	if (cause)
		cfi_table_add_damage(table, HEADER_NAME, 0, cause);
	else if (header.count)
		check_entries(table, &entries);
	vector_deinit(&entries);
}

bool unwind_tables_are_registered(const struct image *image)
{
	struct symbol_entries symbols = symbols_dynamic_entries(image);
	struct symbol_entry symbol;

	for (size_t i = 1; object_symbol(image, &symbols, i, &symbol); i++)
		if (symbol.raw.st_shndx == SHN_UNDEF &&
		    string_starts_with(symbol.name, "__register_frame_info"))
			return true;
	return image->dynamic.count == 0;
}

bool unwind_tables_are_out_of_reach(const struct cfi_table *table, const struct image *image)
{
	return table->fdes.count && table->sections.items[0].format == CFI_EH_FRAME &&
	       !image_find_segment(image, PT_GNU_EH_FRAME) && !unwind_tables_are_registered(image);
}

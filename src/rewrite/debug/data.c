#include "rewrite/debug/data.h"

#include "elf/debug_section.h"
#include "rewrite/debug/compress.h"

/* Real files take a few steps for each byte. */
enum {
	STEPS_ALLOWED = 1 << 22,
	STEPS_PER_BYTE = 32,
};

static const char *const section_names[DW_SECTION_COUNT] = {
	[DW_INFO] = ".debug_info",       [DW_ABBREV] = ".debug_abbrev",     [DW_LINE] = ".debug_line",
	[DW_ARANGES] = ".debug_aranges", [DW_RANGES] = ".debug_ranges",     [DW_RNGLISTS] = ".debug_rnglists",
	[DW_LOC] = ".debug_loc",         [DW_LOCLISTS] = ".debug_loclists", [DW_ADDR] = ".debug_addr",
};

static const struct section *find_section(const struct image *image, enum dw_section which)
{
	vector_for_each (section, &image->sections)
		if (debug_section_is_named(section, section_names[which]))
			return section;
	return NULL;
}

bool dw_data_present(const struct image *image)
{
	const struct section *info = find_section(image, DW_INFO);

	return info && info->bytes.size;
}

bool dw_data_load(struct dw_data *data, const struct image *image, struct error *error)
{
	data->budget = STEPS_ALLOWED;
	for (enum dw_section which = 0; which < DW_SECTION_COUNT; which++) {
		const struct section *section = find_section(image, which);
		Elf_Data contents = {0};

		if (!section)
			continue;
		if (section->header.sh_type != SHT_PROGBITS || (section->header.sh_flags & SHF_ALLOC))
			return error_set(error, "%s is not a plain unloaded section", section->name);
		if (!debug_section_load(image, section, &data->arena, &contents))
			return error_set(error, "%s is damaged or too large", section->name);
		data->old[which] = (struct span){contents.d_buf, contents.d_size};
		data->budget += STEPS_PER_BYTE * contents.d_size;
	}
	return true;
}

void dw_data_deinit(struct dw_data *data)
{
	for (enum dw_section which = 0; which < DW_SECTION_COUNT; which++)
		buffer_deinit(&data->added[which]);
	arena_deinit(&data->arena);
}

static void store_section(const struct dw_data *data, enum dw_section which, const struct section *old,
			  struct section_table *table)
{
	struct buffer whole = {0};

	buffer_append(&whole, data->old[which].data, data->old[which].size);
	buffer_append(&whole, data->added[which].bytes.items, data->added[which].bytes.count);
	if (old)
		dw_compress_like(old, &whole);
	section_table_adopt(table, section_table_claim(table, old ? old->name : section_names[which]),
			    &whole);
}

bool dw_data_store(struct dw_data *data, const struct image *image, struct section_table *table,
		   struct error *error)
{
	for (enum dw_section which = 0; which < DW_SECTION_COUNT; which++)
		if (dw_next_offset(data, which) > UINT32_MAX)
			return error_set(error, "%s would be larger than 4 GiB", section_names[which]);
	for (enum dw_section which = 0; which < DW_SECTION_COUNT; which++)
		if (data->added[which].bytes.count)
			store_section(data, which, find_section(image, which), table);
	return true;
}

size_t dw_begin_length(struct buffer *buffer)
{
	buffer_integer(buffer, DW_OFFSET_SIZE, 0);
	return buffer->bytes.count;
}

void dw_end_length(struct buffer *buffer, size_t place)
{
	buffer_patch(buffer, place - DW_OFFSET_SIZE, DW_OFFSET_SIZE, buffer->bytes.count - place);
}

#include "rewrite/sframe/load.h"

#include "base/memory.h"
#include "base/sorted.h"
#include "object/unwind_tables.h"

static const struct section *usual_section(const struct image *image)
{
	const struct section *section = image_find_section(image, ".sframe");

	return section ? section : image_find_section_of_type(image, SFRAME_SECTION_TYPE);
}

bool sframe_is_present(const struct image *image)
{
	return usual_section(image) || image_find_segment(image, SFRAME_SEGMENT_TYPE);
}

const struct sframe_abi *sframe_abi_of(const struct image *image)
{
	return image->pointer_size == 8 ? sframe_abi_by_machine(image->header.e_machine, image->big_endian)
					: NULL;
}

static bool locate(struct sframe_file *file, const char *section_name, struct span *bytes,
		   struct error *error)
{
	const struct image *image = file->image;
	const struct segment *segment = image_find_segment(image, SFRAME_SEGMENT_TYPE);

	file->section = section_name ? image_find_section(image, section_name) : usual_section(image);
	if (file->section) {
		if (file->section->header.sh_type == SHT_NOBITS)
			return error_set(error, "debug information only: %s has no contents",
					 file->section->name);
		file->address = file->section->header.sh_addr;
		*bytes = file->section->bytes;
		return true;
	}
	if (section_name)
		return error_set(error, "no section is named %s", section_name);
	/* objcopy leaves an empty segment behind when it removes the section. */
	if (!segment || !segment->header.p_memsz)
		return error_set(error, "no SFrame table (`elfvet sframe add` makes one from .eh_frame)");
	file->address = segment->header.p_vaddr;
	*bytes = span_slice(image_bytes_at(image, file->address), 0, segment->header.p_memsz);
	return bytes->data || error_set(error, "the PT_GNU_SFRAME segment lies outside the loaded file");
}

static bool open_table(const struct sframe_source *source, struct elfvet_sframe **table, struct error *error)
{
	struct sframe_damage damage;
	int status = sframe_open(source, table, &damage);

	if (status == ELFVET_SFRAME_NO_MEMORY)
		memory_exhausted();
	return !status || error_set(error, "%s, at offset 0x%zx: %s",
				    status == ELFVET_SFRAME_UNSUPPORTED ? "unsupported SFrame table"
									: elfvet_sframe_status_text(status),
				    damage.offset, damage.cause);
}

static void close_table(void *table)
{
	elfvet_sframe_close(table);
}

/* How many of the table's functions begin where the rest of the file has one. */
static size_t count_known_starts(const struct sframe_file *file, const struct cfi_table *cfi,
				 const struct elfvet_sframe *table)
{
	size_t count = 0;

	for (size_t rank = 0; rank < table->function_count; rank++) {
		uint64_t start = sframe_function_by_rank(table, rank).start;

		count += sorted_find(SORTED(&cfi->fdes), start) ||
			 sorted_find(SORTED(&file->symbols.by_address), start);
	}
	return count;
}

/* Nothing records which linker made the file, so take the reading that fits its functions. */
static void resolve_starts(struct sframe_file *file, struct sframe_source source)
{
	struct elfvet_sframe *other;
	struct cfi_table cfi;
	struct error ignored;

	source.starts_from_field = true;
	if (!open_table(&source, &other, &ignored))
		return;

	struct hold *other_hold = memory_hold(other, close_table);

	unwind_tables_load(&cfi, file->image);

	size_t from_header = count_known_starts(file, &cfi, file->table);
	size_t from_field = count_known_starts(file, &cfi, other);

	if (from_field > from_header || (from_field == from_header && other->part_count > 1)) {
		memory_free(file->table_hold);
		file->table = other;
		file->table_hold = other_hold;
	} else {
		memory_free(other_hold);
	}
	cfi_table_deinit(&cfi);
}

bool sframe_file_open(struct sframe_file *file, const struct image *image, const char *section_name,
		      struct error *error)
{
	struct sframe_source source = {.starts_from_field = image_is_relocatable(image)};

	*file = (struct sframe_file){.image = image};
	if (!locate(file, section_name, &source.bytes, error))
		return false;
	source.address = file->address;
	source.may_be_segment = !file->section;
	if (!open_table(&source, &file->table, error))
		return false;
	file->table_hold = memory_hold(file->table, close_table);
	symbols_load(&file->symbols, image);
	if (!source.starts_from_field && sframe_starts_are_ambiguous(file->table))
		resolve_starts(file, source);
	return true;
}

void sframe_file_close(struct sframe_file *file)
{
	memory_free(file->table_hold);
	symbols_deinit(&file->symbols);
}

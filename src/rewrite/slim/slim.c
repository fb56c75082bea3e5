#include "rewrite/slim/slim.h"

#include "gpu/bundle.h"
#include "gpu/contents.h"
#include "rewrite/slim/steps.h"

#include <inttypes.h>

bool slim_overwrite(struct slimming *slimming, uint64_t offset, struct span bytes, struct error *error)
{
	if (range_fits(offset, bytes.size, slimming->section->header.sh_offset))
		memcpy(slimming->head + offset, bytes.data, bytes.size);
	else if (offset >= slimming->section_end &&
		 range_fits(offset, bytes.size, slimming->image.bytes.size))
		memcpy(slimming->tail + (offset - slimming->section_end), bytes.data, bytes.size);
	else
		return error_set(error, "damaged: a table at offset 0x%" PRIx64 " overlaps the bundles",
				 offset);
	return true;
}

bool slim_patch(struct slimming *slimming, uint64_t offset, size_t size, uint64_t value, struct error *error)
{
	uint8_t field[sizeof value];

	store_unsigned(field, size, false, value);
	return slim_overwrite(slimming, offset, (struct span){field, size}, error);
}

static bool open_host(struct slimming *slimming, struct error *error)
{
	const struct gpu_file *file = slimming->slim->file;
	const struct image *image = &slimming->image;

	if (file->bundles.count && file->bundles.items[0].container == GPU_EMBEDDED)
		return error_set(error, SLIM_EMBEDDED_STAYS);
	if (!image_is_elf(file->bytes))
		return error_set(error, "only a linked ELF library or program can be slimmed");
	if (!image_open(&slimming->image, file->bytes, error))
		return false;
	if (image->header.e_type != ET_DYN && image->header.e_type != ET_EXEC)
		return error_set(
			error, "only a linked ELF library or program can be slimmed, and this is not linked");
	if (!image_abi(image)->dynamic_relocations)
		return error_set(error, "files for %s cannot be slimmed", image_machine_name(image));
	if (image->pointer_size != sizeof(uint64_t) || image->big_endian)
		return error_set(error, "only 64-bit little-endian files can be slimmed");
	slimming->section = image_find_section(image, GPU_BUNDLE_SECTION);
	if (!slimming->section || slimming->section->bytes.size == 0)
		return error_set(error, "cannot be slimmed without a " GPU_BUNDLE_SECTION " section");
	slimming->section_end = slimming->section->header.sh_offset + slimming->section->bytes.size;
	pointers_load(&slimming->pointers, image);
	gpu_wrappers_find(&slimming->wrappers, image, &slimming->pointers);
	return true;
}

static bool plan(struct slimming *slimming, const struct gpu_targets *devices, struct error *error)
{
	struct slim *slim = slimming->slim;
	struct span old = slim->file->bytes;
	size_t head_size = slimming->section->header.sh_offset;
	size_t tail_size = old.size - slimming->section_end;

	slimming->head = arena_copy(&slim->arena, old.data, head_size, 1);
	slimming->tail = arena_copy(&slim->arena, old.data + slimming->section_end, tail_size, 1);
	gpu_file_release(slim->file, old);

	vector_push(&slim->pieces, (struct slim_piece){0, {slimming->head, head_size}});
	return slim_pack(slimming, devices, error) && slim_relink(slimming, error) &&
	       slim_cut(slimming, error);
}

/* Nothing points into a file of bundles, so it is packed like a section with nothing around it. */
static bool plan_loose(struct slimming *slimming, const struct gpu_targets *devices, struct error *error)
{
	struct slim *slim = slimming->slim;
	struct section *whole = arena_new(&slim->arena, struct section, 1);

	if (image_is_elf(slim->file->bytes))
		return error_set(error,
				 "a code object has one target, so it can only be kept or dropped whole");
	whole->bytes = slim->file->bytes;
	slimming->section = whole;

	bool packed = slim_pack(slimming, devices, error);

	slim->size = slimming->packed_size;
	return packed;
}

bool slim_drops_whole(const struct gpu_file *file, const struct gpu_targets *devices)
{
	if (file->has_host || file->targets.list.count == 0)
		return false;
	vector_for_each (bundle, &file->bundles) {
		vector_for_each (entry, &bundle->entries) {
			/* A processor that is known only by its number may be the chosen one. */
			bool is_unknown = bundle->container == GPU_CODE_OBJECT && !entry->target.processor;

			if (is_unknown || (entry->is_host ? entry->size : gpu_entry_selected(entry, devices)))
				return false;
		}
	}
	return true;
}

bool slim_plan(struct slim *slim, const struct gpu_file *file, const struct gpu_targets *devices,
	       struct error *error)
{
	struct slimming slimming = {.slim = slim};

	*slim = (struct slim){.file = file};

	bool planned = file->has_host ? open_host(&slimming, error) && plan(&slimming, devices, error)
				      : plan_loose(&slimming, devices, error);

	vector_deinit(&slimming.moves);
	vector_deinit(&slimming.wrappers.by_bundle);
	pointers_deinit(&slimming.pointers);
	image_close(&slimming.image);
	return planned;
}

void slim_write(const struct slim *slim, FILE *stream)
{
	uint64_t written = 0;

	vector_for_each (piece, &slim->pieces) {
		for (; written < piece->offset; written++)
			putc_unlocked(0, stream);
		if (piece->bytes.size)
			fwrite(piece->bytes.data, 1, piece->bytes.size, stream);
		written += piece->bytes.size;
		gpu_file_release(slim->file, slim->file->bytes);
	}
}

void slim_deinit(struct slim *slim)
{
	vector_deinit(&slim->pieces);
	arena_deinit(&slim->arena);
}

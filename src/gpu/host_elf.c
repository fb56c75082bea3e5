/* Finds the GPU code in an ELF file, which may itself be a code object. */
#include "base/text.h"
#include "gpu/readers.h"
#include "gpu/wrapper.h"

#include <inttypes.h>

bool file_add_code_object(struct gpu_file *file, const struct image *image, uint64_t offset,
			  struct error *error)
{
	unsigned abi = image->header.e_ident[EI_OSABI];
	const char *system = abi == GPU_OSABI_MESA ? "mesa3d" : "amdhsa";
	struct gpu_target target;

	gpu_target_of_image(&target, image);

	const char *id = arena_format(&file->arena, "elf-amdgcn-amd-%s--%s",
				      abi == GPU_OSABI_PAL ? "amdpal" : system, target.name);

	return file_add_entry(file, text_span(id), offset, image->bytes.size, error);
}

static bool read_sections(struct gpu_file *file, const struct image *image, struct error *error)
{
	const struct section *wrappers = image_find_section(image, GPU_WRAPPER_SECTION);

	if (wrappers && gpu_wrappers_are_external(0, wrappers->bytes))
		return fail_external_code(error);
	vector_for_each (section, &image->sections) {
		/* In a relocatable file the section's own bytes may be a copy. */
		struct span bytes = span_slice(file->bytes, section->header.sh_offset, section->bytes.size);

		if (!file_read_section(file, section->name, bytes, error))
			return false;
	}
	return true;
}

static bool read_wrapped_bundles(struct gpu_file *file, const struct image *image,
				 const struct gpu_wrappers *wrappers, struct error *error)
{
	uint64_t next_address = 1;

	vector_for_each (wrapper, &wrappers->by_bundle) {
		size_t size;

		/* Wrappers can share a bundle. */
		if (wrapper->bundle < next_address)
			continue;
		if (!file_read_container(file, image_bytes_at(image, wrapper->bundle), &size, error))
			return error_prefix(error, "the bundle at address 0x%" PRIx64, wrapper->bundle);
		next_address = wrapper->bundle + size;
	}
	return true;
}

/* With the section headers gone, only the wrappers lead to the bundles. */
static bool read_segments(struct gpu_file *file, const struct image *image, struct error *error)
{
	CLEANUP(pointers_deinit) struct pointers pointers = {0};
	struct gpu_wrappers wrappers;

	vector_for_each (region, &image->regions)
		if (region->writable && gpu_wrappers_are_external(region->address, region->bytes))
			return fail_external_code(error);
	pointers_load(&pointers, image);
	gpu_wrappers_find(&wrappers, image, &pointers);

	bool done = read_wrapped_bundles(file, image, &wrappers, error);

	vector_deinit(&wrappers.by_bundle);
	return done;
}

bool read_elf(struct gpu_file *file, struct error *error)
{
	CLEANUP(image_close) struct image image = {0};

	if (!image_open(&image, file->bytes, error))
		return false;
	if (image.header.e_machine == EM_AMDGPU) {
		file_add_bundle(file, GPU_CODE_OBJECT, file->bytes);
		return file_add_code_object(file, &image, 0, error);
	}
	file->has_host = true;

	bool done = image.sections.count ? read_sections(file, &image, error)
					 : read_segments(file, &image, error);

	return done && read_embedded(file, &image, error);
}

#include "gpu/descriptor.h"

#include "base/text.h"

/* Offsets; the resource word and the properties are where version 2's header had them. */
enum {
	AT_LDS = 0,
	AT_SCRATCH = 4,
	AT_CODE_OFFSET = 16,
	AT_RESOURCES = 48,
	AT_PROPERTIES = 56,
	AT_SCRATCH_V2 = 60,
	AT_LDS_V2 = 64,
	DESCRIPTOR_SIZE = 64,
};

enum {
	RESOURCES_VGPR_BLOCKS = 0x3f,
	RESOURCES_SGPR_BLOCKS = 0x3c0,
	RESOURCES_SGPR_SHIFT = 6,
	RESOURCES_WGP_MODE = 1 << 29,
	PROPERTIES_WAVE32 = 1 << 10,
	SGPR_BLOCK = 8,
};

struct span gpu_descriptor_kernel_name(const char *symbol, unsigned type)
{
	size_t suffix = strlen(GPU_DESCRIPTOR_SUFFIX);

	if (type != STT_AMDGPU_HSA_KERNEL && type != STT_OBJECT)
		return (struct span){0};

	struct span name = text_span(symbol);

	if (type == STT_AMDGPU_HSA_KERNEL)
		return name;
	if (name.size < suffix || strcmp(symbol + name.size - suffix, GPU_DESCRIPTOR_SUFFIX) != 0)
		return (struct span){0};
	return span_slice(name, 0, name.size - suffix);
}

static uint32_t word_at(struct span bytes, size_t offset)
{
	return load_unsigned(bytes.data + offset, sizeof(uint32_t), false);
}

bool gpu_descriptor_read(struct gpu_descriptor *descriptor, const struct image *image, uint64_t address,
			 unsigned type, const struct gpu_design *design)
{
	bool is_v2 = type == STT_AMDGPU_HSA_KERNEL;
	struct span bytes = image_bytes_at(image, address);

	if (!design || bytes.size < (is_v2 ? GPU_HEADER_SIZE_V2 : DESCRIPTOR_SIZE))
		return false;

	uint32_t resources = word_at(bytes, AT_RESOURCES);
	uint32_t wave_size =
		design->generation >= 10 && word_at(bytes, AT_PROPERTIES) & PROPERTIES_WAVE32 ? 32 : 64;
	uint32_t vgpr_block = design->vgpr_encoding * design->wave_size / wave_size;
	uint32_t sgpr_blocks = ((resources & RESOURCES_SGPR_BLOCKS) >> RESOURCES_SGPR_SHIFT) + 1;

	*descriptor = (struct gpu_descriptor){
		.entry = address + load_unsigned(bytes.data + AT_CODE_OFFSET, sizeof(uint64_t), false),
		.lds = word_at(bytes, is_v2 ? AT_LDS_V2 : AT_LDS),
		.scratch = word_at(bytes, is_v2 ? AT_SCRATCH_V2 : AT_SCRATCH),
		.wave_size = wave_size,
		.vgprs = ((resources & RESOURCES_VGPR_BLOCKS) + 1) * vgpr_block,
		.sgprs = design->generation < 10 ? sgpr_blocks * SGPR_BLOCK : 0,
		/* gfx13 does not record the mode, so it gets the compiler's default. */
		.spans_two_units =
			design->pairs_units && (design->generation >= 13 || resources & RESOURCES_WGP_MODE),
	};
	return true;
}

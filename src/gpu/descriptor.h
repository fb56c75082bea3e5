/* The kernel descriptor: what the hardware is told when it launches a kernel. */
#pragma once

#include "elf/image.h"
#include "gpu/processor.h"

#define GPU_DESCRIPTOR_SUFFIX ".kd"

enum {
	/* In version 2 the symbol of a kernel has this type, and a header before its code. */
	STT_AMDGPU_HSA_KERNEL = 10,
	GPU_HEADER_SIZE_V2 = 256,
};

struct gpu_descriptor {
	uint64_t entry; /* the address of the code; of no use in a relocatable object */
	uint32_t lds;
	uint32_t scratch;
	uint32_t wave_size;
	uint32_t vgprs; /* rounded up to whole blocks */
	uint32_t sgprs; /* likewise; 0 from gfx10 on, where every wave has all of them */
	bool spans_two_units;
};

/* The kernel's name if the symbol is its descriptor, else empty. */
struct span gpu_descriptor_kernel_name(const char *symbol, unsigned type);

/* Reads the descriptor of a symbol of `type`. Fails if it is not in the file or there is no design. */
bool gpu_descriptor_read(struct gpu_descriptor *descriptor, const struct image *image, uint64_t address,
			 unsigned type, const struct gpu_design *design);

/* Targets such as gfx90a:xnack-, and which code runs on which GPU. */
#pragma once

#include "base/vector.h"
#include "elf/image.h"
#include "gpu/processor.h"

enum gpu_feature {
	GPU_FEATURE_ANY, /* not stated */
	GPU_FEATURE_OFF,
	GPU_FEATURE_ON,
};

enum {
	GPU_PROCESSOR_SIZE = 32
};

/* The systems that an object's e_ident can name. */
enum {
	GPU_OSABI_HSA = 64,
	GPU_OSABI_PAL = 65,
	GPU_OSABI_MESA = 66,
};

struct gpu_target {
	/* As LLVM spells it today. Only letters, digits and "-_:+", so it is safe to print. */
	char name[GPU_PROCESSOR_SIZE + sizeof ":sramecc+:xnack+"];
	char processor_name[GPU_PROCESSOR_SIZE];
	const struct gpu_processor *processor; /* NULL if it is not a known AMD GPU */
	enum gpu_feature sramecc;
	enum gpu_feature xnack;
};

struct gpu_targets {
	VECTOR(struct gpu_target) list;
};

/* Reads "gfx90a:xnack-", or the older "gfx906+xnack", in either letter case. */
bool gpu_target_parse(struct gpu_target *target, const char *text);
/* Reads the end of "amdgcn-amd-amdhsa--gfx90a". With no processor there, the machine stands for it. */
bool gpu_target_parse_triple(struct gpu_target *target, const char *text);
/* The target that an AMDGPU code object states in its header or notes. */
void gpu_target_of_image(struct gpu_target *target, const struct image *image);
struct gpu_target gpu_target_with(const struct gpu_target *target, enum gpu_feature sramecc,
				  enum gpu_feature xnack);

/* SPIR-V, which the runtime compiles for whatever AMD GPU it finds. */
bool gpu_target_is_portable(const struct gpu_target *target);
/* Whether `code` runs on `device`. A feature that either leaves out is no obstacle. */
bool gpu_target_fits(const struct gpu_target *code, const struct gpu_target *device);
/* Whether it fits one of `devices`. An empty list selects everything. */
bool gpu_targets_select(const struct gpu_targets *devices, const struct gpu_target *code);
/* Adds the target unless it is there, and gives its index. */
size_t gpu_targets_add(struct gpu_targets *targets, const struct gpu_target *target);

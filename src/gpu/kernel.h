/* The kernels of AMDGPU code objects, and the resources that each needs. */
#pragma once

#include "base/map.h"
#include "gpu/fingerprint.h"

/* What keeps more waves of a kernel from running. */
enum gpu_limit {
	GPU_LIMIT_UNKNOWN, /* the processor is not known, and the occupancy is 0 */
	GPU_LIMIT_NONE,    /* every wave slot is used */
	GPU_LIMIT_VGPRS,
	GPU_LIMIT_SGPRS,
	GPU_LIMIT_LDS,
	GPU_LIMIT_WORKGROUP,
	GPU_LIMIT_ALLOCATION, /* the descriptor allocates more registers than the metadata states */
};

struct gpu_kernel {
	uint32_t name;   /* index in the table's `names` */
	uint32_t target; /* index in the table's `targets` */
	uint32_t bundle;
	bool is_function; /* a device function, of which only the size and the fingerprint are known */

	uint64_t code_size; /* 0 if its code was not found, or not read */
	struct gpu_fingerprint fingerprint;

	uint32_t vgprs; /* with the AGPRs */
	uint32_t agprs;
	uint32_t sgprs;
	uint32_t lds;     /* bytes per workgroup */
	uint32_t scratch; /* bytes per lane */
	uint32_t vgpr_spills;
	uint32_t sgpr_spills;
	uint32_t wave_size;
	uint32_t max_workgroup_size;
	uint32_t required_workgroup_size; /* 0 if any up to the maximum will do */
	bool dynamic_stack;
	bool has_metadata;

	/* From the kernel descriptor, which is what the hardware obeys; 0 where it does not say. */
	uint32_t allocated_vgprs;
	uint32_t allocated_sgprs;
	bool spans_two_units; /* a workgroup may use both halves of a workgroup processor */

	uint32_t occupancy; /* waves per SIMD */
	enum gpu_limit limit;
};

/* How much is read. Each includes the ones before. */
enum gpu_depth {
	GPU_READ_RESOURCES,
	GPU_READ_SIZES, /* and the device functions */
	GPU_READ_FINGERPRINTS,
};

/* A zeroed table is empty and ready. It owns all that it refers to, and so outlives the files. */
struct gpu_kernel_table {
	VECTOR(struct gpu_kernel) kernels; /* in the order of the files */
	VECTOR(const char *) names;        /* as stored, each once */
	struct gpu_targets targets;
	size_t unreadable;       /* entries that hold no AMDGPU machine code, such as bitcode */
	uint32_t workgroup_size; /* set it to get the occupancy for launches of this size */
	enum gpu_depth depth;

	struct map name_indices;
	struct arena arena;
};

/* Adds the kernels of the entries that `devices` select. */
bool gpu_kernels_read(struct gpu_kernel_table *table, const struct gpu_file *file,
		      const struct gpu_targets *devices, struct error *error);
/* The same for one entry. */
bool gpu_kernels_read_object(struct gpu_kernel_table *table, const struct gpu_code *code,
			     struct error *error);
void gpu_kernels_deinit(struct gpu_kernel_table *table);

struct gpu_code_totals {
	uint64_t kernel_bytes;
	uint64_t function_bytes;
	size_t functions;
};

struct gpu_code_totals gpu_kernels_totals(const struct gpu_kernel_table *table);

static inline bool gpu_kernel_spills(const struct gpu_kernel *kernel)
{
	return kernel->vgpr_spills || kernel->sgpr_spills;
}

static inline const struct gpu_target *gpu_kernel_target(const struct gpu_kernel_table *table,
							 const struct gpu_kernel *kernel)
{
	return &table->targets.list.items[kernel->target];
}

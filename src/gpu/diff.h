/* What changed between the kernels of two releases. */
#pragma once

#include "gpu/kernel.h"

/* In the order of the report. */
enum gpu_change_kind {
	GPU_REMOVED,
	GPU_WORSE,   /* lower occupancy, more spills or more scratch */
	GPU_BETTER,  /* the reverse, and worse in nothing */
	GPU_CHANGED, /* only in registers, LDS or instructions */
	GPU_ADDED,
	GPU_CHANGE_KINDS,
};

struct gpu_change {
	enum gpu_change_kind kind;
	const struct gpu_kernel *old; /* NULL if added */
	const struct gpu_kernel *new; /* NULL if removed */
	bool whole_target;            /* it came or went with its target */
};

struct gpu_diff {
	const struct gpu_kernel_table *table;
	VECTOR(struct gpu_change) changes; /* by kind, then name */
	size_t unchanged;
	/* Indices of the table's targets that nothing on the other side is compatible with. */
	VECTOR(uint32_t) removed_targets;
	VECTOR(uint32_t) added_targets;
};

/*
 * The first `old_count` kernels of `table` are the old ones. Kernels are paired by name, and by
 * target: the same one, else a compatible one. Copies of a kernel in several bundles count as one,
 * with the worst of each figure. The table's kernels are merged and reordered for this, and the
 * table must outlive the result.
 */
void gpu_diff_compute(struct gpu_diff *diff, struct gpu_kernel_table *table, size_t old_count);
void gpu_diff_deinit(struct gpu_diff *diff);

/* The newest form of the kernel that changed. */
static inline const struct gpu_kernel *gpu_change_kernel(const struct gpu_change *change)
{
	return change->new ? change->new : change->old;
}

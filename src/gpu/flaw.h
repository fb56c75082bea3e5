/* Code objects that are there, but that the runtime could not load. */
#pragma once

#include "gpu/file.h"

enum gpu_flaw_kind {
	GPU_FLAW_EMPTY,
	GPU_FLAW_DAMAGED,
	GPU_FLAW_STRIPPED,
};

struct gpu_flaw {
	enum gpu_flaw_kind kind;
	const char *cause;        /* unescaped; NULL for an empty one */
	struct gpu_target target; /* with no name if that is not known */
	size_t bundle;
	const char *file; /* its name in a folder of per-target files; else NULL */
};

/* A zeroed list is empty and ready. */
struct gpu_flaws {
	VECTOR(struct gpu_flaw) list;
	struct arena texts;
};

/* Adds the flaws of the entries that `devices` select. Fails if a bundle cannot be decompressed. */
bool gpu_flaws_find(struct gpu_flaws *flaws, const struct gpu_file *file, const struct gpu_targets *devices,
		    struct error *error);
/* Copies the cause, which may be NULL. */
void gpu_flaws_add(struct gpu_flaws *flaws, struct gpu_flaw flaw);
void gpu_flaws_deinit(struct gpu_flaws *flaws);

/* One whose target is not known may concern any device. */
static inline bool gpu_flaw_concerns(const struct gpu_flaw *flaw, const struct gpu_target *device)
{
	return !flaw->target.name[0] || gpu_target_fits(&flaw->target, device);
}

bool gpu_flaws_concern(const struct gpu_flaws *flaws, const struct gpu_target *device);

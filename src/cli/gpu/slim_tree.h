/* `gpu slim` of a directory or a package. */
#pragma once

#include "cli/gpu/run.h"

/* `package` is NULL for a directory. */
enum exit_code gpu_slim_tree(struct gpu_run *run, const char *output_path, const struct mapping *package);

/* Says what a slimmed copy of one file has lost, or what must not be done to it. */
void gpu_slim_warn(const struct gpu_run *run, const char *path, const char *output_path,
		   const struct slim *slim);

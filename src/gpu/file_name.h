/* What a per-target file's name says, as in Kernels-gfx90a-xnack-.hsaco. */
#pragma once

#include "gpu/target.h"

/* Free the result: the name with a `*` for each target in it. `target` gets the last, or no name. */
char *gpu_name_pattern(const char *name, struct gpu_target *target);
/* Whether the text is a target and nothing else, as a folder's name may be. */
bool gpu_name_is_target(const char *name);
bool gpu_name_has_code_suffix(const char *name);

/* The paths of reports, in which a member of a package is PACKAGE!MEMBER. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>

typedef VECTOR(const char *) string_list;

/* What follows the next '/' or '!' in a path; NULL after the last part. */
const char *path_next_part(const char *path);
/* By spelling alone. A directory is within itself. */
bool path_is_within(const char *path, const char *directory);

/* The lists in which a package describes its own files. For use inside this folder. */
#pragma once

#include "rewrite/repack/contents.h"

/* Each rewrites the lists among `metadata` to agree with `files`, which may be the same archive. */
bool manifests_update_debian(struct contents *metadata, const struct contents *files, struct error *error);
/* A wheel's RECORD, and the files of a conda package's info folder. */
bool manifests_update_others(struct contents *metadata, const struct contents *files, struct error *error);

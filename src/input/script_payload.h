/* The binary data that an installer carries after its text. */
#pragma once

#include "base/util.h"

/* A constant phrase for a payload that cannot be looked into; NULL if the script has no such payload. */
const char *script_opaque_payload(struct span script);

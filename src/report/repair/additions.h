/* What a repair has added, for the reports of `repair` and `verify`. */
#pragma once

#include "report/json.h"
#include "rewrite/verify/verify.h"

/* A phrase, with no end of line. */
void repair_write_additions(FILE *stream, const struct additions *additions);
json_t *repair_additions_json(const struct additions *additions);
json_t *repair_fixes_json(fix_set fixes);

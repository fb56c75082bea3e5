/* What GCS and SHSTK share: each return must go to the newest call that is still open. */
#pragma once

#include "checks/context.h"

struct outcome shadow_stack_check_function(struct function_audit *audit, const struct rule *unmatched);

/* A file without the mark has findings only if the check is required. */
bool shadow_stack_is_moot(struct function_audit *audit, enum protection protection);

/* `protection` is "GCS" or "SHSTK". */
const char *shadow_stack_describe_absence(struct audit *audit, const char *protection, size_t site_count);

/* What BTI and IBT share: every place that an indirect branch can go to must start with a pad. */
#pragma once

#include "checks/context.h"

struct pad_rules {
	const struct rule *missing;
	const struct rule *wrong; /* NULL where there is only one kind of pad */
	uint32_t property;        /* the GNU property whose lowest bit marks a file as having pads */
};

/* Whether the function has none of the places that landing_pads_check_function() looks at. */
bool landing_pads_are_not_needed(struct function_audit *audit);
/* Jump-table arms, labels, exception pads and the instruction after setjmp(). */
void landing_pads_check_function(struct function_audit *audit, const struct pad_rules *rules);
/* Exported functions, start-up functions, and every function whose address is taken. */
void landing_pads_check_file(struct audit *audit, const struct pad_rules *rules);

bool landing_pads_are_claimed(const struct audit *audit, const struct pad_rules *rules);
/* `protection` is "BTI" or "IBT". */
const char *landing_pads_describe_absence(struct audit *audit, const char *protection, size_t site_count);

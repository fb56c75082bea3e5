/* What BTI and IBT share: every place that an indirect branch can go to must start with a pad. */
#pragma once

#include "checks/context.h"

struct pad_rules {
	enum protection protection;
	const struct rule *missing;
	const struct rule *wrong; /* NULL where there is only one kind of pad */
};

enum {
	LANDS_ANY = LANDS_CALL | LANDS_JUMP | LANDS_LINKER_JUMP
};

/* The kinds of memo. The key of each is an instruction's address. */
enum {
	MEMO_JUMP_TO_POINTER, /* a tail call that needs a pad for jumps, where a function has one for calls */
	MEMO_JUMP_ELSEWHERE,  /* the same, but its target may be no function's address */
};

enum {
	SEEN_COMPUTED_CALLEE = 1 << 0
};

static inline const struct rule *pad_rule_for(const struct pad_rules *rules, unsigned pad)
{
	return pad && rules->wrong ? rules->wrong : rules->missing;
}

/* edges.c: jump-table arms, labels, exception pads and the instruction after setjmp(). */
struct outcome landing_pads_check_function(struct function_audit *audit, const struct pad_rules *rules);
/* Whether the function has none of those. */
bool landing_pads_are_not_needed(struct function_audit *audit);

/* targets.c: exported functions, start-up functions, and all code whose address is taken. */
struct outcome landing_pads_check_file(struct audit *audit, const struct pad_rules *rules);

/* unreached.c: functions without a pad that no known way leads to. `explained` ones are left out. */
void landing_pads_check_unreached(struct audit *audit, const struct address_set *explained);

/* `protection` is "BTI" or "IBT". */
const char *landing_pads_describe_absence(struct audit *audit, const char *protection, size_t site_count);

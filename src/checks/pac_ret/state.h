/* What the pac-ret check knows at one instruction, and how instructions change that. */
#pragma once

#include "checks/context.h"
#include "discover/position.h"

/* What a copy of the return address may be, over all paths. No bit: it is something else, or unknown. */
enum {
	MAY_BE_UNSIGNED = 1 << 0,
	MAY_HAVE_KEY_A = 1 << 1,
	MAY_HAVE_KEY_B = 1 << 2,
};

struct return_state {
	uint32_t safe;    /* registers whose value, if forged, would fault when used */
	uint32_t holders; /* those of them that come from a return address, rather than from adr or adrp */
	struct stack_position stack;
	int32_t signed_at;        /* the stack pointer that the return address was signed with */
	int32_t saved_slot;       /* where on the stack it was saved */
	bool has_authenticated;   /* on some path, so that a safe value may be one that failed */
	uint8_t in_link_register; /* MAY_* */
	uint8_t on_stack;
	uint8_t on_shadow_stack;
};

/* Hardly any function returns to the result of adr or adrp, so those are followed only on a second try. */
struct return_context {
	const struct function_audit *audit;
	bool follows_addresses;
	bool needs_addresses; /* set by solving */
};

extern const struct domain return_domain;

static inline unsigned signing_bit(enum insn_key key)
{
	return key == KEY_IA ? MAY_HAVE_KEY_A : MAY_HAVE_KEY_B;
}

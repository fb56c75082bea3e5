/* What the files of the `abi` check share. */
#pragma once

#include "checks/context.h"

extern const struct rule rule_abi_clobbered_register;
extern const struct rule rule_abi_below_stack;
extern const struct rule rule_abi_misaligned_call;

/* The kinds of memo. They are faults only in a function that others may call, which is known at the end. */
enum {
	MEMO_CHANGED,       /* the key is a regset, and the address is an exit */
	MEMO_MAYBE_CHANGED, /* likewise */
	MEMO_MISALIGNED,    /* the key is the excess in bytes, and the address is a call */
};

/* Whether code that knows nothing of the function but the calling convention may call it. */
bool abi_is_public(const struct audit *audit, uint64_t function);

/* registers.c. Its observed bits are the registers that some function treats as a variable. */
void abi_check_registers(struct function_audit *audit, const struct frame_analysis *frames);
void abi_settle_registers(struct audit *audit);

/* stack.c */
void abi_check_stack(struct function_audit *audit, const struct frame_analysis *frames);
void abi_settle_calls(struct audit *audit);

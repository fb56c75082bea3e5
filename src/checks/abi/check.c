/* Functions keep the calling convention. */
#include "checks/abi/abi.h"

static bool passes_at_a_glance(struct function_audit *audit)
{
	return !audit->function->is_go && audit_keeps_entry_frame(audit);
}

static struct outcome check_function(struct function_audit *audit)
{
	if (audit->function->is_go)
		return NOT_APPLICABLE("Go has a calling convention of its own");

	const struct frame_analysis *frames = audit_frames(audit);

	if (!frames)
		return TOO_COMPLEX;
	abi_check_registers(audit, frames);
	abi_check_stack(audit, frames);
	return JUDGED;
}

static struct outcome check_file(struct audit *audit)
{
	abi_settle_registers(audit);
	abi_settle_calls(audit);
	return JUDGED;
}

const struct check check_abi = {
	.name = "abi",
	.summary = "functions keep their callers' registers, stay above the stack pointer, and align it for "
		   "calls",
	.rules = (const struct rule *const[]){&rule_abi_clobbered_register, &rule_abi_below_stack,
					      &rule_abi_misaligned_call, NULL},
	.uses_references = true,
	.passes_at_a_glance = passes_at_a_glance,
	.check_function = check_function,
	.check_file = check_file,
};

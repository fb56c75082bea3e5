/* Whether any code needs to run instructions on the stack. */
#include "rewrite/survey/surveyor.h"

static bool calls_trampoline_helper(const struct function_audit *audit, const struct insn *insn)
{
	const char *name = insn_is_call(insn) || graph_exit_at(audit->graph, insn) == BLOCK_TAIL_CALLS
				   ? callee_name_of_call(audit->object, audit->graph, insn)
				   : NULL;

	return name && (strcmp(name, "__clear_cache") == 0 || strcmp(name, "__trampoline_setup") == 0 ||
			strcmp(name, "__enable_execute_stack") == 0);
}

static bool branches_to_stack(struct function_audit *audit, const struct insn *insn)
{
	if (insn->flow != FLOW_INDIRECT_CALL && insn->flow != FLOW_INDIRECT_JUMP)
		return false;

	const struct frame_analysis *frames = audit_frames(audit);

	return !frames || frame_value_is_stack(frame_register(frame_before(frames, insn), insn->target_reg));
}

void survey_stack_of(struct survey *survey, struct function_audit *audit)
{
	const struct function *function = audit->function;

	for (const struct insn *insn = function->insns; insn < function->insns + function->insn_count;
	     insn++) {
		const uint8_t *bytes = code_at(&audit->object->code, insn->address).data;

		if (insn->flow == FLOW_UNKNOWN)
			survey_leave(survey, FIX_NX, function->address, insn->address, "unknown instruction");
		else if (audit->machine->builds_trampoline(insn, bytes) ||
			 calls_trampoline_helper(audit, insn))
			survey_leave(survey, FIX_NX, function->address, insn->address,
				     "it may build a trampoline on the stack, as for a nested function");
		else if (branches_to_stack(audit, insn))
			survey_leave(survey, FIX_NX, function->address, insn->address,
				     "it may branch to the stack");
	}
}

void survey_settle_stack(struct survey *survey, const struct audit *audit)
{
	vector_for_each (hole, &audit->exploration.holes)
		survey_leave(survey, FIX_NX, 0, hole->start, hole->reason);
}

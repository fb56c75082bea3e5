#include "analysis/outlined.h"

bool outlined_read(const struct object *object, const struct insn *call, struct outlined *outlined)
{
	uint64_t address = insn_target(call);
	bool has_prologue = false;

	if (call->flow != FLOW_CALL || !object->machine->has_outlined_frames)
		return false;
	for (outlined->count = 0; outlined->count < LONGEST_OUTLINED; outlined->count++) {
		struct insn *insn = &outlined->insns[outlined->count];

		if (!code_decode(&object->code, address, insn) ||
		    (insn->op == OP_SIGN && insn->dst == object->machine->link_register))
			return false;
		outlined->ends_in_call = insn->flow == FLOW_JUMP || insn->flow == FLOW_INDIRECT_JUMP;
		if (insn->flow != FLOW_NEXT)
			return insn->flow == FLOW_RETURN || (outlined->ends_in_call && !has_prologue);
		has_prologue |= regset_has(insn->reads & insn->writes, object->machine->stack_pointer);
		address = code_skip_assertion(&object->code, insn_end(insn));
	}
	return false;
}

#include "analysis/signing.h"

struct proof {
	const struct machine *machine;
	enum insn_key key;
	bool authenticates;
};

static bool may_change_signing(struct proof *proof, struct position before, const struct insn *insn)
{
	bool signs = insn->op == OP_SIGN;

	if (proof->key == KEY_NONE)
		proof->key = insn->key;
	proof->authenticates |= !signs;
	return before.is_signed != signs && insn->key == proof->key && before.stack.sp == 0 &&
	       insn->src2 == proof->machine->stack_pointer;
}

/* For an instruction that uses the link register, or that leaves the function. */
static bool is_usual(struct proof *proof, struct position before, const struct insn *insn,
		     enum block_exit exit)
{
	unsigned link = proof->machine->link_register;

	if (insn->flow == FLOW_RETURN)
		return insn->target_reg == link &&
		       (insn_authenticates(insn) ? may_change_signing(proof, before, insn)
						 : !before.is_signed);
	if (exit == BLOCK_TAIL_CALLS)
		return !before.is_signed && !regset_has(insn->reads | insn->writes, link);
	if ((insn->op == OP_SIGN || insn->op == OP_AUTHENTICATE) && insn->dst == link)
		return may_change_signing(proof, before, insn);
	return before.is_signed && insn->op != OP_STRIP;
}

enum signing_form signing_form_of(const struct function *function)
{
	struct proof proof = {.machine = function->program->machine};
	const enum block_exit *exits = function->store->exits.items;
	regset link = regset_of(proof.machine->link_register);

	vector_for_each (waypoint, &function->waypoints) {
		bool is_last = waypoint == vector_last(&function->waypoints);
		uint32_t end = is_last ? function->insn_count : (uint32_t)waypoint[1].first_insn;
		uint32_t first = (uint32_t)waypoint->first_insn;

		/* While the address is signed, only an exit or a write of it matters. A waypoint follows
		 * each. */
		for (uint32_t i = waypoint->position.is_signed && first < end ? end - 1 : first; i < end;
		     i++) {
			const struct insn *insn = &function->insns[i];

			if ((((insn->reads | insn->writes) & link) || exit_leaves(exits[i])) &&
			    !is_usual(&proof, waypoint->position, insn, exits[i]))
				return SIGNING_UNUSUAL;
		}
	}
	if (proof.key == KEY_NONE)
		return SIGNING_NOT_NEEDED;
	return proof.authenticates && !function->paths_disagree ? SIGNING_USUAL : SIGNING_UNUSUAL;
}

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
	const struct waypoint *waypoint = function->waypoints.items;
	const struct waypoint *last_waypoint = vector_last(&function->waypoints);
	const enum block_exit *exits = function->store->exits.items;
	regset link = regset_of(proof.machine->link_register);

	for (uint32_t i = 0; i < function->insn_count; i++) {
		const struct insn *insn = &function->insns[i];

		if (!((insn->reads | insn->writes) & link) && !exit_leaves(exits[i]))
			continue;
		while (waypoint != last_waypoint && waypoint[1].first_insn <= i)
			waypoint++;
		if (!is_usual(&proof, waypoint->position, insn, exits[i]))
			return SIGNING_UNUSUAL;
	}
	if (proof.key == KEY_NONE)
		return SIGNING_NOT_NEEDED;
	return proof.authenticates && !function->paths_disagree ? SIGNING_USUAL : SIGNING_UNUSUAL;
}

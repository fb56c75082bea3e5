#include "checks/culprit.h"

enum {
	LONGEST_WITNESS = 6,
	MOST_SPARING_CALLS = 64,
};

static bool spares(const struct function_audit *audit, const struct insn *insn, unsigned reg)
{
	return !regset_has(insn->writes, reg) &&
	       !regset_has(function_call_writes(audit->function, insn), reg);
}

static uint32_t rank_of(const struct graph *graph, const struct insn *insn)
{
	return graph->rank[graph->block_of[insn - graph->insns]];
}

const struct insn *culprit_find(struct culprit_finder *finder, const struct insn *use, unsigned reg)
{
	const struct function_audit *audit = finder->audit;
	struct search_results definitions;
	const struct insn *copy = NULL;

	if (!finder->search.graph)
		search_init(&finder->search, audit->graph, audit->scratch);
	search_definitions(&finder->search, use, reg, ~(regset)0, &definitions);
	for (uint32_t i = 0; i < definitions.count; i++) {
		const struct insn *insn = definitions.insns[i];

		if (finder->is_sound(finder->context, insn, reg))
			continue;
		if (!passes_pointer_on(insn) && !spares(audit, insn, reg))
			return insn;
		/* The one nearest to the entry leads out of a loop. */
		if (!copy || rank_of(audit->graph, insn) < rank_of(audit->graph, copy))
			copy = insn;
	}
	return definitions.at_boundary && reg != audit->machine->link_register ? NULL : copy;
}

const struct insn *culprit_find_past_calls(struct culprit_finder *finder, const struct insn *use,
					   unsigned reg)
{
	const struct insn *culprit = culprit_find(finder, use, reg);

	for (unsigned calls = 0; culprit && spares(finder->audit, culprit, reg) && calls < MOST_SPARING_CALLS;
	     calls++)
		culprit = culprit_find(finder, culprit, reg);
	return culprit;
}

static const char *describe_culprit(const struct machine *machine, const struct insn *insn, unsigned reg)
{
	if (insn_is_call(insn))
		return reg == machine->link_register ? "is overwritten by this call"
						     : "may be changed or spilled by this call";
	if (insn->op == OP_SIGN)
		return "is signed here, and not authenticated afterwards";
	if (insn->op == OP_AUTHENTICATE)
		return "is authenticated here, and not checked afterwards";
	if (insn->op == OP_STRIP)
		return "loses its signature here, unchecked";
	if ((insn->op == OP_ADD || insn->op == OP_SUB) && insn->src2 != REG_NONE)
		return "is computed here from a value that may have been changed";
	if (insn->op != OP_LOAD || insn->memory.writeback == reg)
		return "is overwritten here";
	if (insn->memory.base == machine->shadow_stack_register)
		return "is reloaded from the shadow call stack here";
	return insn->memory.base == machine->stack_pointer || insn->memory.base == machine->frame_pointer
		       ? "is reloaded from the stack here"
		       : "is loaded from memory here";
}

void culprit_blame(struct function_audit *audit, const struct insn *insn, unsigned reg)
{
	const struct machine *machine = audit->machine;

	if (passes_pointer_on(insn) && insn->src != REG_NONE)
		audit_add_witness(audit->log, insn->address, "%s is copied from %s here",
				  machine->register_name(reg), machine->register_name(insn->src));
	else
		audit_add_witness(audit->log, insn->address, "%s %s", machine->register_name(reg),
				  describe_culprit(machine, insn, reg));
}

void culprit_trace(struct culprit_finder *finder, const struct insn *use, unsigned reg)
{
	struct function_audit *audit = finder->audit;

	for (unsigned length = 0; length < LONGEST_WITNESS && reg < REG_GENERAL_COUNT; length++) {
		use = culprit_find(finder, use, reg);
		if (!use) {
			audit_add_witness(audit->log, audit->function->address, "%s comes from the caller",
					  audit->machine->register_name(reg));
			return;
		}
		if (spares(audit, use, reg))
			continue;
		culprit_blame(audit, use, reg);
		if (!passes_pointer_on(use))
			return;
		reg = use->src;
	}
}

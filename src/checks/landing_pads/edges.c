/* The pads that a function's own control flow needs. */
#include "checks/landing_pads/pads.h"

static void check_branch_edge(struct function_audit *audit, const struct pad_rules *rules,
			      const struct insn *branch, const struct insn *target)
{
	unsigned needed = audit->machine->landing_kind(branch);

	if (needed == 0 || (target->pad & needed))
		return;
	if (target->pad) {
		audit_report(audit, pad_rule_for(rules, target->pad), branch->address);
		audit_add_witness(audit->log, target->address,
				  "it can go to this pad, which is of another kind");
	} else {
		audit_report(audit, rules->missing, target->address);
		audit_describe(audit->log, "target of an indirect jump has no landing pad");
		audit_add_witness(audit->log, branch->address, "the jump is here");
	}
}

static bool has_direct_predecessor(const struct graph *graph, const struct block *block)
{
	for (uint32_t i = 0; i < block->predecessor_count; i++)
		if (block_predecessor(graph, block, i)->kind <= EDGE_TAKEN)
			return true;
	return false;
}

/* A guess is certain enough only when nothing else can lead to that code. */
static bool is_doubtful_guess(const struct function_audit *audit, const struct edge *edge)
{
	return edge->evidence == EVIDENCE_GUESS &&
	       (audit->function->incomplete ||
		has_direct_predecessor(audit->graph, &audit->graph->blocks[edge->to]));
}

/* Rows that do not all run on into the next are handlers, and a long one takes the room of an unused row. */
static bool may_be_spare_row(const struct function_audit *audit, const struct edge *edge)
{
	const struct graph *graph = audit->graph;
	const struct block *source = &graph->blocks[edge->from];
	uint32_t separate_rows = 0;
	bool has_rows = false;

	vector_for_each (jump, &audit->function->table_jumps)
		has_rows |= jump->size == 0 && &graph->insns[jump->insn] == block_last(graph, source);
	for (uint32_t i = 0; has_rows && i < source->successor_count && separate_rows < 2; i++)
		separate_rows +=
			!has_direct_predecessor(graph, &graph->blocks[block_successor(graph, source, i)->to]);
	return separate_rows > 1 && has_direct_predecessor(graph, &graph->blocks[edge->to]);
}

static void check_edge(struct function_audit *audit, const struct pad_rules *rules, const struct edge *edge)
{
	const struct graph *graph = audit->graph;
	const struct insn *from = edge_source(graph, edge);
	const struct insn *to = edge_target(graph, edge);
	unsigned needed = edge->kind == EDGE_INDIRECT ? audit->machine->landing_kind(from) : LANDS_JUMP;

	if (!needed || (to->pad & needed))
		return;
	if (edge->kind == EDGE_EXCEPTION) {
		audit_report(audit, pad_rule_for(rules, to->pad), to->address);
		audit_describe(audit->log, "exception handler has no landing pad for the unwinder's jump");
		audit_add_witness(audit->log, from->address, "an exception thrown here lands there");
	} else if (edge->kind == EDGE_RESUME) {
		audit_skip(audit, to, "another function may jump here, and there is no landing pad");
	} else if (is_doubtful_guess(audit, edge) || may_be_spare_row(audit, edge)) {
		audit_skip(audit, to, "an indirect jump may go here, and there is no landing pad");
	} else {
		check_branch_edge(audit, rules, from, to);
	}
}

static void check_comeback(struct function_audit *audit, const struct pad_rules *rules,
			   const struct comeback *comeback)
{
	struct insn next;

	if (!code_decode(&audit->object->code, comeback->address, &next) || (next.pad & LANDS_JUMP))
		return;
	if (comeback->kind == COMES_BACK_PERHAPS) {
		audit_skip(audit, &next, "callee looks like setjmp, and there is no landing pad after it");
		return;
	}
	audit_report(audit, pad_rule_for(rules, next.pad), next.address)->message =
		comeback->kind == COMES_BACK_BY_JUMP
			? "no landing pad after a call that returns by an indirect jump"
			: "no landing pad after setjmp, where longjmp comes back";
}

static bool needs_pad_for_jumps_alone(const struct function_audit *audit, const struct insn *jump)
{
	return audit->machine->linker_registers && audit->machine->landing_kind(jump) == LANDS_JUMP;
}

/* Whether its target is an argument, or is loaded whole just before. */
static bool jumps_to_pointer(const struct function_audit *audit, const struct insn *jump)
{
	const struct graph *graph = audit->graph;
	const struct block *block = graph_block_of(graph, jump);
	unsigned reg = jump->target_reg;

	for (const struct insn *insn = jump; insn-- != block_first(graph, block);) {
		if (regset_has(insn->writes, reg) && insn->op != OP_COPY)
			return insn->op == OP_LOAD && insn->memory.index == REG_NONE &&
			       reg != audit->machine->link_register;
		reg = regset_has(insn->writes, reg) ? insn->src : reg;
	}
	for (uint32_t i = 0; i < graph->block_count; i++)
		if (&graph->blocks[i] != block && regset_has(graph->blocks[i].writes, reg))
			return false;
	return regset_has(audit->machine->arguments, reg) && !audit->function->is_guessed;
}

/* The loader of a kernel module may put its start-up code out of reach, and bridge that with a veneer. */
static void check_veneers(struct function_audit *audit, const struct pad_rules *rules)
{
	const struct graph *graph = audit->graph;
	const struct object *object = audit->object;

	for (const struct insn *insn = graph->insns; insn < graph->insns + graph->insn_count; insn++) {
		uint64_t target = insn_target(insn);

		if ((insn->flow != FLOW_CALL && insn->flow != FLOW_JUMP) ||
		    !code_at(&object->code, target).size ||
		    !object_loads_apart(object, insn->address, target) ||
		    (code_pad_at(&object->code, target) & LANDS_LINKER_JUMP))
			continue;
		audit_report(audit, rules->missing, target)->function_address = target;
		audit_describe(audit->log,
			       "target of a module's call between sections has no landing pad for a veneer");
		audit_add_witness(audit->log, insn->address, "the call is here");
	}
}

static bool may_get_veneers(const struct function_audit *audit)
{
	return audit->object->is_kernel_module && audit->machine->linker_registers;
}

bool landing_pads_are_not_needed(struct function_audit *audit)
{
	const struct function *function = audit->function;

	return !function->has_indirect_edges && !function->comebacks.count && !function->has_open_tail_call &&
	       !function->computes_callees && !may_get_veneers(audit);
}

struct outcome landing_pads_check_function(struct function_audit *audit, const struct pad_rules *rules)
{
	const struct graph *graph = audit->graph;

	for (uint32_t i = 0; i < graph->edge_count; i++)
		if (graph->successors[i].kind > EDGE_TAKEN)
			check_edge(audit, rules, &graph->successors[i]);
	vector_for_each (comeback, &audit->function->comebacks)
		check_comeback(audit, rules, comeback);
	for (const struct block *block = graph->blocks;
	     audit->function->has_open_tail_call && block < graph->blocks + graph->block_count; block++) {
		const struct insn *last = block_last(graph, block);

		if (block->exit == BLOCK_TAIL_CALLS && !block->successor_count &&
		    needs_pad_for_jumps_alone(audit, last))
			audit_remember(audit,
				       jumps_to_pointer(audit, last) ? MEMO_JUMP_TO_POINTER
								     : MEMO_JUMP_ELSEWHERE,
				       last->address, last->address);
	}
	audit_observe(audit, audit->function->computes_callees ? SEEN_COMPUTED_CALLEE : 0);
	if (may_get_veneers(audit))
		check_veneers(audit, rules);
	return JUDGED;
}

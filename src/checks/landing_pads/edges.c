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

/* What the check of an edge asks about the blocks at its ends. */
struct block_facts {
	bool is_reached_directly;
	bool has_spare_rows; /* it jumps into rows of code, of which some may be unused */
};

/* Rows that do not all run on into the next are handlers, and a long one takes the room of an unused row. */
static bool has_separate_rows(const struct graph *graph, const struct block_facts *facts,
			      const struct block *source)
{
	uint32_t separate_rows = 0;

	for (uint32_t i = 0; i < source->successor_count && separate_rows < 2; i++)
		separate_rows += !facts[block_successor(graph, source, i)->to].is_reached_directly;
	return separate_rows > 1;
}

static const struct block_facts *find_block_facts(const struct function_audit *audit)
{
	const struct graph *graph = audit->graph;
	struct block_facts *facts = arena_new(audit->scratch, struct block_facts, graph->block_count);

	for (const struct edge *edge = graph->successors; edge < graph->successors + graph->edge_count;
	     edge++)
		facts[edge->to].is_reached_directly |= edge->kind <= EDGE_TAKEN;
	vector_for_each (jump, &audit->function->table_jumps) {
		uint32_t block = graph->block_of[jump->insn];

		if (jump->size == 0)
			facts[block].has_spare_rows = has_separate_rows(graph, facts, &graph->blocks[block]);
	}
	return facts;
}

/* A guess, or a spare row, is certain enough only when nothing else can lead to that code. */
static bool is_doubtful(const struct function_audit *audit, const struct block_facts *facts,
			const struct edge *edge)
{
	bool is_guess = edge->evidence == EVIDENCE_GUESS;

	if (is_guess && audit->function->incomplete)
		return true;
	return (is_guess || facts[edge->from].has_spare_rows) && facts[edge->to].is_reached_directly;
}

static void check_edge(struct function_audit *audit, const struct pad_rules *rules,
		       const struct block_facts *facts, const struct edge *edge)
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
	} else if (is_doubtful(audit, facts, edge)) {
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
	const struct block_facts *facts = find_block_facts(audit);

	for (uint32_t i = 0; i < graph->edge_count; i++)
		if (graph->successors[i].kind > EDGE_TAKEN)
			check_edge(audit, rules, facts, &graph->successors[i]);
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

#include "checks/shadow_stack/returns.h"

#include "flow/search.h"

struct checker {
	struct function_audit *audit;
	const struct frame_analysis *frames;
	const struct rule *unmatched;
	struct search search;
};

/* The instruction that surely puts something else than the return address in `reg` before `use`, or NULL. */
static const struct insn *find_replacement(struct checker *checker, const struct insn *use, unsigned reg)
{
	const struct function_audit *audit = checker->audit;
	bool is_traced =
		!regset_has(frame_before(checker->frames, use)->untraced, audit->machine->link_register);
	struct search_results definitions;

	if (!checker->search.graph)
		search_init(&checker->search, audit->graph, audit->scratch);
	search_definitions(&checker->search, use, reg, 0, &definitions);
	for (uint32_t i = 0; i < definitions.count; i++) {
		const struct insn *insn = definitions.insns[i];
		bool loads_elsewhere =
			insn->op == OP_LOAD && is_traced &&
			insn->memory.base != audit->machine->stack_pointer &&
			insn->memory.base != audit->machine->frame_pointer &&
			!frame_value_is_stack(frame_address(frame_before(checker->frames, insn), insn));

		if (insn->op == OP_ADDRESS || insn_is_call(insn) || loads_elsewhere)
			return insn;
	}
	return NULL;
}

/* For a return, or a tail call, that uses the address in a register. */
static void check_register(struct checker *checker, const struct insn *exit, unsigned reg)
{
	struct function_audit *audit = checker->audit;

	if (frame_register(frame_before(checker->frames, exit), reg).base == FRAME_RETURN_ADDRESS)
		return;

	const struct insn *replacement = find_replacement(checker, exit, reg);

	/* After a call, a tail call may be to a function that never returns. */
	if (!replacement || audit->function->is_guessed ||
	    (exit->flow != FLOW_RETURN && replacement->op != OP_ADDRESS)) {
		audit_skip(audit, exit, "return address was lost sight of");
		return;
	}
	audit_report(audit, checker->unmatched, exit->address);
	audit_add_witness(audit->log, replacement->address, "%s gets another address here",
			  audit->machine->register_name(reg));
}

/* Such a function may keep the address somewhere, and put it back. */
static bool reads_return_address(const struct checker *checker)
{
	const struct graph *graph = checker->audit->graph;

	for (const struct insn *insn = graph->insns; insn < graph->insns + graph->insn_count; insn++) {
		const struct frame *frame = frame_before(checker->frames, insn);

		if (insn->op == OP_LOAD &&
		    frame_load(frame, frame_address(frame, insn)).base == FRAME_RETURN_ADDRESS)
			return true;
	}
	return false;
}

/* For a return that takes its address from the stack. */
static void check_top_of_stack(struct checker *checker, const struct insn *exit)
{
	struct function_audit *audit = checker->audit;
	const struct frame *frame = frame_before(checker->frames, exit);
	struct frame_value sp = frame->registers[audit->machine->stack_pointer];
	int32_t excess = sp.offset + audit->machine->call_push_size;

	if (frame_value_is_place(sp) && frame_load(frame, sp).base == FRAME_RETURN_ADDRESS)
		return;
	if (sp.base != FRAME_CFA || audit->function->is_guessed || audit->function->paths_disagree ||
	    (excess == 0 && reads_return_address(checker))) {
		audit_skip(audit, exit, "return address was lost sight of");
		return;
	}
	audit_report(audit, checker->unmatched, exit->address)->message =
		excess < 0   ? "return goes to an address that the function pushed itself"
		: excess > 0 ? "return skips the address that its call pushed"
			     : "return goes to an address that has replaced the one that its call pushed";
}

static void check_exit(struct checker *checker, const struct block *block)
{
	struct function_audit *audit = checker->audit;
	const struct insn *exit = block_last(audit->graph, block);
	unsigned link = audit->machine->link_register;

	if (block->exit == BLOCK_RETURNS && exit->target_reg == REG_NONE) {
		check_top_of_stack(checker, exit);
	} else if (block->exit == BLOCK_RETURNS) {
		check_register(checker, exit, exit->target_reg);
	} else if (exit->flow == FLOW_INDIRECT_JUMP &&
		   frame_register(frame_before(checker->frames, exit), exit->target_reg).base ==
			   FRAME_RETURN_ADDRESS) {
		if (audit->function->is_guessed)
			audit_skip(audit, exit, "return address was lost sight of");
		else
			audit_report(audit, checker->unmatched, exit->address)->message =
				"function returns by a jump, so its caller's return finds this call still "
				"open";
	} else if (block->exit == BLOCK_TAIL_CALLS && link != REG_NONE && !block->successor_count &&
		   !regset_has(exit->writes, link) &&
		   audit->function->address != audit->object->entry_point) {
		check_register(checker, exit, link);
	}
}

struct outcome shadow_stack_check_function(struct function_audit *audit, const struct rule *unmatched)
{
	const struct graph *graph = audit->graph;
	struct checker checker = {audit, audit_frames(audit), unmatched, {0}};

	if (audit->function->is_go)
		return SKIPPED("Go's runtime switches stacks");
	if (graph->ops & OP_BIT(OP_SHADOW_STACK))
		return NOT_APPLICABLE("it moves the shadow stack itself, as longjmp does");
	if (!checker.frames)
		return TOO_COMPLEX;
	for (const struct block *block = graph->blocks; block < graph->blocks + graph->block_count; block++) {
		const struct insn *last = block_last(graph, block);

		if (last->flow == FLOW_INDIRECT_JUMP && block->exit == BLOCK_DIES)
			audit_skip(audit, last, "jump to another stack leaves calls open");
		/* The child of vfork leaves by a jump, and so keeps its parent's entry. */
		else if (exit_leaves(block->exit) &&
			 !(last->flow == FLOW_INDIRECT_JUMP && (graph->ops & OP_BIT(OP_SYSTEM_CALL))))
			check_exit(&checker, block);
	}
	return JUDGED;
}

bool shadow_stack_is_moot(struct function_audit *audit, enum protection protection)
{
	return !audit->object->is_marked[protection] && !audit_is_required(audit->audit, audit->check);
}

const char *shadow_stack_describe_absence(struct audit *audit, const char *protection, size_t site_count)
{
	if (!audit_is_required(audit, audit->check) || site_count == 0)
		return arena_format(&audit->log.arena, "file is not marked for %s", protection);
	return arena_format(&audit->log.arena,
			    "file is not marked for %s, and %zu of its returns would fault", protection,
			    site_count);
}

#include "checks/landing_pads.h"

#include "elf/note.h"
#include "program/callees.h"
#include "program/unwind_view.h"

enum {
	LANDS_ANY = LANDS_CALL | LANDS_JUMP | LANDS_LINKER_JUMP
};

static const struct rule *rule_for(const struct pad_rules *rules, unsigned pad)
{
	return pad && rules->wrong ? rules->wrong : rules->missing;
}

static void check_branch_edge(struct function_audit *audit, const struct pad_rules *rules,
			      const struct insn *branch, const struct insn *target)
{
	unsigned needed = audit->machine->landing_kind(branch);

	if (needed == 0 || (target->pad & needed))
		return;
	if (target->pad) {
		audit_report(audit, rule_for(rules, target->pad), branch->address);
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

static void check_edge(struct function_audit *audit, const struct pad_rules *rules, const struct edge *edge)
{
	const struct graph *graph = audit->graph;
	const struct insn *from = block_last(graph, &graph->blocks[edge->from]);
	const struct insn *to = block_first(graph, &graph->blocks[edge->to]);

	if (edge->kind == EDGE_EXCEPTION && !(to->pad & LANDS_JUMP)) {
		audit_report(audit, rule_for(rules, to->pad), to->address);
		audit_describe(audit->log, "exception handler has no landing pad for the unwinder's jump");
		audit_add_witness(audit->log, from->address, "an exception thrown here lands there");
	}
	/* A guess is certain enough when nothing else leads to that code. */
	if (edge->kind == EDGE_INDIRECT ||
	    (edge->kind == EDGE_GUESSED && !has_direct_predecessor(graph, &graph->blocks[edge->to])))
		check_branch_edge(audit, rules, from, to);
}

static bool returns_twice(const struct function_audit *audit, const struct insn *call)
{
	const struct program *program = audit->program;

	if (call->flow == FLOW_CALL && !image_is_relocatable(program->image))
		return address_set_has(&program->returning_twice, insn_target(call));

	const char *name = callee_name_of_call(program, audit->graph, call);

	return name && callee_name_returns_twice(name);
}

static void check_second_returns(struct function_audit *audit, const struct pad_rules *rules,
				 const struct block *block)
{
	for (const struct insn *insn = block_first(audit->graph, block);
	     insn <= block_last(audit->graph, block); insn++) {
		if (!insn_is_call(insn) || !returns_twice(audit, insn))
			continue;

		unsigned pad = program_pad_at(audit->program, insn_end(insn));

		if (!(pad & LANDS_JUMP)) {
			audit_report(audit, rule_for(rules, pad), insn_end(insn));
			audit_describe(audit->log, "no landing pad after setjmp, where longjmp comes back");
		}
	}
}

bool landing_pads_are_not_needed(struct function_audit *audit)
{
	return !audit->function->has_indirect_edges && !audit->function->may_call_setjmp;
}

void landing_pads_check_function(struct function_audit *audit, const struct pad_rules *rules)
{
	const struct graph *graph = audit->graph;

	for (uint32_t i = 0; i < graph->edge_count; i++)
		if (graph->successors[i].kind > EDGE_TAKEN)
			check_edge(audit, rules, &graph->successors[i]);
	for (uint32_t i = 0; audit->function->may_call_setjmp && i < graph->block_count; i++)
		if (graph->blocks[i].has_call)
			check_second_returns(audit, rules, &graph->blocks[i]);
}

/* Reports the target unless its pad is one of `accepted`; returns whether it did. */
static bool check_target(struct audit *audit, const struct pad_rules *rules, uint64_t target,
			 unsigned accepted, const char *message)
{
	struct insn insn;

	if (!program_decode(&audit->program, target, &insn) || (insn.pad & accepted))
		return false;

	uint64_t function = exploration_function_at(&audit->exploration, target);
	struct finding *finding =
		audit_report_in_file(audit, rule_for(rules, insn.pad), target, function ? function : target);

	finding->message =
		insn.pad ? "function starts with a pad for jumps, which calls may not use" : message;
	return true;
}

static void check_declared_targets(struct audit *audit, const struct pad_rules *rules)
{
	const struct program *program = &audit->program;
	const struct image *image = audit->image;

	vector_for_each (symbol, &program->symbols.by_address) {
		/* Assembly often leaves the type out, but then so do markers such as _etext. */
		bool is_code =
			symbol_is_function(symbol) ||
			(symbol->type == STT_NOTYPE && address_set_has(&program->entries, symbol->address) &&
			 !program_start_at(program, symbol->address));

		if (symbol->type == STT_GNU_IFUNC)
			check_target(audit, rules, symbol->address, LANDS_CALL,
				     "ifunc resolver has no landing pad");
		else if (symbol->exported && is_code)
			check_target(audit, rules, symbol->address,
				     symbol->type == STT_FUNC ? LANDS_CALL : LANDS_ANY,
				     "exported function has no landing pad");
	}
	/* The dynamic loader jumps to the entry point; the kernel needs no pad to start a static program. */
	if (image_find_segment(image, PT_INTERP) && image->header.e_entry)
		check_target(audit, rules, image->header.e_entry, LANDS_ANY,
			     "entry point has no landing pad");
	if (image_dynamic_value(image, DT_INIT))
		check_target(audit, rules, image_dynamic_value(image, DT_INIT), LANDS_CALL,
			     "init function has no landing pad");
	if (image_dynamic_value(image, DT_FINI))
		check_target(audit, rules, image_dynamic_value(image, DT_FINI), LANDS_CALL,
			     "fini function has no landing pad");
}

/* A signal trampoline or the outermost frame of a context has its address taken to be returned to. */
static bool is_return_target(struct unwind_view *unwind, uint64_t address)
{
	return unwind_view_rule(unwind, address).state == FRAME_WITHOUT_CALLER;
}

/* The pads that suit a taken address, or 0 if nothing shows that a branch goes there. */
static unsigned pads_for_taken_address(const struct audit *audit, struct unwind_view *unwind, uint64_t target,
				       bool may_be_inner)
{
	const struct program *program = &audit->program;

	if (address_set_has(&audit->exploration.jump_targets, target) ||
	    (program_pad_at(program, target) & LANDS_CALL))
		return 0;

	const struct start *start = program_start_at(program, target);
	bool is_function = start || address_set_has(&program->entries, target);
	bool is_second_entry = may_be_inner && address_set_has(&audit->exploration.covered, target) &&
			       unwind_view_rule(unwind, target).state != FRAME_BUILT;

	if (!(is_function || is_second_entry) || is_return_target(unwind, target) ||
	    (start && (start->flags & START_FRAGMENT)))
		return 0;
	return start ? LANDS_CALL : LANDS_ANY;
}

static void check_known_branch(struct audit *audit, const struct pad_rules *rules,
			       const struct reference *reference)
{
	unsigned pad = program_pad_at(&audit->program, reference->target);
	struct insn branch;

	program_decode(&audit->program, reference->source, &branch);

	unsigned needed = audit->machine->landing_kind(&branch);

	if (needed == 0 || (pad & needed))
		return;
	if (pad) {
		audit_report_in_file(audit, rule_for(rules, pad), branch.address,
				     exploration_function_at(&audit->exploration, branch.address));
		audit_add_witness(&audit->log, reference->target,
				  "it can go to this pad, which is of another kind");
	} else if (check_target(audit, rules, reference->target, needed,
				"target of an indirect branch has no landing pad")) {
		audit_add_witness(&audit->log, branch.address, "the branch is here");
	}
}

static void check_taken_addresses(struct audit *audit, const struct pad_rules *rules,
				  struct unwind_view *unwind)
{
	static const char message[] = "function whose address is taken has no landing pad";
	const struct section *got = image_find_section(audit->image, ".got");
	uint64_t last_target = 0;

	vector_for_each (stored, &audit->program.stored) {
		if (stored->target == last_target)
			continue;
		last_target = stored->target;

		/* Code takes the address of a label through the GOT only to compare it with the pc. */
		bool may_be_in_got = got ? stored->slot - got->header.sh_addr < got->header.sh_size
					 : audit->program.code.from_segments;
		unsigned accepted = pads_for_taken_address(audit, unwind, stored->target,
							   stored->relocated && !may_be_in_got);

		if (accepted && check_target(audit, rules, stored->target, accepted, message))
			audit_add_witness(&audit->log, stored->slot, "its address is stored here");
	}
	vector_for_each (reference, &audit->exploration.references) {
		if (reference->kind == REFERENCE_BRANCH)
			check_known_branch(audit, rules, reference);
		if (reference->kind != REFERENCE_ESCAPES)
			continue;

		unsigned accepted = pads_for_taken_address(audit, unwind, reference->target, false);

		if (accepted && check_target(audit, rules, reference->target, accepted, message))
			audit_add_witness(&audit->log, reference->source, "its address is taken here");
	}
}

void landing_pads_check_file(struct audit *audit, const struct pad_rules *rules)
{
	struct unwind_view unwind = {.program = &audit->program};

	check_declared_targets(audit, rules);
	check_taken_addresses(audit, rules, &unwind);
	unwind_view_deinit(&unwind);
}

bool landing_pads_are_claimed(const struct audit *audit, const struct pad_rules *rules)
{
	return note_property_bits(audit->image, rules->property) & 1;
}

const char *landing_pads_describe_absence(struct audit *audit, const char *protection, size_t site_count)
{
	struct arena *arena = &audit->log.arena;

	if (site_count == 0)
		return arena_format(arena, "file is not marked for %s, although no landing pad is missing",
				    protection);
	return arena_format(arena, "file is not marked for %s, and lacks %zu landing pad%s", protection,
			    site_count, site_count == 1 ? "" : "s");
}

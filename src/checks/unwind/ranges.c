/* Decides which faults count, and reports each run of wrong instructions once. */
#include "checks/unwind/ranges.h"

#include "checks/unwind/describe.h"
#include "checks/unwind/directive.h"
#include "checks/unwind/rules.h"
#include "flow/search.h"

static const struct rule *const fault_rules[] = {
	[FAULT_CFA] = &rule_unwind_wrong_cfa,
	[FAULT_REGISTER] = &rule_unwind_wrong_saved_register,
	[FAULT_RA_STATE] = &rule_unwind_wrong_ra_state,
};

static struct finding *finding_of(const struct walk *walk, const struct wrong_range *range)
{
	return &walk->audit->log->findings.items[range->finding];
}

static void end_range(struct walk *walk, struct wrong_range *range)
{
	if (!range->first)
		return;

	struct finding *finding = finding_of(walk, range);
	struct witness *witnesses = arena_new(&walk->audit->log->arena, struct witness, 3);
	const struct insn *previous = search_previous(walk->audit->graph, range->first);

	if (finding->severity == SEVERITY_ERROR && !range->has_call) {
		finding->severity = unwind_severity(walk->audit, false);
		finding->message = arena_format(
			&walk->audit->log->arena,
			"%s; there is no call here, so only profilers and signal handlers are misled",
			finding->message);
	}
	finding->witnesses = witnesses;
	if (previous)
		witnesses[finding->witness_count++] =
			(struct witness){previous->address, "control comes from here"};
	if (range->last != range->first)
		witnesses[finding->witness_count++] =
			(struct witness){range->last->address, "the table is wrong up to here"};
	if (range->directive)
		witnesses[finding->witness_count++] = (struct witness){
			range->first->address,
			arena_format(&walk->audit->log->arena, "to mend it, put `%s` before this instruction",
				     range->directive)};
	range->first = NULL;
}

void walk_end_ranges(struct walk *walk)
{
	for (enum fault fault = 0; fault < FAULT_COUNT; fault++)
		end_range(walk, &walk->ranges[fault]);
}

/* An unwinder gets through a frame with any register wrong but these. */
static enum severity severity_of(const struct walk *walk, enum fault fault)
{
	bool is_harmless = fault == FAULT_REGISTER && walk->verdict.expected.base != FRAME_RETURN_ADDRESS &&
			   walk->verdict.column != walk->audit->machine->frame_pointer;

	return is_harmless ? SEVERITY_WARNING : SEVERITY_ERROR;
}

static void extend_range(struct walk *walk, enum fault fault, const struct insn *insn)
{
	struct wrong_range *range = &walk->ranges[fault];
	enum severity severity = severity_of(walk, fault);

	if (range->first && finding_of(walk, range)->severity < severity)
		end_range(walk, range);
	if (!range->first) {
		range->first = insn;
		range->has_call = false;
		range->finding = walk->audit->log->findings.count;
		audit_report(walk->audit, fault_rules[fault], insn->address)->severity = severity;
		unwind_describe(walk->audit, fault, &walk->verdict, &walk->rows->row, walk->judged);
		range->directive =
			unwind_directive(walk->audit, fault, &walk->verdict, &walk->rows->row, walk->judged);
	}
	range->last = insn;
	range->has_call |= insn_is_call(insn);
}

/* Nothing unwinds from a short leaf, such as an outlined sequence, unless a signal stops it. */
static bool may_unwind_through(const struct walk *walk, const struct insn *insn)
{
	return insn_is_call(insn) && function_call_writes(walk->audit->function, insn) == ~(regset)0;
}

/* LLVM's scheduler moves saves down past the row that announces them, though never past a call. */
static bool save_may_follow(const struct walk *walk, const struct insn *insn)
{
	const struct graph *graph = walk->audit->graph;
	const struct block *block = graph_block_of(graph, insn);

	if (walk->verdict.faults != 1 << FAULT_REGISTER)
		return false;
	for (; insn <= block_last(graph, block) && !insn_is_call(insn); insn++) {
		const struct frame *frame = frame_before(walk->frames, insn);

		if (insn->op == OP_STORE && !unwind_find_slot(frame, walk->verdict.expected) &&
		    (unwind_same_value(frame_register(frame, insn->src), walk->verdict.expected) ||
		     unwind_same_value(frame_register(frame, insn->src2), walk->verdict.expected)))
			return true;
	}
	return false;
}

/* A synchronous table must be right at calls, and so that a leaf is checked too, after the prologue. */
static bool is_between_calls(struct walk *walk, const struct insn *insn)
{
	if (!walk->style.is_synchronous || may_unwind_through(walk, insn))
		return false;
	if (insn->address == walk->style.last_row && !save_may_follow(walk, insn))
		return false;
	/* Whoever has described each step of the prologue meant to go on like that, and forgot the rest. */
	if (walk->style.describes_steps && !walk->noted_synchronous && insn->address > walk->style.last_row)
		return false;
	if (walk->verdict.faults && !walk->noted_synchronous && !walk_has_open_range(walk)) {
		walk->noted_synchronous = true;
		audit_report(walk->audit, &rule_unwind_not_asynchronous, insn->address);
	}
	return true;
}

/* The unwinder's own last step moves sp to the handler's frame, and the table follows it there. */
static bool returns_to_handler(const struct walk *walk, const struct insn *insn)
{
	return walk->style.saves_exception_data && walk->verdict.cfa_varies &&
	       graph_block_of(walk->audit->graph, insn)->exit != BLOCK_STAYS;
}

/* With PAuth_LR the table changes at the instruction and not after it, as that is how it names the PC. */
static bool changes_signing_with_pc(const struct walk *walk, const struct insn *insn)
{
	return (insn->op == OP_SIGN && walk->rows->row.signing_address == insn->address) ||
	       (insn->op == OP_AUTHENTICATE && walk->verdict.signing == FRAME_SIGNED_WITH_PC);
}

void walk_track_ranges(struct walk *walk, const struct insn *insn)
{
	unsigned faults = walk->verdict.faults;

	if (changes_signing_with_pc(walk, insn))
		faults &= ~(1U << FAULT_RA_STATE);
	if (!faults && !walk_has_open_range(walk))
		return;
	if (!walk->disputed)
		walk->disputed =
			unwind_find_disputes(walk->audit, walk->frames, unwind_place_blocks(walk->audit));
	if (walk->style.fde != walk->rows->fde)
		walk->style = unwind_style_of(walk->audit->machine, walk->finder->table, walk->rows->fde);

	const struct graph *graph = walk->audit->graph;
	bool is_disputed = walk->disputed[graph->block_of[insn - graph->insns]];

	if (is_disputed || returns_to_handler(walk, insn)) {
		if (faults)
			audit_skip(walk->audit, insn,
				   is_disputed ? "paths with different frames seem to meet"
					       : "code runs on another stack");
		faults = 0;
	} else if (is_between_calls(walk, insn)) {
		return;
	}
	for (enum fault fault = 0; fault < FAULT_COUNT; fault++) {
		if (faults >> fault & 1)
			extend_range(walk, fault, insn);
		else
			end_range(walk, &walk->ranges[fault]);
	}
}

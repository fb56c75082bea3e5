#include "checks/unwind/entry.h"

#include "checks/unwind/judge.h"
#include "checks/unwind/rules.h"

#include <inttypes.h>

enum {
	MOST_CLAIMED_SLOTS = REG_GENERAL_COUNT + 1
};

/* Whether some exit of these kinds has sp `rise` bytes above where it was at the entry. */
static bool has_exit(const struct function_audit *audit, const struct frame_analysis *frames, int64_t rise,
		     bool must_return)
{
	const struct graph *graph = audit->graph;
	const struct machine *machine = audit->machine;

	for (uint32_t i = 0; i < graph->leaving_count; i++) {
		const struct block *block = graph_leaving_block(graph, i);
		struct frame_value sp =
			frame_before(frames, block_last(graph, block))->registers[machine->stack_pointer];

		if ((!must_return || block->exit == BLOCK_RETURNS) && sp.base == FRAME_CFA &&
		    sp.offset == rise - machine->call_push_size)
			return true;
	}
	return false;
}

bool unwind_claims_frame(const struct function *function)
{
	const struct insn *first = function->insns;

	if (function->start && first->op != OP_NOP)
		return function->start->claims_part;

	/* GCC puts a nop before a landing pad that starts a cold part, and describes the frame after it. */
	uint64_t address = first->op == OP_NOP ? insn_end(first) : first->address;

	return (function->start && function->start->claims_part) ||
	       (function->fde && address < function->fde->end &&
		claimed_frame(function->claims, address).state == CLAIMS_FRAME);
}

/* The frame that a row describes, which counts from sp. */
static const struct frame *frame_of_row(const struct function_audit *audit, const struct cfi_rows *rows)
{
	const struct machine *machine = audit->machine;
	struct frame *frame = frame_at_call(machine, audit->scratch);
	struct frame_slot *slots = arena_new(audit->scratch, struct frame_slot, MOST_CLAIMED_SLOTS);
	struct frame_value return_address = {.base = FRAME_RETURN_ADDRESS,
					     .signing = rows->row.ra_state == CFI_RA_SIGNED ? FRAME_SIGNED
											    : FRAME_UNSIGNED};

	frame->registers[machine->stack_pointer].offset = (int32_t)-rows->row.cfa.offset;
	if (machine->link_register != REG_NONE)
		frame->registers[machine->link_register] = return_address;
	frame->slots = slots;
	frame->slot_count = 0;
	frame->lowest_slot = INT32_MIN;
	frame->highest_slot = INT32_MAX;
	regset_for_each (column, rows->row.has_rule[0] & REGSET_GENERAL) {
		const struct cfi_rule *rule = &rows->row.rules[column];
		bool is_return_address = column == rows->cie->return_address_register;

		if (rule->kind == CFI_RULE_OFFSET &&
		    (is_return_address || regset_has(machine->callee_saved, column)))
			slots[frame->slot_count++] = (struct frame_slot){
				{.base = FRAME_CFA, .offset = (int32_t)rule->offset},
				is_return_address ? return_address : frame_entry_value(column)};
	}
	return frame;
}

/* Clang outlines whole epilogues, and gives them a table that starts with no frame. */
static bool report_if_epilogue(struct function_audit *audit, const struct frame_analysis *frames)
{
	const struct graph *graph = audit->graph;
	const struct function *function = audit->function;

	if (!function->fde || !unwind_may_be_outlined(audit->machine, graph) ||
	    (function->start && function->start->is_global))
		return false;

	struct frame_value sp = frame_before(frames, block_last(graph, graph->blocks))
					->registers[audit->machine->stack_pointer];

	if (sp.base != FRAME_CFA || sp.offset <= 0)
		return false;
	audit_report(audit, &rule_unwind_wrong_cfa, function->address)->severity =
		unwind_severity(audit, false);
	audit_describe(audit->log,
		       "the table says there is no frame, but this epilogue takes down one of %" PRId32
		       " bytes",
		       sp.offset);
	return true;
}

/*
 * Assembly that is only jumped to may be handed its return address in a register that it never sets:
 *
 *	wrapper:	mov x15, x30
 *			b shared
 *	shared:		blr x4
 *			ret x15
 *
 * See tests/rewrite/repair/aarch64/parked-return.s.
 */
static unsigned handed_return_register(const struct function_audit *audit)
{
	const struct graph *graph = audit->graph;
	regset returned_through = 0;

	for (uint32_t i = 0; i < graph->leaving_count; i++) {
		const struct block *block = graph_leaving_block(graph, i);

		if (block->exit == BLOCK_RETURNS)
			returned_through |= regset_of(block_last(graph, block)->target_reg);
	}
	if (!returned_through || (returned_through & (returned_through - 1)) ||
	    returned_through & (graph->writes | audit->machine->callee_saved |
				regset_of(audit->machine->link_register)) ||
	    function_has_evidence(audit->function, EVIDENCE_EXPORTED))
		return REG_NONE;
	return __builtin_ctzll(returned_through);
}

static const struct frame_analysis *frames_at_entry(struct function_audit *audit)
{
	const struct machine *machine = audit->machine;
	unsigned reg = machine->link_register == REG_NONE ? REG_NONE : handed_return_register(audit);

	if (reg == REG_NONE)
		return audit_frames(audit);

	struct frame *frame = frame_at_call(machine, audit->scratch);

	frame->registers[reg] = frame->registers[machine->link_register];
	frame->registers[machine->link_register] = (struct frame_value){0};
	frame->known ^= regset_of(reg) | regset_of(machine->link_register);
	return frame_analyse(audit->function, frame);
}

/*
 * The exits tell whether the claim is true. Code that is jumped to with a frame in place takes more from the
 * stack than it put there:
 *
 *	_dl_runtime_resolve:	# the stubs have pushed two words
 *	.cfi_def_cfa_offset 24
 *	...
 *	add $16,%rsp
 *	jmp *%r11
 */
const struct frame_analysis *unwind_choose_frames(struct function_audit *audit, struct row_finder *finder,
						  struct outcome *outcome)
{
	const struct function *function = audit->function;
	const struct machine *machine = audit->machine;
	const struct frame_analysis *called = frames_at_entry(audit);

	*outcome = called ? JUDGED : TOO_COMPLEX;
	if (!called)
		return NULL;
	if (!unwind_claims_frame(function) || !row_finder_seek(finder, function->address))
		return report_if_epilogue(audit, called) ? NULL : called;

	const struct cfi_rule *cfa = &finder->rows.row.cfa;
	bool counts_from_sp = cfa->kind == CFI_RULE_REGISTER && cfa->reg == machine->stack_pointer &&
			      cfa->offset <= INT32_MAX;
	int64_t depth = counts_from_sp ? cfa->offset - machine->call_push_size : -1;
	/* An interpreter's one entry covers its helpers and leaves too, and its dispatch leads to them all.
	 */
	bool is_interpreter =
		!function->start ||
		(function->is_guessed && (function->has_indirect_edges || function->has_open_tail_call));

	if (depth != 0 && !is_interpreter && has_exit(audit, called, 0, true))
		return called;
	if (depth > 0 && (has_exit(audit, called, depth, false) ||
			  address_range_has(audit->object->stubs, function->address))) {
		const struct frame_analysis *claimed =
			frame_analyse(function, frame_of_row(audit, &finder->rows));

		*outcome = claimed ? JUDGED : TOO_COMPLEX;
		return claimed;
	}
	if ((function->start && function->start->is_global) ||
	    (!function->is_guessed && !is_interpreter && has_exit(audit, called, 0, false)))
		return called;
	*outcome = SKIPPED("starts in a frame that only its unwind table describes");
	return NULL;
}

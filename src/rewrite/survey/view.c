#include "rewrite/survey/view.h"

static bool is_live(const struct machine *machine, struct frame_value sp, struct frame_value address)
{
	if (address.base == sp.base)
		return address.scaled != sp.scaled ? address.scaled > sp.scaled
						   : address.offset >= (int64_t)sp.offset - machine->red_zone;
	/* What was counted from a realigned or moved sp is gone once sp is back. */
	return sp.base != FRAME_CFA;
}

/* NULL if the call does not return. */
static const struct insn *returned_to(const struct graph *graph, const struct insn *call)
{
	const struct block *block = graph_block_of(graph, call);

	if (call != block_last(graph, block))
		return call + 1;
	for (uint32_t i = 0; i < block->successor_count; i++)
		if (block_successor(graph, block, i)->kind == EDGE_NEXT)
			return edge_target(graph, block_successor(graph, block, i));
	return NULL;
}

static regset changed_by_call(const struct frame_analysis *frames, const struct insn *call)
{
	const struct machine *machine = frames->function->program->machine;
	const struct insn *next = returned_to(frames->graph, call);
	const struct frame *before = frame_before(frames, call);
	regset changed = before->known & ~machine->callee_saved;

	regset_for_each (reg, next ? changed & ~call->writes : 0)
		if (frame_value_equal(frame_register(before, reg),
				      frame_register(frame_before(frames, next), reg)))
			changed &= ~regset_of(reg);
	return changed;
}

const struct frame *unwinder_view(const struct frame_analysis *frames, const struct insn *insn)
{
	const struct machine *machine = frames->function->program->machine;
	const struct frame *frame = frame_before(frames, insn);
	struct frame_value sp = frame->registers[machine->stack_pointer];
	regset changed = insn_is_call(insn) ? changed_by_call(frames, insn) : 0;
	uint32_t live = 0;

	for (uint32_t i = 0; i < frame->slot_count; i++)
		live += is_live(machine, sp, frame->slots[i].address);
	if (!changed && live == frame->slot_count)
		return frame;

	struct frame *view = arena_copy(frames->function->arena, frame, 1, sizeof *frame);
	struct frame_slot *slots = arena_allocate(frames->function->arena, live, sizeof *slots);

	view->slots = slots;
	view->slot_count = live;
	for (uint32_t i = 0; i < frame->slot_count; i++)
		if (is_live(machine, sp, frame->slots[i].address))
			*slots++ = frame->slots[i];
	view->known &= ~changed;
	regset_for_each (reg, changed & REGSET_GENERAL)
		view->registers[reg] = (struct frame_value){0};
	return view;
}

bool column_is_tracked(const struct machine *machine, unsigned return_column, unsigned column)
{
	unsigned reg = machine->register_from_dwarf(column);

	return column == return_column ||
	       (reg != machine->stack_pointer && regset_has(machine->callee_saved, reg));
}

struct row_prover row_prover_of(const struct frame_analysis *frames)
{
	struct row_prover prover = {.frames = frames, .subject = unwind_subject_of(frames)};
	const struct machine *machine = prover.subject.machine;

	prover.subject.preserved = machine->callee_saved & ~regset_of(machine->stack_pointer);
	return prover;
}

/* The audit lets any register be undefined, since no unwinder is then misled. */
static bool gives_up_register(const struct machine *machine, const struct cfi_rows *rows,
			      const struct frame *view)
{
	const struct cfi_row *row = &rows->row;

	for (unsigned column = 0; (column = cfi_row_next_register(row, column)) < CFI_REGISTER_COUNT;
	     column++) {
		if (row->rules[column].kind != CFI_RULE_UNDEFINED ||
		    !column_is_tracked(machine, rows->cie->return_address_register, column))
			continue;

		unsigned reg = machine->register_from_dwarf(column);

		if (regset_has(view->untraced, reg) || unwind_find_slot(view, frame_entry_value(reg)) ||
		    unwind_find_register(view, frame_entry_value(reg)) != REG_NONE)
			return true;
	}
	return false;
}

bool row_is_proven(struct row_prover *prover, const struct cfi_rows *rows, const struct insn *insn)
{
	const struct function *function = prover->frames->function;

	if (insn_end(insn) > rows->row.end)
		return false;
	if (!unwind_has_caller(rows))
		return function->address == function->program->object->entry_point;
	if (!insn_is_call(insn) && frame_before(prover->frames, insn) == prover->view &&
	    rows->row.start == prover->row_start)
		return true;

	const struct frame *view = unwinder_view(prover->frames, insn);
	struct verdict verdict = unwind_judge(&prover->subject, rows, view, insn->address);

	if (verdict.faults || verdict.doubt || verdict.is_too_large ||
	    (!verdict.is_plain && gives_up_register(prover->subject.machine, rows, view)))
		return false;
	prover->view = verdict.reads_pc ? NULL : view;
	prover->row_start = rows->row.start;
	return true;
}

/*
 * Walks a function's instructions in address order, with its rows beside them. Most instructions
 * change neither the row nor the frame, and then keep the verdict of the one before.
 */
#include "checks/unwind/walk.h"

#include "checks/unwind/describe.h"
#include "checks/unwind/ranges.h"
#include "checks/unwind/rules.h"
#include "flow/search.h"

#include <inttypes.h>

static void check_key(struct walk *walk, const struct insn *insn, const struct frame *frame)
{
	bool b_key = walk->rows->cie->b_key;

	if (frame_register(frame, insn->dst).base != FRAME_RETURN_ADDRESS ||
	    insn->key == (b_key ? KEY_IB : KEY_IA))
		return;
	audit_report(walk->audit, &rule_unwind_wrong_ra_state, insn->address);
	audit_describe(walk->audit->log,
		       "the table names the %s key, but the return address is signed with another",
		       b_key ? "B" : "A");
}

static void check_signing_address(struct walk *walk, const struct insn *insn)
{
	uint64_t address = walk->rows->row.signing_address;
	struct insn signing;

	if (address == walk->signing_address || (walk->verdict.faults >> FAULT_RA_STATE & 1))
		return;
	walk->signing_address = address;
	if (code_decode(&walk->audit->object->code, address, &signing) && signing.op == OP_SIGN)
		return;
	audit_report(walk->audit, &rule_unwind_wrong_ra_state, insn->address);
	audit_describe(walk->audit->log,
		       "the table says the return address was signed at 0x%" PRIx64
		       ", but that instruction signs nothing",
		       image_locate(walk->audit->audit->image, address).address);
}

/* How far the instruction moves sp, if it does so by a constant. */
static int64_t stack_step(const struct machine *machine, const struct insn *insn)
{
	unsigned sp = machine->stack_pointer;

	if (insn->memory.kind && insn->memory.writeback == sp && insn->memory.base == sp)
		return insn->immediate;
	if (insn->dst != sp || insn->src != sp || insn->src2 != REG_NONE)
		return 0;
	return insn->op == OP_ADD ? insn->immediate : insn->op == OP_SUB ? -insn->immediate : 0;
}

/* On another stack the true CFA is not known. But one rule cannot hold on both sides of a step of sp. */
static void check_switched_stack(struct walk *walk, const struct insn *insn, const struct frame *frame)
{
	const struct machine *machine = walk->audit->machine;
	const struct cfi_row *row = &walk->rows->row;
	int64_t step = stack_step(machine, insn);

	if (step == 0 || frame_value_is_stack(frame->registers[machine->stack_pointer]) ||
	    insn_end(insn) >= row->end || row->cfa.kind != CFI_RULE_REGISTER ||
	    row->cfa.reg != machine->stack_pointer || !unwind_has_caller(walk->rows))
		return;
	audit_report(walk->audit, &rule_unwind_wrong_cfa, insn->address);
	audit_describe(walk->audit->log,
		       "the table says the CFA is sp%+" PRId64
		       " before and after this instruction, but it moves sp by %+" PRId64,
		       row->cfa.offset, step);
}

static bool builds_frame(const struct machine *machine, const struct frame *frame)
{
	struct frame_value stack = frame->registers[machine->stack_pointer];

	if (machine->link_register != REG_NONE &&
	    frame->registers[machine->link_register].base != FRAME_RETURN_ADDRESS)
		return true;
	return stack.base != FRAME_CFA || stack.offset != -machine->call_push_size || stack.scaled;
}

static void note_missing(struct walk *walk, const struct insn *insn, const struct frame *frame)
{
	struct function_audit *audit = walk->audit;
	const struct block *block = graph_block_of(audit->graph, insn);

	if (walk->noted_missing || !builds_frame(audit->machine, frame))
		return;
	if (audit->function->fde && block->count <= 2 && block_last(audit->graph, block)->flow == FLOW_JUMP) {
		audit_skip(audit, insn, "linker's veneer has no unwind table");
		return;
	}
	walk->noted_missing = true;
	audit_report(audit, &rule_unwind_missing,
		     audit->function->fde ? insn->address : audit->function->address);
}

/* The row still counts from a register that has been given some other value since the row began. */
static bool cfa_register_is_overwritten(const struct walk *walk, const struct insn *insn)
{
	const struct cfi_row *row = &walk->rows->row;
	const struct graph *graph = walk->audit->graph;
	const struct insn *write = search_previous(graph, insn);

	if (row->cfa.kind != CFI_RULE_REGISTER || row->cfa.reg >= REG_GENERAL_COUNT || !write ||
	    write->address < row->start || write->address >= row->end)
		return false;

	const struct frame *before = frame_before(walk->frames, write);

	if (write->flow != FLOW_NEXT || before->registers[row->cfa.reg].base != FRAME_CFA)
		return false;
	/* Whatever is made from the stack or its contents may be the same address again. */
	regset_for_each (reg, write->reads & REGSET_GENERAL)
		if (frame_value_is_stack(before->registers[reg]))
			return false;
	return true;
}

static void judge(struct walk *walk, const struct insn *insn, const struct frame *frame)
{
	const struct cfi_rows *rows = walk->rows;
	bool was_overwritten = walk->judged && walk->verdict.cfa_is_unknown && walk->verdict.faults;

	/* Asked first because copying a returned verdict stalls the processor, and most are plain. */
	if (unwind_is_plain(&walk->subject, rows, frame))
		walk->verdict = (struct verdict){.is_plain = true};
	else
		walk->verdict = unwind_judge(&walk->subject, rows, frame, insn->address);
	walk->judged = frame;
	if (walk->verdict.cfa_is_unknown && (was_overwritten || cfa_register_is_overwritten(walk, insn))) {
		walk->verdict.faults |= 1 << FAULT_CFA;
		walk->verdict.doubt = NULL;
	}
	walk->is_too_large |= walk->verdict.is_too_large;
	if (walk->is_too_large && (walk->verdict.is_too_large || walk->verdict.cfa_varies))
		walk->verdict = (struct verdict){.doubt = "frame of over 2 GiB"};
	if (rows->row.ra_state == CFI_RA_SIGNED_WITH_PC)
		check_signing_address(walk, insn);
	if (insn->address == rows->fde->start && rows->fde != walk->audit->function->fde)
		audit_remember(walk->audit, walk->verdict.faults ? MEMO_PART_MISFITS : MEMO_PART_FITS,
			       insn->address, insn->address);
}

/* False if the instruction has no row. */
static bool move_to_row(struct walk *walk, const struct insn *insn)
{
	const struct cfi_fde *before = walk->rows->fde;
	bool found = row_finder_seek(walk->finder, insn->address);

	walk->judged = NULL;
	if (walk->rows->fde != before)
		walk_end_ranges(walk);
	return found;
}

/* False if the rest of the function cannot be checked. */
static bool handle_lack_of_row(struct walk *walk, const struct insn *insn)
{
	if (walk->finder->budget < 0)
		return false;
	if (walk->rows->damage.cause) {
		audit_report(walk->audit, &rule_unwind_damaged, insn->address);
		unwind_describe_damage(walk->audit->log, &walk->rows->damage);
		return false;
	}
	note_missing(walk, insn, frame_before(walk->frames, insn));
	return true;
}

static bool check_insn(struct walk *walk, const struct insn *insn)
{
	const struct frame *frame = frame_before(walk->frames, insn);

	if (!row_finder_is_at(walk->finder, insn->address) && !move_to_row(walk, insn))
		return handle_lack_of_row(walk, insn);
	if (frame != walk->judged || walk->verdict.reads_pc || !walk->subject.takes_shortcuts)
		judge(walk, insn, frame);
	if (walk->verdict.doubt)
		audit_skip(walk->audit, insn, walk->verdict.doubt);
	if (walk->verdict.faults || walk_has_open_range(walk))
		walk_track_ranges(walk, insn);
	if (insn->op == OP_SIGN)
		check_key(walk, insn, frame);
	if (regset_has(insn->writes, walk->audit->machine->stack_pointer))
		check_switched_stack(walk, insn, frame);
	return true;
}

/* The first instruction that may not share a clean verdict with the one before it, or `end`. */
static const struct insn *skip_unchanged(struct walk *walk, const struct insn *insn, const struct insn *end)
{
	const struct frame *const *frame = &walk->frames->before[insn - walk->frames->graph->insns];
	const struct frame *judged = walk->judged;
	uint64_t row_end = walk->rows->row.end;

	/* Steps on another stack are checked one by one. */
	if (!judged || !walk->frames->is_fixed || !walk->verdict.is_plain || walk_has_open_range(walk))
		return insn;
	for (; insn != end && insn->address < row_end && insn->op != OP_SIGN; insn++, frame++) {
		if (*frame != judged && !unwind_stays_plain(walk->rows, judged, *frame))
			break;
		judged = *frame;
	}
	walk->judged = judged;
	return insn;
}

/* Instructions that follow one another both in memory and in the graph's array. */
struct insn_span {
	uint64_t address;
	const struct insn *first;
	const struct insn *end;
};

/* Fills in the spans by address, and gives their number. */
static size_t join_blocks(const struct graph *graph, struct insn_span *spans)
{
	uint64_t last_end = ~graph->insns->address;
	size_t count = 0;

	for (const struct block *block = graph->blocks; block < graph->blocks + graph->block_count; block++) {
		const struct insn *first = block_first(graph, block);

		/* This is written for every block, and counts for those that start a span. */
		spans[count] = (struct insn_span){first->address, first, NULL};
		count += first->address != last_end;
		spans[count - 1].end = first + block->count;
		last_end = insn_end(block_last(graph, block));
	}
	sorted_sort_few(spans, count, sizeof *spans);
	return count;
}

static void walk_blocks(struct walk *walk)
{
	struct function_audit *audit = walk->audit;
	struct insn_span *spans = arena_allocate(audit->scratch, audit->graph->block_count, sizeof *spans);
	size_t span_count = join_blocks(audit->graph, spans);

	for (const struct insn_span *span = spans; span < spans + span_count; span++)
		for (const struct insn *insn = span->first; insn != span->end;
		     insn = skip_unchanged(walk, insn + 1, span->end))
			if (!check_insn(walk, insn))
				return;
}

struct outcome unwind_walk(struct function_audit *audit, const struct frame_analysis *frames,
			   struct row_finder *finder)
{
	struct walk walk = {
		.audit = audit,
		.frames = frames,
		.subject = unwind_subject_of(frames),
		.finder = finder,
		.rows = &finder->rows,
	};

	walk_blocks(&walk);
	walk_end_ranges(&walk);
	/* The table says that such a register is unchanged, which is harmless only if no caller cares. */
	if (walk.subject.unsaving_exit && audit->function->fde)
		return SKIPPED("changes a callee-saved register that it never saves");
	if (finder->budget < 0)
		return SKIPPED("unwind table too long for its code");
	return JUDGED;
}

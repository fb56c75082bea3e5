/* Collects the instructions of one function that need another unwind row. */
#include "checks/unwind/entry.h"
#include "rewrite/survey/surveyor.h"
#include "rewrite/survey/view.h"

struct collector {
	struct surveyor *surveyor;
	const struct surveyed *surveyed;
	const struct frame_analysis *frames;
	struct row_prover prover; /* it has the strict frames */
	struct unwind_subject subject;
	struct row_site site;       /* the last one */
	const struct frame *viewed; /* what its view is a copy of */
};

static bool lacks_table(const struct cfi_table *table, const struct function *function)
{
	vector_for_each (run, &function->runs) {
		for (uint64_t address = run->start; address < run->end;) {
			const struct cfi_fde *fde = cfi_table_find(table, address);

			if (!fde)
				return true;
			address = fde->end;
		}
	}
	return false;
}

static bool returns_as_called(const struct machine *machine, const struct frame *frame,
			      const struct insn *exit)
{
	struct frame_value sp = frame->registers[machine->stack_pointer];

	if (sp.base == FRAME_CFA ? sp.offset != -machine->call_push_size : frame_value_is_place(sp))
		return false;
	return exit->target_reg == machine->link_register ||
	       frame_register(frame, exit->target_reg).base == FRAME_RETURN_ADDRESS;
}

/* Frames count from a call. Code that is jumped to within another's frame betrays itself by how it ends. */
static bool is_entered_by_call(const struct frame_analysis *frames, const struct machine *machine)
{
	const struct graph *graph = frames->graph;

	for (const struct block *block = graph->blocks; block < graph->blocks + graph->block_count; block++) {
		const struct insn *last = block_last(graph, block);
		const struct frame *frame = frame_before(frames, last);

		if (block->exit == BLOCK_RETURNS && !returns_as_called(machine, frame, last))
			return false;
		if (frames->function->is_guessed && machine->link_register == REG_NONE &&
		    !unwind_find_slot(frame, (struct frame_value){.base = FRAME_RETURN_ADDRESS}))
			return false;
	}
	return true;
}

static bool signs_with_b_key(const struct function *function)
{
	for (uint32_t i = 0; i < function->insn_count; i++)
		if (function->insns[i].op == OP_SIGN && function->insns[i].key == KEY_IB)
			return true;
	return false;
}

static void add_site(struct collector *collector, const struct insn *insn)
{
	const struct frame *view = collector->frames ? unwinder_view(collector->prover.frames, insn) : NULL;
	struct arena *scratch = &collector->surveyor->scratch;

	if (view && view != collector->viewed) {
		struct frame *copy = arena_copy(scratch, view, 1, sizeof *view);

		copy->slots = arena_copy(scratch, view->slots, view->slot_count, sizeof *view->slots);
		collector->site.view = copy;
		collector->viewed = view;
	}
	collector->site.address = insn->address;
	collector->site.length = insn->length;
	vector_push(&collector->surveyor->sites, collector->site);
}

static bool has_wrong_row(const struct collector *collector, const struct cfi_rows *rows,
			  const struct insn *insn)
{
	const struct surveyed *surveyed = collector->surveyed;

	if (!(surveyed->faulty & FIX_BIT(FIX_UNWIND)) || map_find(&surveyed->doubted_rows, insn->address))
		return false;

	struct verdict verdict =
		unwind_judge(&collector->subject, rows, frame_before(collector->frames, insn), insn->address);

	return verdict.faults || verdict.cfa_is_unknown;
}

static bool needs_row(struct collector *collector, struct row_finder *finder, const struct insn *insn)
{
	collector->site.is_for_signing = false;
	if (!row_finder_is_at(finder, insn->address) && !row_finder_seek(finder, insn->address))
		return !finder->rows.fde && finder->budget >= 0;
	if (!collector->frames || has_wrong_row(collector, &finder->rows, insn))
		return collector->frames;
	/* A popped slot would give the signed address, when the row says that it is unsigned again. */
	collector->site.is_for_signing = true;
	return collector->surveyed->is_signable && !row_is_proven(&collector->prover, &finder->rows, insn);
}

static void add_sites(struct collector *collector)
{
	struct function_audit *audit = collector->surveyed->audit;
	const struct placed_block *placed = unwind_place_blocks(audit);
	CLEANUP(row_finder_deinit) struct row_finder finder;

	row_finder_init(&finder, audit);
	/* The audit also reads .debug_frame, which no running program does. */
	finder.table = &collector->surveyor->survey->binary->table;
	finder.likely = NULL;
	for (uint32_t i = 0; i < audit->graph->block_count; i++)
		for (const struct insn *insn = block_first(audit->graph, placed[i].block);
		     insn <= block_last(audit->graph, placed[i].block); insn++)
			if (needs_row(collector, &finder, insn))
				add_site(collector, insn);
}

/* Gives NULL, or why the function's frames are of no use. */
static const char *choose_frames(struct collector *collector)
{
	struct function_audit *audit = collector->surveyed->audit;
	CLEANUP(row_finder_deinit) struct row_finder finder;
	struct outcome outcome;

	row_finder_init(&finder, audit);

	const struct frame_analysis *frames = unwind_choose_frames(audit, &finder, &outcome);

	if (!frames)
		return outcome.reason ? outcome.reason : "it runs in its caller's frame";
	if (!is_entered_by_call(frames, audit->machine))
		return "it seems to run in the frame of other code";

	const struct frame_analysis *strict_frames = frame_analyse_strictly(frames);

	if (!strict_frames)
		return TOO_COMPLEX.reason;
	collector->prover = row_prover_of(strict_frames);
	collector->frames = frames;
	collector->subject = unwind_subject_of(frames);
	collector->site.preserved = collector->subject.preserved;
	return NULL;
}

void survey_rows_of(struct surveyor *surveyor, const struct surveyed *surveyed)
{
	struct survey *survey = surveyor->survey;
	const struct function *function = surveyed->audit->function;
	struct collector collector = {surveyor, surveyed, .site.function = function->address};
	bool is_undescribed = lacks_table(&survey->binary->table, function);

	if (!is_undescribed && !surveyed->is_signable && !(surveyed->faulty & FIX_BIT(FIX_UNWIND)))
		return;
	/* Unwinders know a signal trampoline by its instructions, but look only where they find no entry. */
	if (callee_returns_from_signal(surveyed->audit->object, function->address))
		return;

	const char *reason = choose_frames(&collector);

	if (!reason && is_undescribed)
		reason = function->incomplete;
	if (reason)
		survey_leave(survey, FIX_UNWIND, function->address, function->address, reason);
	collector.site.b_key = signs_with_b_key(function);
	/* A function whose frames are not known spoils the code that it shares, unless it is only a guess. */
	if (collector.frames || !function->is_guessed)
		add_sites(&collector);
}

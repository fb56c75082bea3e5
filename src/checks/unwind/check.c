/*
 * Walks a function's instructions in address order, with its rows beside them. Most instructions
 * change neither the row nor the frame, and then keep the verdict of the one before.
 */
#include "base/map.h"
#include "checks/frames.h"
#include "checks/unwind/rules.h"
#include "checks/unwind/walk.h"
#include "program/unwind_tables.h"

#include <inttypes.h>

/* Never reported: it tells check_file() that a cold part's table fits some function that jumps to it. */
static const struct rule part_has_owner = {.id = "unwind/part-has-owner"};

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
	if (program_decode(walk->audit->program, address, &signing) && signing.op == OP_SIGN)
		return;
	audit_report(walk->audit, &rule_unwind_wrong_ra_state, insn->address);
	audit_describe(walk->audit->log,
		       "the table says the return address was signed at 0x%" PRIx64
		       ", but that instruction signs nothing",
		       image_locate(walk->audit->program->image, address).address);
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

	return stack.base != FRAME_CFA || stack.offset != -machine->call_push_size || stack.scaled;
}

/* The C runtime's start-up code, the PLT and erratum veneers: no program has tables for these. */
static bool is_toolchain_glue(const struct function_audit *audit, const struct insn *insn)
{
	const struct block *block = graph_block_of(audit->graph, insn);

	if (audit->function->flags & START_STARTUP)
		return true;
	if (audit->function->fde)
		return block->count <= 2 && block_last(audit->graph, block)->flow == FLOW_JUMP;
	/* An object has no PLT, and may have too many sections to search for each function. */
	if (image_is_relocatable(audit->program->image))
		return false;

	const struct section *plt = image_find_section(audit->program->image, ".plt");

	return plt && insn->address - plt->header.sh_addr < plt->header.sh_size;
}

static void note_missing(struct walk *walk, const struct insn *insn, const struct frame *frame)
{
	const struct function *function = walk->audit->function;

	if (walk->noted_missing || !builds_frame(walk->audit->machine, frame) ||
	    is_toolchain_glue(walk->audit, insn))
		return;
	walk->noted_missing = true;
	audit_report(walk->audit, &rule_unwind_missing, function->fde ? insn->address : function->address);
}

static void report_damage(struct audit_log *log, const struct cfi_damage *damage)
{
	audit_describe(log, "damaged record at %s+0x%" PRIx64 ": %s", damage->section, damage->offset,
		       damage->cause);
}

static void judge(struct walk *walk, const struct insn *insn, const struct frame *frame)
{
	const struct cfi_rows *rows = walk->rows;

	walk->verdict = unwind_judge(&walk->subject, rows, frame);
	walk->judged = frame;
	if (rows->row.ra_state == CFI_RA_SIGNED_WITH_PC)
		check_signing_address(walk, insn);
	if (insn->address == rows->fde->start && rows->fde != walk->audit->function->fde &&
	    !walk->verdict.faults)
		audit_report(walk->audit, &part_has_owner, insn->address);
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
	if (walk->finder->budget < 0) {
		audit_mark_incomplete(walk->audit, "unwind table too long for its code");
		return false;
	}
	if (walk->rows->damage.cause) {
		audit_report(walk->audit, &rule_unwind_damaged, insn->address);
		report_damage(walk->audit->log, &walk->rows->damage);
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
	if (walk->judged && walk->verdict.is_plain && unwind_stays_plain(walk->rows, walk->judged, frame))
		walk->judged = frame;
	if (frame != walk->judged)
		judge(walk, insn, frame);
	if (walk->verdict.faults || walk_has_open_range(walk))
		walk_track_ranges(walk, insn);
	if (insn->op == OP_SIGN)
		check_key(walk, insn, frame);
	if (regset_has(insn->writes, walk->audit->machine->stack_pointer))
		check_switched_stack(walk, insn, frame);
	return true;
}

/* The first instruction that may not share a clean verdict with the one before it, or `end`. */
static const struct insn *skip_unchanged(const struct walk *walk, const struct insn *insn,
					 const struct insn *end)
{
	const struct frame *const *frame = &walk->frames->before[insn - walk->frames->graph->insns];

	/* Steps on another stack are checked one by one. */
	if (!walk->judged || !walk->frames->is_fixed || walk->verdict.faults || walk_has_open_range(walk))
		return insn;
	while (insn != end && *frame++ == walk->judged && insn->address < walk->rows->row.end &&
	       insn->op != OP_SIGN)
		insn++;
	return insn;
}

struct insn_span {
	const struct insn *first;
	const struct insn *end;
};

/* Joins the blocks that follow one another among the instructions too. Gives the number of spans. */
static size_t join_blocks(const struct walk *walk, struct insn_span *spans)
{
	const struct graph *graph = walk->audit->graph;
	const struct insn *last_end = NULL;
	size_t count = 0;

	for (uint32_t i = 0; i < graph->block_count; i++) {
		const struct insn *first = block_first(graph, walk->placed[i].block);

		/* This is written for every block, and counts for those that start a span. */
		spans[count].first = first;
		count += first != last_end;
		last_end = first + walk->placed[i].block->count;
		spans[count - 1].end = last_end;
	}
	return count;
}

static void walk_blocks(struct walk *walk)
{
	struct function_audit *audit = walk->audit;
	struct insn_span *spans = arena_allocate(audit->scratch, audit->graph->block_count, sizeof *spans);
	size_t span_count = join_blocks(walk, spans);

	for (const struct insn_span *span = spans; span < spans + span_count; span++)
		for (const struct insn *insn = span->first; insn != span->end;
		     insn = skip_unchanged(walk, insn + 1, span->end))
			if (!check_insn(walk, insn))
				return;
}

static bool describes_frame(const struct machine *machine, const struct cfi_row *row)
{
	if (row->cfa.kind == CFI_RULE_REGISTER && row->cfa.offset > machine->call_push_size)
		return true;
	regset_for_each (reg, machine->callee_saved & REGSET_GENERAL & row->has_rule[0])
		if (row->rules[reg].kind == CFI_RULE_OFFSET)
			return true;
	return false;
}

static bool is_global(const struct function_audit *audit)
{
	const struct symbol *symbol = symbols_at(&audit->program->symbols, audit->function->address);

	return symbol && symbol_is_function(symbol) && symbol->binding != STB_LOCAL;
}

/*
 * All that the frame analysis knows rests on the entry's being reached by a call. Code that starts with
 * a frame in place runs in another's, like a routine inside an interpreter's loop; but if any file
 * may call it, it is the table that is wrong.
 */
static bool is_entered_by_call(const struct function_audit *audit, struct row_finder *finder)
{
	const struct function *function = audit->function;
	const struct insn *entry = &audit->graph->insns[0];
	/* GCC puts a nop before a landing pad that starts a cold part, and describes the frame after it. */
	bool skips_nop = entry->op == OP_NOP && function->fde && insn_end(entry) < function->fde->end;

	if (!row_finder_seek(finder, skips_nop ? insn_end(entry) : function->address))
		return !(function->flags & START_FRAGMENT);
	if (!unwind_has_caller(&finder->rows))
		return false;
	if (!(function->flags & START_FRAGMENT) && !describes_frame(audit->machine, &finder->rows.row))
		return true;

	return is_global(audit);
}

/* The size of the frame that the function takes down for those that jump to it, if it is an outlined
 * epilogue. */
static int32_t outlined_epilogue_size(const struct function_audit *audit, const struct frame_analysis *frames)
{
	const struct graph *graph = audit->graph;

	if (!unwind_may_be_outlined(audit->machine, graph))
		return 0;

	const struct frame *at_exit = frame_before(frames, block_last(graph, graph->blocks));
	struct frame_value sp = at_exit->registers[audit->machine->stack_pointer];

	return sp.base == FRAME_CFA && sp.offset > 0 && !is_global(audit) ? sp.offset : 0;
}

/* Its table starts with no frame, so it is wrong at the entry and not, as the walk would have it, at the end.
 */
static void report_outlined_epilogue(struct function_audit *audit, int32_t size)
{
	audit_report(audit, &rule_unwind_wrong_cfa, audit->function->address);
	audit_describe(audit->log,
		       "the table says there is no frame, but this epilogue takes down one of %" PRId32
		       " bytes",
		       size);
}

/* Code that builds no frame needs no table, and a PLT stub has none. */
static bool passes_at_a_glance(struct function_audit *audit)
{
	const struct function *function = audit->function;

	return !function->fde && function->run_count == 1 && function_is_frameless(function) &&
	       function->runs[0].end <= program_extent(audit->program, function->address).limit;
}

static void check_function(struct function_audit *audit)
{
	CLEANUP(row_finder_deinit) struct row_finder finder;
	struct walk walk = {.audit = audit, .finder = &finder, .rows = &finder.rows};

	row_finder_init(&finder, audit);
	/* Go's runtime unwinds by tables of its own. */
	if ((audit->function->flags & START_GO) || !is_entered_by_call(audit, &finder))
		return;
	walk.frames = audit_frames(audit);
	if (!walk.frames)
		return;

	int32_t epilogue_size = audit->function->fde ? outlined_epilogue_size(audit, walk.frames) : 0;

	if (epilogue_size) {
		report_outlined_epilogue(audit, epilogue_size);
		return;
	}
	walk.subject = unwind_subject_of(audit->program, walk.frames);
	walk.placed = unwind_place_blocks(audit);
	walk_blocks(&walk);
	walk_end_ranges(&walk);
}

/*
 * For a case that cannot happen GCC jumps to an empty cold part, which is where the next function's
 * begins. So a part whose table fits one function is not blamed for failing to fit another.
 */
static void settle_cold_parts(struct audit_log *log)
{
	CLEANUP(map_deinit) struct map owned = {0};
	size_t kept = 0;

	vector_for_each (finding, &log->findings)
		if (finding->rule == &part_has_owner)
			map_insert(&owned, finding->address);
	vector_for_each (finding, &log->findings)
		if (!map_find(&owned, finding->address) || !string_starts_with(finding->rule->id, "unwind/"))
			log->findings.items[kept++] = *finding;
	log->findings.count = kept;
}

/* Which code a damaged record was about is not known, so its finding is for the whole file. */
static void check_file(struct audit *audit)
{
	struct cfi_table *table = &audit->program.unwind;

	settle_cold_parts(&audit->log);
	unwind_tables_check_index(table, audit->image);
	vector_for_each (damage, &table->damage) {
		/* The number only keeps the findings apart. */

		audit_report_in_file(audit, &rule_unwind_damaged, (uint64_t)(damage - table->damage.items), 0)
			->whole_file = true;
		report_damage(&audit->log, damage);
	}
}

const struct check check_unwind = {
	.name = "unwind",
	.summary = "the unwind tables agree with the code",
	.rules = (const struct rule *const[]){&rule_unwind_wrong_cfa, &rule_unwind_wrong_saved_register,
					      &rule_unwind_wrong_ra_state, &rule_unwind_missing,
					      &rule_unwind_not_asynchronous, &rule_unwind_damaged, NULL},
	.passes_at_a_glance = passes_at_a_glance,
	.check_function = check_function,
	.check_file = check_file,
};

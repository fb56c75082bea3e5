/* Audits the new file of a repair. That must prove each new row, and find no fault with an added mark. */
#include "checks/unwind/entry.h"
#include "rewrite/survey/view.h"
#include "rewrite/verify/verifier.h"

struct proof_run {
	struct verifier *verifier;
	struct address_set proven; /* the bytes of the instructions whose rows are */
	uint64_t last_refuted;     /* the start of an entry */
	const struct cfi_fde *loaded;
	struct unwinding unwinding; /* its rows */
};

static bool needs_proof(const struct verifier *verifier, uint64_t start, uint64_t end)
{
	const struct address_range *range = sorted_floor(SORTED(&verifier->unproven), end - 1);

	return range && range->end > start;
}

static bool has_rows_to_prove(const struct verifier *verifier, const struct function *function)
{
	vector_for_each (run, &function->runs)
		if (needs_proof(verifier, run->start, run->end))
			return true;
	return false;
}

static void prove_block(struct proof_run *run, struct row_prover *prover, struct row_finder *finder,
			const struct block *block)
{
	const struct graph *graph = prover->frames->graph;

	for (const struct insn *insn = block_first(graph, block); insn <= block_last(graph, block); insn++) {
		if (!needs_proof(run->verifier, insn->address, insn_end(insn)) ||
		    (!row_finder_is_at(finder, insn->address) && !row_finder_seek(finder, insn->address)))
			continue;
		if (row_is_proven(prover, &finder->rows, insn)) {
			address_set_add_range(&run->proven,
					      (struct address_range){insn->address, insn_end(insn)});
		} else if (finder->rows.fde->start != run->last_refuted) {
			run->last_refuted = finder->rows.fde->start;
			verifier_fault(run->verifier, FAULT_UNWIND, insn->address,
				       "the unwind row cannot be shown to be right");
		}
	}
}

static void on_function(void *context, struct function_audit *audit,
			const struct outcome *outcomes __attribute__((unused)))
{
	struct proof_run *run = context;
	uint64_t entry = audit->function->address;
	struct outcome outcome;

	if (!has_rows_to_prove(run->verifier, audit->function))
		return;
	if (!run->proven.words)
		address_set_init(&run->proven, &audit->object->code);
	audit->graph = function_graph(audit->function);

	CLEANUP(row_finder_deinit) struct row_finder finder;

	row_finder_init(&finder, audit);

	const struct frame_analysis *frames = unwind_choose_frames(audit, &finder, &outcome);

	/* Frames that were taken from a new row prove nothing about it. */
	if (!frames || (unwind_claims_frame(audit->function) && needs_proof(run->verifier, entry, entry + 1)))
		return;
	frames = frame_analyse_strictly(frames);
	if (!frames)
		return;

	const struct placed_block *placed = unwind_place_blocks(audit);
	struct row_prover prover = row_prover_of(frames);

	for (uint32_t i = 0; i < audit->graph->block_count; i++)
		prove_block(run, &prover, &finder, placed[i].block);
}

/*
 * With the sizes that new entries give, the audit may no longer follow a jump that it followed in the old
 * file. The row must then be the one that the old file's frames give. Returns how far that holds.
 */
static uint64_t skip_derived_row(struct proof_run *run, const struct cfi_fde *fde, struct address_range range)
{
	const struct binary *new = run->verifier->new;
	const struct mended_row *derived = survey_row_at(run->verifier->survey, range.start);

	if (!derived || !fde)
		return range.start;
	if (fde != run->loaded)
		unwinding_load(&run->unwinding, new, fde); /* it did once before */
	run->loaded = fde;

	const struct cfi_timeline *timeline = &run->unwinding.timeline;
	const struct cfi_kept_row *row = cfi_timeline_at(timeline, range.start);

	if (!cfi_kept_row_equal(row, derived->row))
		return range.start;
	return MIN(MIN(derived->end, fde->end), cfi_timeline_row_end(timeline, row));
}

/* The jump of a switch never runs if the stub before it ends with a jump of its own. */
static bool is_bypassed(const struct verifier *verifier, uint64_t address)
{
	const struct spread_switch *spread =
		sorted_find(SORTED(&verifier->survey->switches), address - WORD_SIZE);

	return spread && spread->scratch != REG_NONE &&
	       sorted_find(SORTED(&verifier->patches), spread->addition);
}

static void check_all_proven(struct proof_run *run, const struct audit *audit, struct address_range range)
{
	const struct code *code = &audit->object.code;

	while (range.start < range.end) {
		const struct cfi_fde *fde = cfi_table_find(&run->verifier->new->table, range.start);
		uint64_t next = code_skip_padding(code, range.start, range.end);

		if (run->proven.words && address_set_has(&run->proven, range.start)) {
			const struct code_area *area = code_area_at(code, range.start);

			next = address_set_find(
				&run->proven,
				(struct address_range){range.start, MIN(range.end, code_area_end(area))},
				false);
		} else if (is_bypassed(run->verifier, range.start)) {
			next = range.start + WORD_SIZE;
		} else if (survey_row_at(run->verifier->survey, range.start)) {
			next = skip_derived_row(run, fde, range);
		}
		if (next == range.start || audit->exploration.abandoned) {
			verifier_fault(run->verifier, FAULT_UNWIND, range.start,
				       "no function is known to run the code of this unwind row");
			next = fde ? fde->end : range.end;
		}
		range.start = next;
	}
}

static void add_remaining(struct verifier *verifier, enum fix fix, uint64_t function, uint64_t address,
			  const char *reason)
{
	struct verification *verification = verifier->verification;

	vector_push(&verification->remaining,
		    (struct unmended){function, address, fix, arena_string(&verification->arena, reason)});
	if (verification->additions.marks & FIX_BIT(fix))
		verifier_fault(verifier, FAULT_MARK, address, "the file is marked for %s, but: %s",
			       fix_name(fix), reason);
}

static bool is_newly_signed(const struct verifier *verifier, uint64_t address)
{
	const struct owned_range *range = sorted_floor(SORTED(&verifier->survey->signed_code), address);

	/* An exit follows the instruction that takes the frame down. */
	return range && address <= range->end && map_find(&verifier->signed_groups, range->function);
}

static void read_findings(struct verifier *verifier, const struct audit *audit, enum fix fix)
{
	const struct check *check = checks[fix_check(fix)];

	vector_for_each (finding, &audit->log.findings) {
		if (!check_has_rule(check, finding->rule) || finding->rule == check->absent_rule)
			continue;
		add_remaining(verifier, fix, finding->whole_file ? 0 : finding->function_address,
			      finding->whole_file ? 0 : finding->address, finding->message);
		if (finding->whole_file)
			continue;

		bool is_added = verifier_is_new_code(verifier, finding->address);

		if (fix == FIX_UNWIND &&
		    (is_added || needs_proof(verifier, finding->address, finding->address + 1)))
			verifier_fault(verifier, FAULT_UNWIND, finding->address, "%s", finding->message);
		if (fix == FIX_PAC_RET && (is_newly_signed(verifier, finding->address) ||
					   map_find(&verifier->signed_groups, finding->function_address)))
			verifier_fault(verifier, FAULT_SIGNING, finding->address, "%s", finding->message);
	}
	if (!(verifier->verification->additions.marks & FIX_BIT(fix)))
		return;
	vector_for_each (skip, &audit->log.skips)
		if (skip->checks >> fix_check(fix) & 1)
			add_remaining(verifier, fix, skip->function == NO_FUNCTION ? 0 : skip->function,
				      skip->hole.start, skip->hole.reason);
}

static void on_end(void *context, const struct audit *audit)
{
	struct proof_run *run = context;

	vector_for_each (range, &run->verifier->unproven)
		check_all_proven(run, audit, *range);
	fix_for_each (fix, run->verifier->audited)
		read_findings(run->verifier, audit, fix);
}

void verify_repair_by_audit(struct verifier *verifier)
{
	struct proof_run run = {.verifier = verifier};
	const struct audit_observer observer = {&run, on_function, on_end};
	struct audit_result result;
	struct error error;

	verifier->audited |= verifier->verification->additions.marks;
	verifier->audited |= verifier->unproven.count || verifier->code ? FIX_BIT(FIX_UNWIND) : 0;
	verifier->audited |= verifier->signed_groups.count ? FIX_BIT(FIX_PAC_RET) : 0;
	if (!verifier->audited)
		return;
	if (!audit_accepts(verifier->new->image, &error)) {
		verifier_fault(verifier, FAULT_HEADER, 0, "it cannot be audited: %s", error.message);
		return;
	}

	check_set needed = fixes_checks(verifier->audited);

	audit_image(verifier->new->image,
		    &(struct audit_options){.selected = needed, .required = needed, .observer = &observer},
		    &result);
	audit_result_deinit(&result);
	address_set_deinit(&run.proven);
	unwinding_deinit(&run.unwinding);
}

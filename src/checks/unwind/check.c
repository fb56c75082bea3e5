/* The unwind tables agree with the code. */
#include "analysis/signing.h"
#include "checks/unwind/clone.h"
#include "checks/unwind/describe.h"
#include "checks/unwind/entry.h"
#include "checks/unwind/judge.h"
#include "checks/unwind/rules.h"
#include "checks/unwind/walk.h"
#include "discover/thunks.h"
#include "object/unwind_tables.h"

static bool is_called_by_runtime_glue(const char *name)
{
	return strcmp(name, "__cxa_finalize") == 0 || strcmp(name, "__gmon_start__") == 0 ||
	       string_starts_with(name, "_ITM_") || strstr(name, "register_frame_info");
}

/* The C runtime's start-up and exit code has no tables in any program, and runs none of the program's. */
static bool is_runtime_glue(const struct function_audit *audit)
{
	const struct graph *graph = audit->graph;

	if (!function_has_evidence(audit->function, EVIDENCE_STARTUP))
		return false;
	for (const struct insn *insn = graph->insns; insn < graph->insns + graph->insn_count; insn++) {
		bool is_foreign =
			insn->flow == FLOW_CALL && callee_stub_slot(audit->object, insn_target(insn));
		const char *name = is_foreign ? callee_name_of_call(audit->object, graph, insn) : NULL;

		if (name && !is_called_by_runtime_glue(name) &&
		    audit->function->address != audit->object->entry_point)
			return false;
	}
	return true;
}

/* The half of a stub that binds lazily, with a jump that was never filled in. */
static bool is_unfinished_stub(const struct function_audit *audit)
{
	const struct insn *last = block_last(audit->graph, audit->graph->blocks);

	return audit->function->is_guessed && address_range_has(audit->object->stubs, last->address) &&
	       last->flow == FLOW_JUMP && insn_target(last) == insn_end(last);
}

/* Code that builds no frame needs no table. */
static bool needs_no_table(struct function_audit *audit)
{
	const struct function *function = audit->function;

	return !function->fde && !function->start && function->runs.count == 1 &&
	       !address_range_has(audit->object->stubs, function->address) && audit_is_frameless(audit) &&
	       function->runs.items[0].end <= object_extent(audit->object, function->address).limit &&
	       (audit->machine->link_register == REG_NONE || signing_form_of(function) == SIGNING_NOT_NEEDED);
}

/* Code that never changes the frame of its entry needs only the one row for that. */
static bool has_one_right_row(struct function_audit *audit)
{
	const struct function *function = audit->function;

	if (!function->fde || !function->start || function->runs.count != 1 ||
	    !audit_keeps_entry_frame(audit) || unwind_claims_frame(function))
		return false;

	CLEANUP(row_finder_deinit) struct row_finder finder;
	const struct unwind_subject subject = {
		.machine = audit->machine,
		.takes_shortcuts = true,
		.preserved = audit->machine->callee_saved & ~regset_of(audit->machine->stack_pointer),
	};

	row_finder_init(&finder, audit);
	return row_finder_seek(&finder, function->address) &&
	       finder.rows.row.end >= function->runs.items[0].end &&
	       unwind_is_plain(&subject, &finder.rows, frame_at_call(audit->machine, audit->scratch));
}

static bool passes_at_a_glance(struct function_audit *audit)
{
	return !audit->function->is_go && (needs_no_table(audit) || has_one_right_row(audit));
}

static struct outcome check_function(struct function_audit *audit)
{
	const struct function *function = audit->function;
	struct thunk thunk = thunk_at(audit->object, function->address);
	struct outcome outcome;

	if (function->is_go)
		return NOT_APPLICABLE("Go's runtime unwinds by tables of its own");
	if (!function->fde &&
	    (address_range_has(audit->object->stubs, function->address) || is_runtime_glue(audit)))
		return NOT_APPLICABLE("the toolchain adds this code, with no table, to every program");
	if (!function->start && function->fde &&
	    (thunk.flow || thunk_ends_at(audit->object, function->address)))
		return NOT_APPLICABLE("a thunk counts as part of the frame that it was called from");
	if (thunk.is_retpoline && thunk.flow == FLOW_INDIRECT_JUMP)
		return SKIPPED("thunk runs in the frame of whichever function jumps to it");
	if (is_unfinished_stub(audit))
		return NOT_APPLICABLE("the linker has left this stub unfinished, since nothing uses it");

	CLEANUP(row_finder_deinit) struct row_finder finder;

	row_finder_init(&finder, audit);

	const struct frame_analysis *frames = unwind_choose_frames(audit, &finder, &outcome);

	if (!frames)
		return outcome;
	outcome = unwind_walk(audit, frames, &finder);
	unwind_check_clones(audit, &finder);
	return outcome;
}

/*
 * For a case that cannot happen GCC jumps to an empty cold part, which is where the next function's
 * begins. So a part whose table fits one function is not blamed for failing to fit another.
 */
static bool blames_part_of_another(const struct audit *audit, const struct finding *finding)
{
	return audit_recalls(audit, MEMO_PART_MISFITS, finding->address) &&
	       audit_recalls(audit, MEMO_PART_FITS, finding->address) &&
	       string_starts_with(finding->rule->id, "unwind/");
}

/* A file that needs no other has no unwinder to throw with, so for it this is like having no table. */
static void report_out_of_reach(struct audit *audit)
{
	const struct rule *rule =
		audit->object.needs_other_files ? &rule_unwind_damaged : &rule_unwind_missing;
	struct finding *finding = audit_report_in_file(audit, rule, UINT64_MAX, 0);

	finding->whole_file = true;
	finding->message =
		"no PT_GNU_EH_FRAME header leads an unwinder to the tables: link with --eh-frame-hdr";
}

/* Which code a damaged record was about is not known, so its finding is for the whole file. */
static struct outcome check_file(struct audit *audit)
{
	struct cfi_table *table = &audit->object.unwind;

	audit_retract(audit, blames_part_of_another, "branch into another function's frame");
	unwind_tables_check_index(table, audit->image);
	if (unwind_tables_are_out_of_reach(table, audit->image))
		report_out_of_reach(audit);
	vector_for_each (damage, &table->damage) {
		/* The number only keeps the findings apart. */
		audit_report_in_file(audit, &rule_unwind_damaged, (uint64_t)(damage - table->damage.items), 0)
			->whole_file = true;
		unwind_describe_damage(&audit->log, damage);
	}
	return JUDGED;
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

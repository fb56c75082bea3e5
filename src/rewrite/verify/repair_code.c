/* Every changed word of a repair is a pad or a jump to a stub, at a place where the old file's survey allows
 * it. */
#include "rewrite/verify/repair_stubs.h"

static bool may_be_detour(const struct survey *survey, uint64_t address)
{
	return sorted_find(SORTED(&survey->signing_steps), address) ||
	       sorted_find(SORTED(&survey->rerouted), address) ||
	       sorted_find(SORTED(&survey->switches), address) ||
	       sorted_find(SORTED(&survey->makers), address);
}

/* Gives how many patches it has dealt with. */
static size_t check_patch(struct stub_check *check, const uint64_t *patch)
{
	struct verifier *verifier = check->verifier;
	const struct pad_site *pad = sorted_find(SORTED(&verifier->survey->pads), *patch);
	uint64_t next = *patch + WORD_SIZE;
	struct insn insn;

	binary_decode(verifier->new, *patch, &insn);
	if (insn.flow == FLOW_JUMP && may_be_detour(verifier->survey, *patch)) {
		stub_check_detour(check, *patch, next, insn_target(&insn));
		return 1;
	}
	if (!pad || insn.op != OP_PAD || insn.pad != (pad->kinds | LANDS_LINKER_JUMP)) {
		verifier_fault(verifier, FAULT_PATCH, *patch, "nothing calls for this change to the code");
		return 1;
	}
	verifier->verification->additions.pads++;
	if (!pad->needs_stub)
		return 1;
	binary_decode(verifier->new, next, &insn);
	if (insn.flow != FLOW_JUMP || patch == vector_last(&verifier->patches) || patch[1] != next) {
		verifier_fault(verifier, FAULT_PATCH, *patch,
			       "nothing runs the instruction that this pad replaced");
		return 1;
	}
	stub_check_same_row(check, next, *patch);
	stub_check_detour(check, *patch, next + WORD_SIZE, insn_target(&insn));
	return 2;
}

static bool has_same_sites(struct stub_check *check, const struct cfi_handlers *old,
			   const struct cfi_handlers *new)
{
	if (old->sites.count != new->sites.count)
		return false;
	for (size_t i = 0; i < old->sites.count; i++) {
		const struct cfi_call_site *old_site = &old->sites.items[i];
		struct cfi_call_site site = new->sites.items[i];

		if (site.landing_pad && old_site->landing_pad) {
			stub_check_pad(check, site.landing_pad, old_site->landing_pad, LANDS_JUMP);
			site.landing_pad = old_site->landing_pad;
		}
		if (site.start != old_site->start || site.end != old_site->end ||
		    !cfi_handlers_act_alike(old, old_site, new, &site))
			return false;
	}
	return true;
}

static void check_handlers(struct stub_check *check, uint64_t start)
{
	struct unwind_state old = unwind_state_at(&check->matcher.old, start);
	struct unwind_state new = unwind_state_at(&check->matcher.new, start);

	if (old.row && new.row &&
	    (old.fde->lsda == new.fde->lsda || has_same_sites(check, old.handlers, new.handlers)))
		return;
	verifier_fault(check->verifier, FAULT_LANDING_PAD, start,
		       "the exception table does not lead to the old handlers, for the same types");
}

static void check_new_names(struct stub_check *check)
{
	struct verifier *verifier = check->verifier;
	size_t makers = 0;

	vector_for_each (function, &verifier->survey->renamed)
		if (verifier_new_name(verifier, *function) != *function)
			stub_check_pad(check, verifier_new_name(verifier, *function), *function, LANDS_CALL);
	vector_for_each (maker, &verifier->survey->makers)
		makers += verifier_new_name(verifier, maker->value) != maker->value;
	if (makers != check->renamed_makers)
		verifier_fault(verifier, FAULT_PATCH, 0,
			       "some code still takes the old address of a function that has a new one");
}

static void check_groups(struct verifier *verifier)
{
	CLEANUP(map_deinit) struct map sizes = {0};

	vector_for_each (step, &verifier->survey->signing_steps)
		++*map_insert(&sizes, step->group);
	vector_for_each (step, &verifier->survey->signing_steps) {
		const uint64_t *count = map_find(&verifier->signed_groups, step->group);

		if (count && *count != *map_find(&sizes, step->group))
			verifier_fault(verifier, FAULT_SIGNING, step->address,
				       "the function is signed on some paths only");
	}
	verifier->verification->additions.signed_functions = verifier->signed_groups.count;
}

/* Zeros trap, and only fill the gaps. */
static void check_all_reached(const struct stub_check *check)
{
	const struct region *code = check->verifier->code;

	for (size_t at = 0; at < code->bytes.size; at += WORD_SIZE) {
		if (!check->is_reached[at / WORD_SIZE] && read_word(code->bytes.data + at)) {
			verifier_fault(check->verifier, FAULT_INSTRUCTION, code->address + at,
				       "nothing leads to this added code");
			return;
		}
	}
}

void verify_repaired_code(struct verifier *verifier)
{
	AUTO_FREE bool *is_reached = memory_zeroed(
		verifier->code ? verifier->code->bytes.size / WORD_SIZE + 1 : 1, sizeof *is_reached);
	struct stub_check check = {.verifier = verifier, .is_reached = is_reached};

	unwind_matcher_init(&check.matcher, verifier);
	for (size_t i = 0; i < verifier->patches.count;)
		i += check_patch(&check, &verifier->patches.items[i]);
	vector_for_each (start, &verifier->survey->rehandled)
		check_handlers(&check, *start);
	check_new_names(&check);
	check_groups(verifier);
	if (verifier->code && !verifier->verification->faults.count)
		check_all_reached(&check);
	unwind_matcher_deinit(&check.matcher);
}

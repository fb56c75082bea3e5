/* The pads that code needs because its address is known to other code. */
#include "checks/landing_pads/pads.h"
#include "discover/callees.h"

enum {
	LONGEST_PATCH_AREA = 64 /* bytes */
};

struct target_check {
	struct audit *audit;
	const struct pad_rules *rules;
	struct unwind_claims claims;
	struct address_set explained; /* the targets and the known branches that have been looked at */
	bool takes_jump_pad;          /* some pointer leads to a pad for jumps */
};

/* Reports the target unless its pad is one of `accepted`; returns whether it did. */
static bool check_target(struct target_check *check, uint64_t target, unsigned accepted, const char *message)
{
	struct audit *audit = check->audit;
	unsigned pad = code_pad_at(&audit->object.code, target);
	uint64_t function = exploration_function_at(&audit->exploration, target);

	address_set_add(&check->explained, target);
	if ((pad & accepted) || !code_at(&audit->object.code, target).size)
		return false;
	audit_report_in_file(audit, pad_rule_for(check->rules, pad), target, function ? function : target)
		->message = pad ? "function starts with a pad for jumps, which calls may not use" : message;
	return true;
}

static void check_entrances(struct target_check *check)
{
	static const struct {
		unsigned accepted;
		const char *message;
	} needs[] = {
		[ENTRANCE_EXPORT] = {LANDS_CALL, "exported function has no landing pad"},
		[ENTRANCE_UNTYPED_EXPORT] = {LANDS_ANY, "exported function has no landing pad"},
		[ENTRANCE_RESOLVER] = {LANDS_CALL, "ifunc resolver has no landing pad"},
		[ENTRANCE_ENTRY_POINT] = {LANDS_ANY, "entry point has no landing pad"},
		[ENTRANCE_INIT] = {LANDS_CALL, "init function has no landing pad"},
		[ENTRANCE_FINI] = {LANDS_CALL, "fini function has no landing pad"},
		[ENTRANCE_LAZY_STUB] = {LANDS_ANY, "stub for lazy binding has no landing pad"},
		[ENTRANCE_STAND_IN] = {LANDS_CALL,
				       "stub whose address stands for a function's has no landing pad"},
	};
	const struct audit *audit = check->audit;

	vector_for_each (entrance, &audit->object.entrances) {
		/* A marker such as _etext lies outside the code that runs. */
		if (entrance->kind == ENTRANCE_UNTYPED_EXPORT &&
		    !address_set_has(&audit->exploration.covered, entrance->address))
			continue;
		if (entrance->kind == ENTRANCE_UNTYPED_EXPORT &&
		    !address_set_has(&audit->program.entries, entrance->address)) {
			if (!code_pad_at(&audit->object.code, entrance->address))
				audit_skip_in_file(check->audit, entrance->address,
						   "exported label has no landing pad");
			continue;
		}
		check_target(check, entrance->address, needs[entrance->kind].accepted,
			     needs[entrance->kind].message);
	}
}

/* How sure it is that a branch will use an address. */
enum taking {
	TAKEN_PERHAPS,  /* a number that looks like it */
	TAKEN_BY_CODE,  /* which may only want to compare it with the pc, or to name a place in a report */
	TAKEN_BY_TABLE, /* it stands in the program's own data */
};

/* The sweep takes a function's leading nops for padding. */
static bool is_padding_before_entry(const struct audit *audit, uint64_t address)
{
	const struct code *code = &audit->object.code;

	if (address_set_has(&audit->exploration.covered, address) || !code_at(code, address).size)
		return false;

	uint64_t entry = code_skip_padding(code, address, address + LONGEST_PATCH_AREA);
	struct insn first;

	return code_decode(code, address, &first) && first.op == OP_NOP &&
	       address_set_has(&audit->program.entries, entry) && !object_start_at(&audit->object, entry) &&
	       !code_pad_at(code, entry);
}

/* Returns whether it has made a finding. */
static bool check_taken_address(struct target_check *check, uint64_t target, enum taking taking)
{
	static const char message[] = "function whose address is taken has no landing pad";
	struct audit *audit = check->audit;
	const struct object *object = &audit->object;
	bool is_entry = address_set_has(&audit->program.entries, target) ||
			(taking != TAKEN_PERHAPS && is_padding_before_entry(audit, target));
	const struct start *start = object_start_at(object, target);
	bool is_function = is_entry || (start && !address_set_has(&audit->exploration.covered, target));

	/* The function's own edges have been checked, and what no function covers is not called checked. */
	if (address_set_has(&audit->exploration.jump_targets, target) ||
	    (!is_function &&
	     (taking == TAKEN_PERHAPS || !address_set_has(&audit->exploration.covered, target))))
		return false;

	unsigned pad = code_pad_at(&object->code, target);

	check->takes_jump_pad |= pad & LANDS_JUMP;
	if ((pad & (is_function && start ? LANDS_CALL : LANDS_ANY)) ||
	    callee_returns_from_signal(object, target))
		return false;

	enum claim_kind claim = claimed_frame(&check->claims, target).state;

	if (claim != CLAIMS_NO_CALLER && (is_function || (taking == TAKEN_BY_TABLE && claim != CLAIMS_FRAME)))
		return check_target(check, target, start ? LANDS_CALL : LANDS_ANY, message);
	audit_skip_in_file(audit, target, "address is taken, and has no landing pad");
	return false;
}

static void check_known_branch(struct target_check *check, const struct reference *reference)
{
	struct audit *audit = check->audit;
	unsigned pad = code_pad_at(&audit->object.code, reference->target);
	struct insn branch;

	code_decode(&audit->object.code, reference->source, &branch);
	address_set_add(&check->explained, reference->source);
	address_set_add(&check->explained, reference->target);

	unsigned needed = audit->machine->landing_kind(&branch);

	if (needed == 0 || (pad & needed))
		return;
	if (pad) {
		audit_report_in_file(audit, pad_rule_for(check->rules, pad), branch.address,
				     exploration_function_at(&audit->exploration, branch.address));
		audit_add_witness(&audit->log, reference->target,
				  "it can go to this pad, which is of another kind");
	} else if (check_target(check, reference->target, needed,
				"target of an indirect branch has no landing pad")) {
		audit_add_witness(&audit->log, branch.address, "the branch is here");
	}
}

static void check_taken_addresses(struct target_check *check)
{
	struct audit *audit = check->audit;
	uint64_t last_target = 0;

	vector_for_each (stored, &audit->object.stored) {
		bool is_in_slot = address_range_has(audit->object.slots, stored->slot);
		enum taking taking = !stored->relocated ? TAKEN_PERHAPS
				     : is_in_slot       ? TAKEN_BY_CODE
							: TAKEN_BY_TABLE;

		if (stored->target == last_target || !check_taken_address(check, stored->target, taking))
			continue;
		last_target = stored->target;
		audit_add_witness(&audit->log, stored->slot, "its address is stored here");
	}
	vector_for_each (reference, &audit->exploration.references) {
		if (reference->kind == REFERENCE_BRANCH)
			check_known_branch(check, reference);
		else if (reference->kind == REFERENCE_ESCAPES &&
			 check_taken_address(check, reference->target,
					     reference->is_number ? TAKEN_PERHAPS : TAKEN_BY_CODE))
			audit_add_witness(&audit->log, reference->source, "its address is taken here");
	}
}

/*
 * Functions start with a pad for calls, so a jump of another kind to a pointer kills the program, unless
 * the pointer is to a pad for jumps. A file without the mark is not yet written to that convention.
 */
static void check_jumps_to_pointers(struct target_check *check)
{
	struct audit *audit = check->audit;

	vector_for_each (memo, &audit->log.memos) {
		if (memo->check != audit->check || address_set_has(&check->explained, memo->address))
			continue;
		if (check->takes_jump_pad || memo->kind == MEMO_JUMP_ELSEWHERE)
			audit_skip_in_file(audit, memo->address,
					   "jump to an unknown place that needs a pad for jumps");
		else
			audit_report_in_file(audit, check->rules->wrong, memo->address, memo->function)
				->message =
				"tail call goes through a register that a function's pad does not accept";
	}
}

/* Go's type data names methods by offsets that nothing here reads. */
static void doubt_go_functions(struct target_check *check)
{
	const struct object *object = &check->audit->object;

	vector_for_each (start, &object->starts)
		if (start->is_go && !address_set_has(&check->explained, start->address) &&
		    !code_pad_at(&object->code, start->address))
			audit_skip_in_file(check->audit, start->address,
					   "no landing pad, and a computed address may lead here");
}

struct outcome landing_pads_check_file(struct audit *audit, const struct pad_rules *rules)
{
	struct target_check check = {audit, rules, .claims = {.object = &audit->object}};

	address_set_init(&check.explained, &audit->object.code);
	check_entrances(&check);
	check_taken_addresses(&check);
	if (audit->object.is_marked[rules->protection])
		check_jumps_to_pointers(&check);
	if (audit->object.is_marked[rules->protection] || audit_is_required(audit, audit->check)) {
		landing_pads_check_unreached(audit, &check.explained);
		doubt_go_functions(&check);
	}
	address_set_deinit(&check.explained);
	unwind_claims_deinit(&check.claims);
	return JUDGED;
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

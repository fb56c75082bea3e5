#include "discover/transfers.h"

#include "discover/callees.h"
#include "discover/thunks.h"

enum {
	SHORTEST_WITH_LATE_SAVES = 56, /* bytes of an unwind entry's instructions */
	NEIGHBOURHOOD = 4096,          /* bytes around a function without a size */
	LONGEST_PADDING = 64,          /* bytes between a function's last call and its declared end */
};

static void add_lead(struct tracer *tracer, uint64_t address, enum evidence evidence)
{
	const struct program *program = tracer->program;

	if (!address_set_has(evidence == EVIDENCE_CALLED ? &program->called : &program->jumped_to, address))
		tracer_push(tracer, &tracer->function.leads, (struct lead){address, evidence});
}

/* Jumps */

/*
 * Where nothing gives sizes, a jump with no frame that leaves the neighbourhood goes to another
 * function. Code made only of such jumps, as Haskell's is, would else be one function many times over.
 */
static bool leaves_unsized_code(const struct tracer *tracer, const struct run *run, const struct insn *jump)
{
	uint64_t target = insn_target(jump);

	if (jump->flow != FLOW_JUMP || run->position.stack.sp != 0 || run->covering ||
	    tracer->extent.covering || tracer_has(tracer, target) ||
	    object_extent(tracer->object, target).covering)
		return false;
	return target + NEIGHBOURHOOD < tracer->function.address || target > jump->address + NEIGHBOURHOOD;
}

/* A run sees a loop only once, so it cannot tell where one that probes the stack ends. */
static bool tests_probe_loop(const struct tracer *tracer, const struct run *run, const struct insn *branch)
{
	return branch > tracer_insn(tracer, run->first) &&
	       regset_has(branch[-1].reads, tracer->machine->stack_pointer) && branch[-1].op == OP_SUB &&
	       branch[-1].dst == REG_NONE && !branch[-1].memory.kind && branch->flow == FLOW_BRANCH &&
	       run->position.stack.sp < 0;
}

/*
 * A path that cannot be taken still needs a target. Clang sends it to the end of the function. GCC sends it
 * to an empty cold part, whose address is that of whatever comes next:
 *
 *	cmp $4,%edi
 *	ja f.cold	# also the address of g.cold
 *
 * So a jump to a start that claims another frame is wrong, or the claim is. Only code can tell which: the
 * claim is right if it fits another function that runs the part. See
 *tests/checks/unwind/test_unwind_check.py.
 */
static enum block_exit judge_misfit(struct tracer *tracer, const struct pending_edge *edge, bool in_frame)
{
	const struct program *program = tracer->program;
	bool is_entry = address_set_has(&program->entries, edge->to);

	if (!is_entry && !program->parts_are_settled) {
		tracer->function.awaits_owners = true;
		return BLOCK_DIES;
	}
	if (is_entry ? tracer_insn(tracer, edge->from)->flow == FLOW_BRANCH
		     : address_set_has(&program->owned_parts, edge->to)) {
		tracer_doubt(tracer, edge->from, "branch into another function's frame");
		return BLOCK_DIES;
	}
	return in_frame ? BLOCK_STAYS : BLOCK_TAIL_CALLS;
}

static enum block_exit judge_far_jump(struct tracer *tracer, const struct run *run,
				      const struct pending_edge *edge)
{
	const struct object *object = tracer->object;
	const struct insn *jump = tracer_insn(tracer, edge->from);
	bool in_frame = tracer_is_in_frame(tracer, run->position, jump->address);

	if (edge->to == tracer->function.address)
		return BLOCK_STAYS;
	if (in_frame && run->covering && run->covering->fde && edge->to == run->covering->end &&
	    !tracer_may_own(tracer, edge->to)) {
		tracer_doubt(tracer, edge->from, "branch past the end of its function");
		return BLOCK_DIES;
	}
	if (!code_at(&object->code, edge->to).size)
		return object_import_at(object, edge->to) ? BLOCK_TAIL_CALLS : BLOCK_STAYS;
	/* With the frame in place, the target is a shared tail, whatever its symbol says. */
	if ((!in_frame && address_set_has(&tracer->program->entries, edge->to)) ||
	    leaves_unsized_code(tracer, run, jump))
		return BLOCK_TAIL_CALLS;
	if (!tracer_is_in_main_part(tracer, edge->to) && callee_stub_slot(object, edge->to))
		return BLOCK_TAIL_CALLS;
	if (object_start_at(object, edge->to) && tracer_claim_misfits(tracer, edge))
		return judge_misfit(tracer, edge, in_frame);
	return BLOCK_STAYS;
}

void follow_jump(struct tracer *tracer, struct run *run, uint32_t index)
{
	const struct insn *jump = tracer_insn(tracer, index);

	if (tests_probe_loop(tracer, run, jump))
		run->position.stack.sp = STACK_UNKNOWN;

	struct pending_edge edge = {insn_target(jump),    index,         EDGE_TAKEN,
				    EVIDENCE_INSTRUCTION, run->position, false};
	enum block_exit exit = BLOCK_STAYS;

	/* Within a function that has a size, a jump needs no judging. */
	if (!tracer->extent.covering || !tracer_is_in_main_part(tracer, edge.to)) {
		exit = tracer->store.exits.items[index] = judge_far_jump(tracer, run, &edge);
		/* An unused veneer jumps into a frame that it has not built. */
		if (tracer->function.is_guessed && run->position.stack.sp == 0 &&
		    !object_start_at(tracer->object, edge.to))
			tracer->function.implausible |=
				claimed_frame(&tracer->claims, edge.to).state == CLAIMS_FRAME;
	}
	if (exit == BLOCK_STAYS)
		vector_push(&tracer->pending, edge);
	else if (exit == BLOCK_TAIL_CALLS)
		add_lead(tracer, edge.to, EVIDENCE_JUMPED_TO);
}

static bool is_another_function(const struct tracer *tracer, uint64_t target)
{
	if (!tracer_is_in_main_part(tracer, target) && address_set_has(&tracer->program->entries, target))
		return true;
	return !tracer_may_own(tracer, target);
}

static void follow_indirect_jump(struct tracer *tracer, const struct run *run, uint32_t index)
{
	const struct insn *jump = tracer_insn(tracer, index);
	uint64_t address = callee_slot(tracer_insn(tracer, run->first), jump);
	struct slot slot = object_slot(tracer->object, address);

	if (address && !slot.kind)
		object_read_pointer(tracer->object, address, &slot.target);
	/* The head of the linker's stubs always leaves, even if `repair` has parted its jump from its load.
	 */
	if (address ? is_another_function(tracer, slot.target)
		    : tracer->function.parts.count &&
			      address_range_has(tracer->object->stubs, tracer->function.address)) {
		tracer->store.exits.items[index] = BLOCK_TAIL_CALLS;
		return;
	}
	tracer->store.exits.items[index] = BLOCK_IS_LOST;
	tracer->open.has_computed_branch |=
		run->position.stack.sp == 0 && callee_is_computed(tracer_insn(tracer, run->first), jump);
	tracer_push(tracer, &tracer->open.jumps,
		    (struct open_jump){index, run->position,
				       .in_frame = tracer_is_in_frame(tracer, run->position, jump->address)});
}

/* Calls */

/* Gives false, for the convenience of its callers. */
static bool stop_path(struct tracer *tracer, const struct run *run, uint32_t index, enum stop_cause cause)
{
	struct dead_end end = {tracer_edge_on(tracer, index, run->position), cause,
			       !run->covering && cause == STOP_PROVEN};

	tracer->store.exits.items[index] = BLOCK_DIES;
	if (end.edge.to < run->limit)
		tracer_push(tracer, &tracer->open.dead_ends, end);
	return false;
}

/* It returns twice, so GCC puts a pad after the call, although both returns are plain ones. */
static bool calls_vfork(const struct object *object, const struct insn *insn)
{
	const char *name = insn->flow == FLOW_CALL ? callee_name(object, insn_target(insn)) : NULL;

	return name && strcmp(name + strspn(name, "_"), "vfork") == 0;
}

/* Whether the function ends after this instruction: by its size, or because another starts there. */
static bool is_last(const struct tracer *tracer, const struct run *run, const struct insn *insn)
{
	const struct program *program = tracer->program;

	if (run->covering && insn_end(insn) + LONGEST_PADDING < run->limit)
		return false;

	uint64_t next = code_skip_padding(program->code, insn_end(insn), run->limit);

	if (next == run->limit)
		return !run->covering || next == run->covering->end;
	if (run->covering ||
	    (tracer->function.comebacks.count && vector_last(&tracer->function.comebacks)->address == next))
		return false;
	return address_set_has(&program->entries, next) ||
	       ((code_pad_at(program->code, next) & LANDS_CALL) && !calls_vfork(tracer->object, insn)) ||
	       sorted_find(SORTED(&tracer->object->stored), next);
}

static bool rows_differ(struct tracer *tracer, uint64_t call, uint64_t next)
{
	return !claims_allow_jump(&tracer->claims, call, next) ||
	       claimed_frame(&tracer->claims, call).saves != claimed_frame(&tracer->claims, next).saves;
}

static bool row_changes_after(struct tracer *tracer, const struct insn *call, uint64_t limit)
{
	uint64_t next = code_skip_padding(tracer->program->code, insn_end(call), limit);

	return next < limit && rows_differ(tracer, call->address, next);
}

/* What is known of a callee, whoever calls it. Bit-fields keep it in one register. */
struct prospect {
	bool can_return : 1;
	bool is_final : 1; /* some function ends by calling it */
	bool shares_frame : 1;
	enum comeback_kind comeback : 2;
};

static const struct prospect ORDINARY = {.can_return = true};

static bool is_ordinary(struct prospect prospect)
{
	return prospect.can_return && !prospect.is_final && !prospect.shares_frame && !prospect.comeback;
}

static struct prospect examine_slot(struct tracer *tracer, uint64_t slot)
{
	if (!call_through_slot_returns(&tracer->returns, slot))
		return (struct prospect){0};
	return (struct prospect){
		.can_return = true,
		.is_final = map_find(&tracer->program->final_callees, slot),
		.comeback = callee_comeback(tracer->object, 0, slot),
	};
}

static struct prospect examine_callee(struct tracer *tracer, uint64_t callee)
{
	const struct object *object = tracer->object;
	uint64_t slot = callee_stub_slot(object, callee);
	bool is_linkers = slot && address_range_has(object->stubs, callee);

	if (!(is_linkers ? call_through_slot_returns(&tracer->returns, slot)
			 : call_returns(&tracer->returns, callee)))
		return (struct prospect){0};
	return (struct prospect){
		.can_return = true,
		.is_final = callee && map_find(&tracer->program->final_callees, callee),
		.shares_frame = !is_linkers && callee_may_share_frame(object, callee),
		.comeback = callee_comeback(object, callee, slot),
	};
}

/* The threads share the answer for an ordinary callee. Each remembers the few others for itself. */
static struct prospect recall_callee(struct tracer *tracer, uint64_t callee)
{
	const struct program *program = tracer->program;

	if (address_set_has(&program->ordinary, callee))
		return ORDINARY;

	const uint64_t *known = map_find(&tracer->prospects, callee);
	struct prospect prospect;

	if (known) {
		memcpy(&prospect, known, sizeof prospect);
		return prospect;
	}
	prospect = examine_callee(tracer, callee);
	if (is_ordinary(prospect) && code_at(program->code, callee).size)
		address_set_add(&program->ordinary, callee);
	else
		memcpy(map_insert(&tracer->prospects, callee), &prospect, sizeof prospect);
	return prospect;
}

static struct prospect examine_call(struct tracer *tracer, const struct run *run, const struct insn *call)
{
	const struct insn *first = tracer_insn(tracer, run->first);
	uint64_t callee = function_callee(&tracer->function, call);

	if (!callee && call->flow != FLOW_CALL) {
		uint64_t slot = callee_slot(first, call);

		tracer->open.has_computed_branch |= callee_is_computed(first, call);
		return slot ? examine_slot(tracer, slot) : ORDINARY;
	}
	/* A linker may turn a call of a missing weak function into one of the next instruction. */
	if (callee == insn_end(call) && tracer->machine->link_register != REG_NONE && callee < run->limit)
		return ORDINARY;
	add_lead(tracer, callee, EVIDENCE_CALLED);
	return tracer->program->takes_shortcuts ? recall_callee(tracer, callee)
						: examine_callee(tracer, callee);
}

static bool calls_foreign_code(const struct object *object, const struct insn *call)
{
	return call->flow != FLOW_CALL || !code_area_at(&object->code, insn_target(call)) ||
	       callee_stub_slot(object, insn_target(call));
}

/* GCC lets one call site span calls that cannot throw, even where fewer registers are saved. */
static bool is_claimed_not_to_throw(struct tracer *tracer, const struct insn *call, uint64_t handler)
{
	return claimed_frame(&tracer->claims, call->address).saves !=
		       claimed_frame(&tracer->claims, handler).saves &&
	       (calls_foreign_code(tracer->object, call) ||
		function_call_writes(&tracer->function, call) != ~(regset)0);
}

bool follow_call(struct tracer *tracer, const struct run *run, uint32_t index)
{
	const struct insn *call = tracer_insn(tracer, index);
	const struct cfi_fde *fde = run->covering ? run->covering->fde : NULL;
	struct prospect prospect = examine_call(tracer, run, call);
	uint64_t handler = fde && fde->lsda ? claimed_landing_pad(&tracer->claims, insn_end(call) - 1) : 0;

	tracer_push(tracer, &tracer->function.calls, index);
	tracer->function.calls_outlined |= prospect.shares_frame;
	if (prospect.comeback)
		tracer_push(tracer, &tracer->function.comebacks,
			    (struct comeback){insn_end(call), prospect.comeback});
	if (handler && !(tracer->reads_rows && is_claimed_not_to_throw(tracer, call, handler)))
		tracer_push(tracer, &tracer->open.handlers,
			    (struct pending_edge){handler, index, EDGE_EXCEPTION, EVIDENCE_UNWIND_CLAIM,
						  run->position, false});
	if (!prospect.can_return)
		return stop_path(tracer, run, index, STOP_PROVEN);
	if (is_last(tracer, run, call)) {
		/* A compiler saves the link register first, but assembly may run on into the next function.
		 */
		if (run->position.stack.sp == 0 &&
		    (call->writes & regset_of(tracer->machine->link_register)) &&
		    !function_has_evidence(&tracer->function, EVIDENCE_STARTUP))
			tracer_doubt(tracer, index, "function ends with a call that may return");
		tracer->store.exits.items[index] = BLOCK_DIES;
		return false;
	}
	if (fde && (prospect.is_final || (tracer->reads_rows && row_changes_after(tracer, call, run->limit))))
		return stop_path(tracer, run, index,
				 calls_foreign_code(tracer->object, call) ? STOP_FOREIGN : STOP_CLAIMED);
	return true;
}

/* Whether only some paths save a register, so that frames can differ while sp is the same. */
static bool saves_late(const struct tracer *tracer)
{
	const struct machine *machine = tracer->machine;
	const struct insn *insn = tracer->store.insns.items;
	const struct insn *end = insn + tracer->store.insns.count;
	regset sp = regset_of(machine->stack_pointer);
	regset untouched = machine->callee_saved & ~sp;
	regset written = 0;

	/* The prologue ends at the first branch after sp has moved. */
	for (; insn < end && !((written & sp) && insn->flow == FLOW_BRANCH); insn++) {
		written |= insn->writes;
		untouched &= ~(insn->reads | insn->writes);
	}
	for (; insn < end; insn++)
		if ((insn->reads & untouched) && insn->op == OP_STORE)
			return true;
	return false;
}

/*
 * A changed row after a call claims that it fails to return for its arguments, as error(1, ...) does.
 * That matters only where other code goes on there too, with another frame, so most functions never
 * need their rows read.
 */
bool rows_doubt_a_call(struct tracer *tracer)
{
	const struct insn_store *store = &tracer->store;

	if (!tracer->function.fde)
		return false;

	bool saves_differ =
		tracer->function.fde->instructions_size >= SHORTEST_WITH_LATE_SAVES && saves_late(tracer);

	if (saves_differ && tracer->function.fde->lsda)
		return true;
	if (!saves_differ && !tracer->function.paths_disagree && tracer->open.jumps.count == 0)
		return false;
	vector_for_each (index, &tracer->function.calls) {
		if (store->exits.items[*index] != BLOCK_STAYS)
			continue;

		const struct insn *call = tracer_insn(tracer, *index);
		uint32_t next = store_find(store, insn_end(call));

		while (next != NO_INSN && !store->reached_by.items[next] &&
		       store->insns.items[next].op == OP_NOP)
			next = store_find(store, insn_end(&store->insns.items[next]));
		if (next != NO_INSN && (store->reached_by.items[next] || tracer->open.jumps.count) &&
		    rows_differ(tracer, call->address, store->insns.items[next].address))
			return true;
	}
	return false;
}

/* The rest */

/* Turns a jump to a thunk into the indirect jump or the return that it stands for. */
static bool see_through_thunk(struct tracer *tracer, uint32_t index)
{
	struct insn *jump = &tracer->store.insns.items[index];
	uint64_t target = insn_target(jump);
	struct thunk thunk =
		tracer_is_in_main_part(tracer, target) ? (struct thunk){0} : thunk_at(tracer->object, target);

	if (!thunk.is_retpoline)
		return false;
	add_lead(tracer, target, EVIDENCE_JUMPED_TO);
	jump->flow = thunk.flow;
	jump->target_reg = thunk.target_reg;
	jump->immediate = 0;
	jump->attributes |= INSN_UNTRACKED;
	return true;
}

bool follow_stop(struct tracer *tracer, struct run *run, uint32_t index)
{
	const struct insn *insn = tracer_insn(tracer, index);
	int32_t sp = run->position.stack.sp;

	switch (insn->flow) {
	case FLOW_NEXT:
		return !system_call_is_final(tracer->machine, tracer_insn(tracer, run->first), insn) ||
		       stop_path(tracer, run, index, STOP_PROVEN);
	case FLOW_JUMP:
		if (see_through_thunk(tracer, index))
			return follow_stop(tracer, run, index);
		follow_jump(tracer, run, index);
		return false;
	case FLOW_INDIRECT_JUMP:
		follow_indirect_jump(tracer, run, index);
		return false;
	case FLOW_RETURN:
		tracer->store.exits.items[index] = BLOCK_RETURNS;
		tracer->open.reaches_return = true;
		tracer->function.implausible |= sp != 0 && sp != STACK_UNKNOWN;
		return false;
	case FLOW_TRAP:
		return stop_path(tracer, run, index,
				 tracer->machine->is_breakpoint(insn) && !is_last(tracer, run, insn)
					 ? STOP_BREAKPOINT
					 : STOP_PROVEN);
	default:
		tracer_lose_track(tracer, index, "unknown instruction");
		return false;
	}
}

/* Assembly falls through into the next function; a compiler stops where code cannot be reached. */
bool follow_over_limit(struct tracer *tracer, const struct run *run, uint32_t index)
{
	const struct object *object = tracer->object;
	const struct insn *insn = tracer_insn(tracer, index);
	enum block_exit *exit = &tracer->store.exits.items[index];
	uint64_t next = insn_end(insn);
	uint64_t limit = object_extent(object, next).limit;
	bool at_end_of_code = code_at(&object->code, next).size == 0;
	bool in_frame = tracer_is_in_frame(tracer, run->position, insn->address);
	bool meets_start =
		object_start_at(object, next) || code_skip_padding(&object->code, next, limit) == limit;

	if (run->covering && next >= run->covering->end &&
	    (at_end_of_code || (meets_start && (in_frame || run->position.is_signed)))) {
		tracer_doubt(tracer, index, "runs past the end of its function");
		*exit = *exit == BLOCK_STAYS ? BLOCK_DIES : *exit;
		return false;
	}
	if (at_end_of_code) {
		tracer_lose_track(tracer, index, "runs past the end of its section");
		return false;
	}
	tracer->function.implausible |= tracer->function.is_guessed;
	if (in_frame || insn->flow != FLOW_NEXT || !address_set_has(&tracer->program->entries, next))
		return true;
	*exit = BLOCK_TAIL_CALLS;
	add_lead(tracer, next, EVIDENCE_JUMPED_TO);
	return false;
}

/* Where a jump, a call or a return leads: within the function, out of it, or nowhere. */
#include "program/callees.h"
#include "program/run.h"

enum {
	NEIGHBOURHOOD = 4096, /* bytes around a function without a size */
	LONGEST_PADDING = 64, /* bytes between a function's last call and its declared end */
};

/*
 * Where nothing gives sizes, a jump with no frame that leaves the neighbourhood goes to another
 * function. Code made only of such jumps, as Haskell's is, would else be one function many times over.
 */
static bool leaves_unsized_code(const struct function_builder *builder, const struct run *run,
				const struct insn *jump)
{
	uint64_t target = insn_target(jump);

	if (jump->flow != FLOW_JUMP || run->state.stack.sp != 0 || run->covering ||
	    builder->extent.covering || builder_find(builder, target) != NO_INSN ||
	    program_start_covering(builder->program, target))
		return false;
	return target + NEIGHBOURHOOD < builder->function.address || target > jump->address + NEIGHBOURHOOD;
}

static bool is_tail_call(struct function_builder *builder, const struct run *run, const struct insn *jump)
{
	const struct program *program = builder->program;
	uint64_t target = insn_target(jump);

	if (target == builder->function.address)
		return false;
	if (!code_at(&program->code, target).size)
		return pointers_import_at(&program->pointers, program->image, target) != NULL;
	/* With the frame in place, the target is a shared tail, whatever its symbol says. */
	if (address_set_has(&program->entries, target) && !is_in_frame(builder, run, jump->address))
		return true;
	if (!leaves_unsized_code(builder, run, jump) &&
	    (builder_is_in_main_part(builder, target) || !callee_stub_slot(program, target)))
		return false;
	vector_push(&builder->new_callees, target);
	return true;
}

enum block_exit builder_exit_by_jump(struct function_builder *builder, uint64_t address)
{
	/* With no caller, there is no return address to pass on. */
	return unwind_view_lacks_caller(&builder->unwind, address) ? BLOCK_DIES : BLOCK_TAIL_CALLS;
}

/* A run sees a loop only once, so it cannot tell where one that probes the stack ends. */
static bool tests_probe_loop(const struct function_builder *builder, const struct run *run,
			     const struct insn *branch)
{
	return branch > &builder->insns.items[run->first] &&
	       regset_has(branch[-1].reads, builder->machine->stack_pointer) && branch[-1].op == OP_SUB &&
	       branch[-1].dst == REG_NONE && !branch[-1].memory.kind && branch->flow == FLOW_BRANCH &&
	       run->state.stack.sp < 0;
}

/*
 * A path that cannot be taken still needs a target. Clang sends it to the end of the function. GCC for
 * x86-64 sends it to an empty cold part, whose address is that of whatever comes next.
 */
static bool cannot_be_taken(struct function_builder *builder, const struct run *run, const struct insn *jump)
{
	uint64_t target = insn_target(jump);

	if (!run->covering || !run->covering->fde || !is_in_frame(builder, run, jump->address))
		return false;
	if (target == run->covering->end && !builder_may_own(builder, target))
		return true;
	return builder->machine->elf_machine == EM_X86_64 && program_start_at(builder->program, target) &&
	       unwind_view_rule(&builder->unwind, jump->address).state == FRAME_BUILT &&
	       !unwind_view_same_frame(&builder->unwind, jump->address, target);
}

/* Within a function that has a size, a jump needs no judging. */
static bool is_inner_jump(const struct function_builder *builder, const struct insn *jump)
{
	return builder->extent.covering && builder_is_in_main_part(builder, insn_target(jump));
}

static inline void follow_inner_jump(struct function_builder *builder, struct run *run, uint32_t index)
{
	const struct insn *jump = &builder->insns.items[index];

	if (tests_probe_loop(builder, run, jump))
		run->state.stack.sp = STACK_UNKNOWN;
	vector_push(&builder->pending,
		    (struct pending_edge){insn_target(jump), index, EDGE_TAKEN, run->state});
}

static void follow_jump(struct function_builder *builder, struct run *run, uint32_t index)
{
	const struct insn *jump = &builder->insns.items[index];
	uint64_t target = insn_target(jump);

	if (is_inner_jump(builder, jump)) {
		follow_inner_jump(builder, run, index);
		return;
	}
	if (tests_probe_loop(builder, run, jump))
		run->state.stack.sp = STACK_UNKNOWN;
	/* An unused veneer jumps into a frame that it has not built. */
	if ((builder->function.flags & START_SPECULATIVE) && run->state.stack.sp == 0)
		builder->function.implausible |=
			unwind_view_rule(&builder->unwind, target).state == FRAME_BUILT;
	if (cannot_be_taken(builder, run, jump))
		builder->exits.items[index] = BLOCK_DIES;
	else if (is_tail_call(builder, run, jump))
		builder->exits.items[index] = builder_exit_by_jump(builder, jump->address);
	else
		vector_push(&builder->pending, (struct pending_edge){target, index, EDGE_TAKEN, run->state});
}

static void end_path(struct function_builder *builder, const struct run *run, uint32_t index,
		     bool may_be_wrong)
{
	uint64_t next = insn_end(&builder->insns.items[index]);

	builder->exits.items[index] = BLOCK_DIES;
	/* Without a size, what follows is more likely the next function. */
	if (may_be_wrong && run->covering && next < run->limit)
		vector_push(&builder->dead_ends, (struct pending_edge){next, index, EDGE_NEXT, run->state});
}

static bool is_known_callee(const struct program *program, uint64_t callee)
{
	return address_set_has(&program->entries, callee) ||
	       address_set_has(&program->listed_callees, callee);
}

/* The callee's address, or the GOT slot that an indirect call goes through, or 0. */
static uint64_t identify_callee(struct function_builder *builder, const struct run *run,
				const struct insn *call)
{
	if (call->flow == FLOW_INDIRECT_CALL)
		return callee_slot(&builder->insns.items[run->first], call);
	if (!is_known_callee(builder->program, insn_target(call)))
		vector_push(&builder->new_callees, insn_target(call));
	return insn_target(call);
}

/* Whether the function ends at `next`, after this call: by its size, or because another starts there. */
static bool is_last_call(const struct function_builder *builder, const struct run *run,
			 const struct insn *call, uint64_t next)
{
	const struct program *program = builder->program;

	if (next == run->limit)
		return !run->covering || next == run->covering->end;
	if (run->covering)
		return false;
	if (call->flow == FLOW_CALL && address_set_has(&program->returning_twice, insn_target(call)))
		return false;
	return address_set_has(&program->entries, next) || (program_pad_at(program, next) & LANDS_CALL);
}

static void note_ordinary_callee(const struct program *program, uint64_t callee)
{
	if (is_known_callee(program, callee) && !address_set_has(&program->returning_twice, callee))
		address_set_add(&program->ordinary_callees, callee);
}

/* Returns whether control goes on after the call. */
static bool follow_call(struct function_builder *builder, const struct run *run, uint32_t index)
{
	const struct program *program = builder->program;
	const struct insn *call = &builder->insns.items[index];
	uint64_t callee = identify_callee(builder, run, call);
	bool is_far_from_end =
		!builder->doubts_calls && run->covering && insn_end(call) + LONGEST_PADDING < run->limit;
	uint64_t next = is_far_from_end ? insn_end(call)
					: code_skip_padding(&program->code, builder->machine, insn_end(call),
							    run->limit);
	bool returns = call->flow == FLOW_CALL ? call_returns(&builder->returns, callee)
					       : call_through_slot_returns(&builder->returns, callee);
	bool same_frame = true;

	if (program->names_setjmp && callee)
		builder->function.may_call_setjmp |= call->flow != FLOW_CALL ||
						     image_is_relocatable(program->image) ||
						     address_set_has(&program->returning_twice, callee);

	if (run->covering && run->covering->fde) {
		uint64_t pad = run->covering->fde->lsda
				       ? unwind_view_landing_pad(&builder->unwind, insn_end(call) - 1)
				       : 0;

		if (pad)
			vector_push(&builder->landing_pads,
				    (struct pending_edge){pad, index, EDGE_EXCEPTION, run->state});
		returns = returns && !map_find(&program->final_callees, callee);
		if (returns && call->flow == FLOW_CALL)
			note_ordinary_callee(program, callee);
		if (returns && !builder->doubts_calls)
			vector_push(&builder->trusted_calls, index);
		else
			same_frame = next >= run->limit ||
				     unwind_view_same_frame(&builder->unwind, call->address, next);
	}
	if (is_last_call(builder, run, call, next))
		end_path(builder, run, index, false);
	else if (!returns || !same_frame)
		end_path(builder, run, index, returns || same_frame);
	return builder->exits.items[index] == BLOCK_STAYS;
}

/*
 * A changed row after a call shows that it fails to return for its arguments, as error(1, ...) does.
 * That matters only where other code goes on there too, with another frame, so most functions never
 * need their rows read. Where the code itself shows the frames to be the same, it is believed.
 */
bool trace_trusted_wrongly(struct function_builder *builder)
{
	if (!builder->paths.disagree && builder->jumps.count == 0)
		return false;
	vector_for_each (index, &builder->trusted_calls) {
		const struct insn *call = &builder->insns.items[*index];
		uint32_t next = builder_find(builder, insn_end(call));

		while (next != NO_INSN && !builder->reached_by.items[next] &&
		       builder->insns.items[next].op == OP_NOP)
			next = builder_find(builder, insn_end(&builder->insns.items[next]));
		if (next != NO_INSN && (builder->reached_by.items[next] || builder->jumps.count) &&
		    !unwind_view_same_frame(&builder->unwind, call->address,
					    builder->insns.items[next].address))
			return true;
	}
	return false;
}

static bool is_another_function(const struct function_builder *builder, uint64_t target)
{
	/* For a PLT stub, the set spares a search of the starts. */
	if (!builder->extent.covering && !builder_is_in_main_part(builder, target) &&
	    address_set_has(&builder->program->entries, target))
		return true;
	return !builder_may_own(builder, target);
}

static void note_indirect_jump(struct function_builder *builder, const struct run *run, uint32_t index)
{
	const struct insn *jump = &builder->insns.items[index];
	uint64_t slot = callee_slot(&builder->insns.items[run->first], jump);
	const struct pointer *pointer = slot ? pointers_at(&builder->program->pointers, slot) : NULL;
	uint64_t target = 0;

	if (slot && !pointer)
		pointers_read(&builder->program->pointers, builder->program->image, slot, &target);
	if (slot && is_another_function(builder, pointer ? pointer->target : target)) {
		builder->exits.items[index] = BLOCK_TAIL_CALLS;
		return;
	}
	builder->exits.items[index] = BLOCK_IS_LOST;
	vector_push(&builder->jumps, (struct open_jump){
					     .insn = index,
					     .state = run->state,
					     .in_frame = is_in_frame(builder, run, jump->address),
				     });
}

/* Code after an exit is kept where a size says that it is this function's. */
static bool follow_system_call(struct function_builder *builder, const struct run *run, uint32_t index)
{
	const struct insn *insns = builder->insns.items;

	if (system_call_is_final(builder->machine, &insns[run->first], &insns[index]))
		end_path(builder, run, index, true);
	return builder->exits.items[index] == BLOCK_STAYS;
}

bool follow_flow(struct function_builder *builder, struct run *run, uint32_t index)
{
	enum insn_flow flow = builder->insns.items[index].flow;

	switch (flow) {
	case FLOW_NEXT:
		return follow_system_call(builder, run, index);
	case FLOW_JUMP:
	case FLOW_BRANCH:
		follow_jump(builder, run, index);
		return flow == FLOW_BRANCH;
	case FLOW_CALL:
	case FLOW_INDIRECT_CALL:
		return follow_call(builder, run, index);
	case FLOW_INDIRECT_JUMP:
		note_indirect_jump(builder, run, index);
		return false;
	case FLOW_RETURN:
		builder->exits.items[index] = BLOCK_RETURNS;
		builder->reaches_return = true;
		builder->function.implausible |=
			run->state.stack.sp != 0 && run->state.stack.sp != STACK_UNKNOWN;
		return false;
	case FLOW_TRAP:
		/* The kernel's WARN() and a debugger's breakpoint carry on. */
		end_path(builder, run, index, true);
		return false;
	default:
		lose_track(builder, index, "unknown instruction");
		return false;
	}
}

/* True for all that the machine's padding_length() accepts. On x86-64, zeros decode as additions. */
static bool may_be_padding(const struct function_builder *builder, const struct insn *insn)
{
	if (insn->op == OP_NOP || insn->flow == FLOW_TRAP)
		return true;
	return builder->machine->insn_alignment == 1 &&
	       code_at(&builder->program->code, insn->address).data[0] == 0;
}

/* Which call of a callee comes first depends on the threads, so this must do just what follow_call() would.
 */
bool follow_plain_call(struct function_builder *builder, const struct run *run, uint32_t index)
{
	const struct insn *call = &builder->insns.items[index];

	if (call->flow != FLOW_CALL || may_be_padding(builder, call + 1) ||
	    !address_set_has(&builder->program->ordinary_callees, insn_target(call)))
		return false;
	vector_push(&builder->trusted_calls, index);
	paths_call(&builder->paths, run->state);
	return true;
}

bool follow_plain_branch(struct function_builder *builder, struct run *run, uint32_t index)
{
	if (!is_inner_jump(builder, &builder->insns.items[index]))
		return false;
	follow_inner_jump(builder, run, index);
	add_link(builder, index, index + 1, EDGE_NEXT);
	return true;
}

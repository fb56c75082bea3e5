#include "checks/pac_ret/state.h"

#include "checks/culprit.h"

static void start(void *context, void *state, const struct block *block __attribute__((unused)))
{
	const struct function_audit *audit = ((const struct return_context *)context)->audit;
	uint32_t link = (uint32_t)regset_of(audit->machine->link_register);

	*(struct return_state *)state = (struct return_state){
		.safe = link,
		.holders = link,
		.stack = STACK_AT_ENTRY,
		.signed_at = STACK_UNKNOWN,
		.saved_slot = STACK_UNKNOWN,
		.in_link_register = MAY_BE_UNSIGNED,
	};
}

/* Start-up code clears the link register, and a return to zero can only fault. */
static bool ends_call_chain(const struct machine *machine, const struct insn *insn)
{
	return insn->op == OP_CONSTANT && insn->dst == machine->link_register && insn->immediate == 0;
}

static void step_safety(const struct function_audit *audit, struct return_state *state,
			const struct insn *insn)
{
	uint32_t dst = (uint32_t)regset_of(insn->dst);
	bool passes_on = regset_has(state->safe, insn->src) && passes_pointer_on(insn);
	bool holds_return =
		insn->op == OP_AUTHENTICATE || (passes_on && regset_has(state->holders, insn->src));

	/* Stripping does harm only by mending a pointer that failed its authentication. */
	if (insn->op == OP_STRIP && !state->has_authenticated)
		return;
	state->has_authenticated |= insn->op == OP_AUTHENTICATE;
	state->safe &= ~(uint32_t)insn->writes;
	state->holders &= ~(uint32_t)insn->writes;
	if (insn_is_call(insn)) {
		/* Decoding the callee is worth it only when a return address is at stake. */
		state->safe = state->holders
				      ? state->safe & ~(uint32_t)function_call_writes(audit->function, insn)
				      : 0;
		state->holders &= state->safe;
	} else if (holds_return || passes_on || insn->op == OP_ADDRESS ||
		   ends_call_chain(audit->machine, insn)) {
		state->safe |= dst;
		state->holders |= holds_return ? dst : 0;
	}
}

/* Where on the stack the instruction's first or second register goes to or comes from. */
static int32_t slot_of(const struct machine *machine, const struct return_state *state,
		       const struct insn *insn, bool is_second)
{
	if (insn->memory.index != REG_NONE)
		return STACK_UNKNOWN;
	return stack_position_of(machine, state->stack, insn->memory.base,
				 insn->memory.offset + (is_second ? insn->width : 0));
}

static bool accesses_stack(const struct machine *machine, const struct insn *insn)
{
	return insn->memory.base == machine->stack_pointer || insn->memory.base == machine->frame_pointer;
}

static void note_save(const struct machine *machine, struct return_state *state, const struct insn *store)
{
	if (store->memory.base == machine->shadow_stack_register) {
		state->on_shadow_stack = state->in_link_register;
	} else if (accesses_stack(machine, store)) {
		state->on_stack = state->in_link_register;
		state->saved_slot = slot_of(machine, state, store, store->src != machine->link_register);
	}
}

static uint8_t reloaded_value(const struct machine *machine, const struct return_state *state,
			      const struct insn *load)
{
	int32_t slot = slot_of(machine, state, load, load->dst != machine->link_register);

	if (load->memory.base == machine->shadow_stack_register)
		return state->on_shadow_stack;
	if (slot != STACK_UNKNOWN && state->saved_slot != STACK_UNKNOWN && slot != state->saved_slot)
		return 0;
	return accesses_stack(machine, load) ? state->on_stack : 0;
}

static void note_link_write(const struct machine *machine, struct return_state *state,
			    const struct insn *insn)
{
	if (insn->op == OP_SIGN) {
		state->in_link_register = signing_bit(insn->key);
		state->signed_at = stack_position_of(machine, state->stack, insn->src2, 0);
	} else if (insn->op == OP_AUTHENTICATE || insn->op == OP_STRIP) {
		state->in_link_register = state->in_link_register ? MAY_BE_UNSIGNED : 0;
	} else {
		state->in_link_register = insn->op == OP_LOAD ? reloaded_value(machine, state, insn) : 0;
	}
}

/* Whether a return may use a value that was computed, as opposed to reloaded or authenticated. */
static bool computes_return(const struct machine *machine, const struct insn *insn)
{
	if (insn->flow == FLOW_RETURN)
		return insn->target_reg != machine->link_register;
	return insn->dst == machine->link_register && (insn->op == OP_ADDRESS || passes_pointer_on(insn));
}

static void step(void *opaque_context, void *opaque_state, const struct insn *insn)
{
	struct return_context *context = opaque_context;
	const struct function_audit *audit = context->audit;
	const struct machine *machine = audit->machine;
	struct return_state *state = opaque_state;

	if (insn->writes >> machine->link_register & 1)
		note_link_write(machine, state, insn);
	else if (insn->reads >> machine->link_register & 1 && insn->op == OP_STORE && state->in_link_register)
		note_save(machine, state, insn);
	if (state->safe || insn->op == OP_AUTHENTICATE ||
	    (insn->op == OP_ADDRESS && context->follows_addresses))
		step_safety(audit, state, insn);
	context->needs_addresses |= computes_return(machine, insn);
	stack_position_step(machine, &state->stack, insn);
}

/* Once the return address is put away, most instructions change nothing, and calls neither. */
static bool may_matter(const struct return_context *context, const struct return_state *state,
		       const struct insn *insn)
{
	const struct machine *machine = context->audit->machine;
	regset link = regset_of(machine->link_register);
	regset reads = state->safe | (state->in_link_register ? link : 0);
	regset writes = reads | regset_of(machine->stack_pointer) | regset_of(machine->frame_pointer);
	uint32_t ops = OP_BIT(OP_AUTHENTICATE) | (context->follows_addresses ? OP_BIT(OP_ADDRESS) : 0);

	return (insn->reads & reads) || (insn->writes & writes) || (OP_BIT(insn->op) & ops) ||
	       ((insn->writes & link) && (reads || insn->flow == FLOW_NEXT));
}

static void step_block(void *opaque_context, void *state, const struct block *block)
{
	struct return_context *context = opaque_context;
	const struct graph *graph = context->audit->graph;
	const struct insn *last = block_last(graph, block);
	bool takes_shortcuts = context->audit->function->program->takes_shortcuts;

	for (const struct insn *insn = block_first(graph, block); insn <= last; insn++)
		if (insn == last || !takes_shortcuts || may_matter(context, state, insn))
			step(context, state, insn);
}

static int32_t join_position(int32_t left, int32_t right)
{
	return left == right ? left : STACK_UNKNOWN;
}

static bool join(void *context __attribute__((unused)), void *into_state, const void *from_state,
		 unsigned loop_rounds __attribute__((unused)))
{
	struct return_state *into = into_state;
	const struct return_state *from = from_state;
	struct return_state before = *into;

	into->safe &= from->safe;
	into->holders = (into->holders | from->holders) & into->safe;
	into->stack.sp = join_position(into->stack.sp, from->stack.sp);
	into->stack.fp = join_position(into->stack.fp, from->stack.fp);
	into->signed_at = join_position(into->signed_at, from->signed_at);
	into->saved_slot = join_position(into->saved_slot, from->saved_slot);
	into->has_authenticated |= from->has_authenticated;
	into->in_link_register |= from->in_link_register;
	into->on_stack |= from->on_stack;
	into->on_shadow_stack |= from->on_shadow_stack;
	return memcmp(&before, into,
		      offsetof(struct return_state, on_shadow_stack) + sizeof into->on_shadow_stack) != 0;
}

const struct domain return_domain = {
	.state_size = sizeof(struct return_state),
	.start = start,
	.step = step,
	.join = join,
	.step_block = step_block,
};

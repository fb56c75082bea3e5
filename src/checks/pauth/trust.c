#include "checks/pauth/trust.h"

#include "checks/culprit.h"
#include "checks/pauth/probe.h"
#include "discover/callees.h"

static void grant(struct trust *trust, regset registers)
{
	trust->safe |= (uint32_t)registers;
	trust->trusted |= (uint32_t)registers;
}

static void revoke_all(struct trust_state *state, regset registers)
{
	state->trust.safe &= ~(uint32_t)registers;
	state->trust.trusted &= ~(uint32_t)registers;
	numbers_forget(&state->numbers, registers);
}

static void start(void *opaque_context, void *opaque_state, const struct block *block __attribute__((unused)))
{
	const struct trust_context *context = opaque_context;
	struct trust_state *state = opaque_state;

	state->trust = (struct trust){0};
	grant(&state->trust, regset_of(context->audit->machine->link_register));
	numbers_init(&state->numbers);
}

unsigned trust_source(const struct trust_state *state, const struct insn *insn)
{
	const struct numbers *numbers = &state->numbers;

	if (passes_pointer_on(insn))
		return insn->src;
	if ((insn->op != OP_ADD && insn->op != OP_SUB) || insn->width != sizeof(uint64_t))
		return REG_NONE;
	if (regset_has(numbers->fixed, insn->src2) &&
	    (regset_has(state->trust.safe, insn->src) || !regset_has(numbers->fixed, insn->src)))
		return insn->src;

	bool commutes = insn->op == OP_ADD && insn->shift == 0 && insn->extend == EXTEND_NONE;

	return commutes && regset_has(numbers->fixed, insn->src) ? insn->src2 : REG_NONE;
}

/* Gives `dst` what all of `sources` have. */
static struct trust inherit(struct trust trust, regset sources, unsigned dst)
{
	uint32_t bit = sources ? (uint32_t)regset_of(dst) : 0;

	return (struct trust){sources & ~trust.safe ? 0 : bit, sources & ~trust.trusted ? 0 : bit};
}

/* What the registers that the instruction writes have afterwards. */
static struct trust result_of(const struct function_audit *audit, const struct trust_state *state,
			      const struct insn *insn, bool is_fixed_load)
{
	const struct memory_access *memory = &insn->memory;
	uint32_t results = (uint32_t)(regset_of(insn->dst) | regset_of(insn->dst2));
	struct trust result = {0};

	if (insn->op == OP_AUTHENTICATE)
		return (struct trust){results, audit->audit->options->auth_traps_on_failure ? results : 0};
	if (insn->op == OP_SELECT && insn->width == sizeof(uint64_t) && insn->src != REG_NONE &&
	    insn->src2 != REG_NONE)
		return inherit(state->trust, regset_of(insn->src) | regset_of(insn->src2), insn->dst);
	if (!memory->kind && insn->op != OP_ADDRESS)
		return inherit(state->trust, regset_of(trust_source(state, insn)), insn->dst);
	if (insn->op == OP_ADDRESS || (is_fixed_load && insn->width == sizeof(uint64_t)))
		grant(&result, results);

	/* A base that is written back has moved by a constant; ldraa has also checked it. */
	if (memory->kind && !(memory->kind & ACCESS_STEP_UNKNOWN) &&
	    !regset_has(results, memory->writeback) &&
	    (insn_authenticates(insn) || regset_has(state->trust.trusted, memory->writeback)))
		grant(&result, regset_of(memory->writeback));
	return result;
}

/* Leaves out what a callee does. */
static void step_alone(const struct function_audit *audit, struct trust_state *state, const struct insn *insn)
{
	struct trust *trust = &state->trust;
	bool is_fixed_load = numbers_show_fixed_load(&state->numbers, audit->object, insn);

	trust->trusted |= trust->safe & (uint32_t)regset_of(probe_by_load(insn));

	struct trust result = result_of(audit, state, insn, is_fixed_load);

	trust->safe = (trust->safe & ~(uint32_t)insn->writes) | result.safe;
	trust->trusted = (trust->trusted & ~(uint32_t)insn->writes) | result.trusted;
	numbers_step(&state->numbers, insn, is_fixed_load);
}

void trust_run_routine(const struct trust_context *context, struct trust_state *state, struct routine routine,
		       solution_visitor *visit, void *visit_context)
{
	const struct function_audit *audit = context->audit;
	regset link = regset_of(audit->machine->link_register);

	revoke_all(state, link);
	grant(&state->trust, link);
	for (const struct insn *insn = routine.insns; insn < routine.insns + routine.count; insn++) {
		if (visit)
			visit(visit_context, state, insn);
		step_alone(audit, state, insn);
		if (insn->flow != FLOW_NEXT && insn->flow != FLOW_RETURN)
			revoke_all(state, REGSET_GENERAL);
	}
	revoke_all(state, link);
}

static void step_callee(const struct trust_context *context, struct trust_state *state,
			const struct insn *call)
{
	struct callee *callee = &context->callees[call - context->audit->graph->insns];

	if (callee->routine.count) {
		trust_run_routine(context, state, callee->routine, NULL, NULL);
		return;
	}
	if (!callee->writes)
		callee->writes = function_call_writes(context->audit->function, call) | call->writes;
	revoke_all(state, callee->writes);
}

static void step(void *opaque_context, void *opaque_state, const struct insn *insn)
{
	const struct trust_context *context = opaque_context;
	const struct graph *graph = context->audit->graph;
	struct trust_state *state = opaque_state;

	step_alone(context->audit, state, insn);
	if (insn_is_call(insn)) {
		step_callee(context, state, insn);
	} else if (insn->flow == FLOW_BRANCH) {
		struct probe_sequence probe = probe_by_sequence(graph, graph_block_of(graph, insn));

		if (probe.first && regset_has(state->trust.safe, probe.kept))
			grant(&state->trust, probe.checked);
	}
}

static bool refine(void *opaque_context, void *opaque_state, const struct edge *edge)
{
	const struct trust_context *context = opaque_context;
	const struct graph *graph = context->audit->graph;
	struct trust_state *state = opaque_state;

	/* The unwinder restores registers from the stack. */
	if (edge->kind == EDGE_EXCEPTION)
		revoke_all(state, REGSET_GENERAL);
	else if (block_last(graph, &graph->blocks[edge->from])->attributes & INSN_READS_FLAGS)
		numbers_assume(&state->numbers, edge_condition(graph, edge));
	return true;
}

static bool join(void *context __attribute__((unused)), void *into_state, const void *from_state,
		 unsigned loop_rounds __attribute__((unused)))
{
	struct trust_state *into = into_state;
	const struct trust_state *from = from_state;
	bool changed = numbers_join(&into->numbers, &from->numbers);

	changed |= keep_only(&into->trust.safe, from->trust.safe);
	changed |= keep_only(&into->trust.trusted, from->trust.trusted);
	return changed;
}

const struct domain trust_domain = {
	.state_size = sizeof(struct trust_state),
	.start = start,
	.step = step,
	.join = join,
	.refine = refine,
};

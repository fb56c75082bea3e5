/* Signed pointers cannot be forged, guessed or bypassed. */
#include "checks/culprit.h"
#include "checks/pauth/leaks.h"
#include "checks/pauth/probe.h"
#include "checks/pauth/rules.h"
#include "checks/pauth/trust.h"

#include "discover/callees.h"

enum {
	SEEN_POINTER_SIGNING = 1 << 0,
	SEEN_RETURN_SIGNING = 1 << 1,
	SEEN_COMPILED_BRANCH = 1 << 2, /* an unprotected one */
};

struct checker {
	struct trust_context context;
	struct trust *after;         /* by instruction */
	uint8_t *sources;            /* likewise: trust_source() */
	const struct insn *entering; /* the call or jump whose outlined code is being checked, or NULL */
	struct culprit_finder unsafe;
	struct culprit_finder untrusted;
	uint32_t seen;
};

static size_t index_of(const struct checker *checker, const struct insn *insn)
{
	return (size_t)(insn - checker->context.audit->graph->insns);
}

static bool is_safe_after(const void *context, const struct insn *insn, unsigned reg)
{
	const struct checker *checker = context;

	return regset_has(checker->after[index_of(checker, insn)].safe, reg);
}

static bool is_trusted_after(const void *context, const struct insn *insn, unsigned reg)
{
	const struct checker *checker = context;

	return regset_has(checker->after[index_of(checker, insn)].trusted, reg);
}

/* Follows `reg` back from `use` to the start of the outlined code; REG_NONE if the culprit is inside. */
static unsigned trace_routine(const struct checker *checker, const struct insn *use, unsigned reg)
{
	const struct insn *first =
		checker->context.callees[index_of(checker, checker->entering)].routine.insns;

	while (use > first) {
		use--;
		if (!regset_has(use->writes, reg) && !insn_is_call(use))
			continue;
		culprit_blame(checker->context.audit, use, reg);
		if (!passes_pointer_on(use))
			return REG_NONE;
		reg = use->src;
	}
	return reg;
}

static void report(struct checker *checker, const struct rule *rule, const struct insn *insn, unsigned reg)
{
	struct function_audit *audit = checker->context.audit;

	audit_report(audit, rule, insn->address);
	if (checker->entering) {
		reg = trace_routine(checker, insn, reg);
		if (reg == REG_NONE)
			return;
		insn = checker->entering;
		audit_add_witness(audit->log, insn->address, "%s comes from this caller",
				  audit->machine->register_name(reg));
	}
	culprit_trace(rule == &rule_unprotected_branch ? &checker->unsafe : &checker->untrusted, insn, reg);
}

static bool is_plain_indirect_branch(const struct insn *insn)
{
	return (insn->flow == FLOW_INDIRECT_CALL || insn->flow == FLOW_INDIRECT_JUMP) &&
	       !insn_authenticates(insn) && insn->target_reg != REG_NONE;
}

/* A branch may only go to a safe address, and only a trusted one may be signed. */
static void check_use(void *context, const void *opaque_state, const struct insn *insn)
{
	struct checker *checker = context;
	struct function_audit *audit = checker->context.audit;
	const struct trust_state *state = opaque_state;

	if (is_plain_indirect_branch(insn) && !regset_has(state->trust.safe, insn->target_reg)) {
		checker->seen |= audit->function->fde ? SEEN_COMPILED_BRANCH : 0;
		report(checker, &rule_unprotected_branch, insn, insn->target_reg);
		if (callee_stub_slot(audit->object, audit->function->address))
			audit_describe(audit->log,
				       "stub jumps through a slot that stays writable, as with lazy binding");
	}
	if (insn->op == OP_SIGN && insn->dst != REG_NONE && !regset_has(state->trust.trusted, insn->dst))
		report(checker, &rule_signing_oracle, insn, insn->dst);
}

/* The callee of a tail call may sign the link register. A jump through that register is a return. */
static void check_tail_call(struct checker *checker, const struct insn *insn)
{
	const struct function_audit *audit = checker->context.audit;
	unsigned link = audit->machine->link_register;

	if (is_trusted_after(checker, insn, link) ||
	    (insn->flow == FLOW_INDIRECT_JUMP && insn->target_reg == link) ||
	    audit->function->address == audit->object->entry_point)
		return;
	if (regset_has(insn->writes, link))
		audit_report(checker->context.audit, &rule_untrusted_tail_call, insn->address);
	else
		report(checker, &rule_untrusted_tail_call, insn, link);
}

static void check_insn(void *context, const void *opaque_state, const struct insn *insn)
{
	struct checker *checker = context;
	struct routine routine = checker->context.callees[index_of(checker, insn)].routine;

	check_use(checker, opaque_state, insn);
	if (graph_exit_at(checker->context.audit->graph, insn) == BLOCK_TAIL_CALLS)
		check_tail_call(checker, insn);
	if (routine.count) {
		struct trust_state state = *(const struct trust_state *)opaque_state;

		if (!insn_is_call(insn))
			trust_domain.step(&checker->context, &state, insn);
		checker->entering = insn;
		trust_run_routine(&checker->context, &state, routine, check_use, checker);
		checker->entering = NULL;
	}
}

static void record_insn(void *context, const void *opaque_state, const struct insn *insn)
{
	struct checker *checker = context;
	struct trust_state state = *(const struct trust_state *)opaque_state;

	checker->sources[index_of(checker, insn)] = (uint8_t)trust_source(&state, insn);
	trust_domain.step(&checker->context, &state, insn);
	checker->after[index_of(checker, insn)] = state.trust;
}

/* Where the instruction goes straight to another function; else 0. */
static uint64_t direct_callee(const struct graph *graph, const struct insn *insn)
{
	enum block_exit exit = graph_exit_at(graph, insn);

	if (insn->flow == FLOW_CALL)
		return insn_target(insn);
	if (exit != BLOCK_TAIL_CALLS && exit != BLOCK_DIES)
		return 0;
	if (insn->flow == FLOW_JUMP || insn->flow == FLOW_BRANCH)
		return insn_target(insn);
	return insn->flow == FLOW_NEXT ? insn_end(insn) : 0;
}

/* Unwinders and PLT stubs sign x17 in files that have only pac-ret. */
static uint32_t signing_shown_by(const struct machine *machine, const struct insn *insn)
{
	bool is_linkers = (regset_of(insn->dst) | regset_of(insn->src2)) == machine->linker_registers;

	if (insn->op == OP_SIGN || insn->op == OP_AUTHENTICATE)
		return insn->dst == machine->link_register || is_linkers ? SEEN_RETURN_SIGNING
									 : SEEN_POINTER_SIGNING;
	if (insn_authenticates(insn))
		return insn->flow == FLOW_RETURN ? SEEN_RETURN_SIGNING : SEEN_POINTER_SIGNING;
	return 0;
}

static bool may_leak(const struct graph *graph, const struct insn *insn)
{
	if (insn->op != OP_AUTHENTICATE)
		return false;
	return insn == block_last(graph, graph_block_of(graph, insn)) ||
	       probe_by_branch(insn + 1) != insn->dst;
}

/* Most functions only sign x30 on entry and authenticate it on return, which needs no analysis. */
static bool may_have_finding(const struct machine *machine, const struct graph *graph,
			     const struct insn *insn)
{
	if (is_plain_indirect_branch(insn) || graph_exit_at(graph, insn) == BLOCK_TAIL_CALLS)
		return true;
	if (insn->op == OP_SIGN)
		return insn != graph->insns || insn->dst != machine->link_register ||
		       graph->blocks[0].predecessor_count;
	return may_leak(graph, insn);
}

static struct outcome check_function(struct function_audit *audit)
{
	const struct graph *graph = audit->graph;
	struct checker checker = {
		.context = {audit, arena_new(audit->scratch, struct callee, graph->insn_count)},
		.after = arena_new(audit->scratch, struct trust, graph->insn_count),
		.sources = arena_new(audit->scratch, uint8_t, graph->insn_count),
		.unsafe = {.audit = audit, .is_sound = is_safe_after, .context = &checker},
		.untrusted = {.audit = audit, .is_sound = is_trusted_after, .context = &checker},
	};
	struct solution solution;
	bool has_site = false;
	bool has_leak_site = false;

	for (uint32_t i = 0; i < graph->insn_count; i++) {
		uint64_t callee = direct_callee(graph, &graph->insns[i]);

		if (callee)
			checker.context.callees[i].routine =
				routine_read(audit->object, callee, audit->scratch);
		checker.seen |= signing_shown_by(audit->machine, &graph->insns[i]);
		has_site |= checker.context.callees[i].routine.count ||
			    may_have_finding(audit->machine, graph, &graph->insns[i]);
		has_leak_site |= may_leak(graph, &graph->insns[i]);
	}
	has_site |= audit->audit->options->no_shortcuts;

	bool solved = !has_site || audit_solve(audit, &solution, &trust_domain, &checker.context);

	if (has_site && solved) {
		solution_replay(&solution, record_insn, &checker);
		solution_replay(&solution, check_insn, &checker);
		if (has_leak_site && !audit->audit->options->auth_traps_on_failure)
			solved = leaks_check(audit, checker.sources);
	}
	/* The toolchain's start-up code says nothing about how the rest was built. */
	audit_observe(audit, function_has_evidence(audit->function, EVIDENCE_STARTUP)
				     ? checker.seen & SEEN_POINTER_SIGNING
				     : checker.seen);
	return solved ? JUDGED : TOO_COMPLEX;
}

static bool depends_on_caller(const struct rule *rule)
{
	return rule == &rule_unprotected_branch || rule == &rule_signing_oracle;
}

static struct outcome check_file(struct audit *audit)
{
	routine_settle_findings(audit, depends_on_caller);
	return JUDGED;
}

static bool is_used(const struct audit *audit)
{
	uint32_t seen = audit_observed(audit);

	if (audit->object.is_marked[PROTECTION_PAUTH] || (seen & SEEN_POINTER_SIGNING))
		return true;
	/* Return addresses may be all that the code has to sign. */
	return (seen & SEEN_RETURN_SIGNING) && !(seen & SEEN_COMPILED_BRANCH);
}

static const char *describe_absence(struct audit *audit, size_t site_count)
{
	return arena_format(&audit->log.arena, "file was not built for the PAuth ABI: %zu %s not protected",
			    site_count, site_count == 1 ? "site is" : "sites are");
}

const struct check check_pauth = {
	.name = "pauth",
	.summary = "signed pointers cannot be forged, guessed or bypassed (AArch64)",
	.rules = (const struct rule *const[]){&rule_unprotected_branch, &rule_untrusted_tail_call,
					      &rule_signing_oracle, &rule_authentication_oracle,
					      &rule_pauth_absent, NULL},
	.protection = PROTECTION_PAUTH,
	.uses_references = true,
	.needs_mark = true,
	.check_function = check_function,
	.check_file = check_file,
	.absent_rule = &rule_pauth_absent,
	.is_used = is_used,
	.describe_absence = describe_absence,
};

/* Return addresses are authenticated before they are used. */
#include "analysis/signing.h"
#include "checks/culprit.h"
#include "checks/pac_ret/rules.h"
#include "checks/pac_ret/state.h"

enum {
	SEEN_SIGNING = 1 << 0,
	SEEN_SHADOW_STACK = 1 << 1,
	SEEN_COMPILED_PAD = 1 << 2,
	SEEN_COMPILED_GAP = 1 << 3,
};

struct checker {
	struct function_audit *audit;
	struct return_context context;
	struct culprit_finder culprits;
	uint32_t seen;
};

static bool makes_safe(const void *context __attribute__((unused)), const struct insn *insn,
		       unsigned reg __attribute__((unused)))
{
	return insn->op == OP_AUTHENTICATE || insn->op == OP_ADDRESS;
}

static void report_unsafe(struct checker *checker, const struct rule *rule, const struct insn *insn,
			  unsigned reg)
{
	struct function_audit *audit = checker->audit;

	checker->seen |= audit->function->fde ? SEEN_COMPILED_GAP : 0;
	audit_report(audit, rule, insn->address);
	culprit_trace(&checker->culprits, insn, reg);
}

/* No ordinary callee keeps a scratch register. One that is trusted to is private, and may never save it. */
static bool may_keep_privately(const struct function_audit *audit, const struct insn *call, unsigned reg)
{
	if (!insn_is_call(call) || regset_has(audit->machine->callee_saved | call->writes, reg))
		return false;

	uint64_t callee = function_callee(audit->function, call);
	bool is_foreign = callee && (!code_at(&audit->object->code, callee).size ||
				     callee_stub_slot(audit->object, callee));

	return !is_foreign && function_call_writes(audit->function, call) == ~(regset)0;
}

/* A return may only use an address that no attacker could have replaced. */
static void check_return(struct checker *checker, const struct return_state *state, const struct insn *insn)
{
	struct function_audit *audit = checker->audit;

	if (insn->target_reg == REG_NONE || regset_has(state->safe, insn->target_reg))
		return;

	const struct insn *culprit = culprit_find_past_calls(&checker->culprits, insn, insn->target_reg);

	/* A routine that is private to some assembly may be handed its caller's return address. */
	if (!culprit && !audit->function->start)
		audit_skip(audit, insn, "returns through a register that its caller sets");
	else if (culprit && may_keep_privately(audit, culprit, insn->target_reg))
		audit_skip(audit, insn, "return address waits in a register across an unknown call");
	else
		report_unsafe(checker, &rule_unprotected_return, insn, insn->target_reg);
}

/* The callee of a tail call trusts the link register as if this function had never touched it. */
static void check_tail_call(struct checker *checker, const struct return_state *state,
			    const struct insn *insn)
{
	struct function_audit *audit = checker->audit;
	unsigned link = audit->machine->link_register;
	struct return_state after = *state;

	/* Code that runs on into the next function may end in any instruction. */
	return_domain.step(&checker->context, &after, insn);
	/* Nothing calls the entry point, so it has no return address to pass on. */
	if (regset_has(after.safe, link) || audit->function->address == audit->object->entry_point)
		return;
	if (insn->flow == FLOW_INDIRECT_JUMP && graph_block_of(audit->graph, insn)->successor_count)
		audit_skip(audit, insn, "jump to a label may also be a tail call");
	else if (claimed_frame(audit->function->claims, insn->address).state == CLAIMS_NO_CALLER)
		audit_skip(audit, insn, "the unwind table claims that there is no caller");
	else if (regset_has(insn->writes, link))
		audit_report(audit, &rule_unprotected_tail_call, insn->address);
	else
		report_unsafe(checker, &rule_unprotected_tail_call, insn, link);
}

static const char *find_mismatch(const struct machine *machine, const struct return_state *state,
				 const struct insn *insn)
{
	if (state->in_link_register & MAY_BE_UNSIGNED)
		return "return address is authenticated, but was not signed";
	if (state->in_link_register & ~signing_bit(insn->key))
		return "return address is authenticated with the other key than it was signed with";

	bool uses_sp = insn->flow == FLOW_RETURN || insn->src2 == machine->stack_pointer;

	if (state->in_link_register && uses_sp && state->signed_at != STACK_UNKNOWN &&
	    state->stack.sp != STACK_UNKNOWN && state->signed_at != state->stack.sp)
		return "return address is authenticated with another sp than it was signed with";
	return NULL;
}

static void check_authentication(struct checker *checker, const struct return_state *state,
				 const struct insn *insn)
{
	struct function_audit *audit = checker->audit;
	const char *link_name = audit->machine->register_name(audit->machine->link_register);
	const char *mismatch = find_mismatch(audit->machine, state, insn);

	checker->seen |= SEEN_SIGNING;
	if (!mismatch)
		return;
	/* What only looks like a function may be jumped to with a signed address. */
	if (audit->function->is_guessed && (state->in_link_register & MAY_BE_UNSIGNED)) {
		audit_skip(audit, insn, "authenticates a return address that other code may have signed");
		return;
	}
	audit_report(audit, &rule_mismatched_authentication, insn->address)->message = mismatch;
	for (const struct insn *other = audit->graph->insns;
	     other < audit->graph->insns + audit->graph->insn_count; other++) {
		if (other->op == OP_SIGN && other->dst == audit->machine->link_register) {
			audit_add_witness(audit->log, other->address, "the function signs %s here",
					  link_name);
			return;
		}
	}
	audit_add_witness(audit->log, audit->function->address,
			  "%s is unsigned at the entry, and nothing signs it", link_name);
}

static void check_insn(void *context, const void *opaque_state, const struct insn *insn)
{
	struct checker *checker = context;
	const struct return_state *state = opaque_state;
	unsigned link = checker->audit->machine->link_register;

	if (insn->dst == link && insn->op == OP_SIGN)
		checker->seen |= SEEN_SIGNING;
	else if ((insn->dst == link && insn->op == OP_AUTHENTICATE) ||
		 (insn->flow == FLOW_RETURN && insn_authenticates(insn)))
		check_authentication(checker, state, insn);
	else if (insn->flow == FLOW_RETURN)
		check_return(checker, state, insn);
	if (graph_exit_at(checker->audit->graph, insn) == BLOCK_TAIL_CALLS)
		check_tail_call(checker, state, insn);
	if (state->on_shadow_stack)
		checker->seen |= SEEN_SHADOW_STACK;
}

static bool needs_replay(const struct block *block)
{
	return block->exit == BLOCK_RETURNS || block->exit == BLOCK_TAIL_CALLS ||
	       (block->ops & OP_BIT(OP_AUTHENTICATE));
}

static void observe(struct function_audit *audit, uint32_t seen)
{
	const struct function *function = audit->function;

	if (function->fde && function->insns[0].pad)
		seen |= SEEN_COMPILED_PAD;
	/* The toolchain's start-up code says nothing about how the rest was built. */
	if (!function_has_evidence(function, EVIDENCE_STARTUP))
		audit_observe(audit, seen);
}

static bool passes_at_a_glance(struct function_audit *audit)
{
	enum signing_form form = signing_form_of(audit->function);

	if (form != SIGNING_UNUSUAL)
		observe(audit, form == SIGNING_USUAL ? SEEN_SIGNING : 0);
	return form != SIGNING_UNUSUAL;
}

static struct outcome check_function(struct function_audit *audit)
{
	const struct graph *graph = audit->graph;
	struct checker checker = {
		.audit = audit,
		.context = {.audit = audit, .follows_addresses = audit->audit->options->no_shortcuts},
		.culprits = {.audit = audit, .is_sound = makes_safe},
	};
	struct solution solution;
	bool solved = audit_solve(audit, &solution, &return_domain, &checker.context);

	if (solved && checker.context.needs_addresses) {
		checker.context.follows_addresses = true;
		solved = audit_solve(audit, &solution, &return_domain, &checker.context);
	}
	for (uint32_t i = 0; solved && i < graph->block_count; i++)
		if (needs_replay(&graph->blocks[i]))
			solution_replay_block(&solution, &graph->blocks[i], check_insn, &checker);
	/* A function whose exits are out of sight still shows that the file uses the protection. */
	if ((!solved || audit->function->incomplete) && (graph->blocks[0].ops & OP_BIT(OP_SIGN)))
		checker.seen |= SEEN_SIGNING;
	observe(audit, checker.seen);
	return solved ? JUDGED : TOO_COMPLEX;
}

static bool is_used(const struct audit *audit)
{
	uint32_t seen = audit_observed(audit);

	if ((seen & SEEN_SIGNING) || audit->object.is_marked[PROTECTION_PAC_RET])
		return true;
	/* The compiled code has branch protection and needed no signing, so any gap is in assembly. */
	return (seen & SEEN_COMPILED_PAD) && !(seen & SEEN_COMPILED_GAP);
}

static const char *describe_absence(struct audit *audit, size_t site_count)
{
	bool has_shadow_stack = audit_observed(audit) & SEEN_SHADOW_STACK;

	return arena_format(&audit->log.arena, "file was not built with pac-ret%s: %zu %s not authenticated",
			    has_shadow_stack ? ", but uses a shadow call stack" : "", site_count,
			    site_count == 1 ? "return or tail call is" : "returns and tail calls are");
}

const struct check check_pac_ret = {
	.name = "pac-ret",
	.summary = "return addresses are authenticated before they are used (AArch64)",
	.rules = (const struct rule *const[]){&rule_unprotected_return, &rule_unprotected_tail_call,
					      &rule_mismatched_authentication, &rule_pac_ret_absent, NULL},
	.protection = PROTECTION_PAC_RET,
	.passes_at_a_glance = passes_at_a_glance,
	.check_function = check_function,
	.absent_rule = &rule_pac_ret_absent,
	.is_used = is_used,
	.describe_absence = describe_absence,
};

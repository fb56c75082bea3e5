/* The stack must never grow by more than its guard without being touched. */
#include "analysis/bounds/probes.h"
#include "checks/context.h"

#include <inttypes.h>

static const struct rule unprobed_gap = {
	.id = "stack-clash/unprobed-gap",
	.severity = SEVERITY_ERROR,
	.summary = "the stack grows by more than its guard without being touched",
	.meaning = "An inaccessible guard lies below each stack, so that running out of stack faults. This "
		   "frame is large enough to step over the guard, after which it reads and writes whatever "
		   "is mapped below, such as the heap or another thread's stack.",
	.bad = "sub sp, sp, #32, lsl #12\n"
	       "str x0, [sp]\n",
	.good = "sub sp, sp, #16, lsl #12\n"
		"str xzr, [sp, #1024]\n"
		"sub sp, sp, #16, lsl #12\n"
		"str xzr, [sp, #1024]\n",
	.remedy =
		"Compile with -fstack-clash-protection. In assembly, allocate in steps of at most the guard "
		"size and touch each. On x86-64, GCC does not probe over-aligned locals or large by-value "
		"arguments even with the flag: move those off the stack.",
};

static const struct rule unbounded_allocation = {
	.id = "stack-clash/unbounded-allocation",
	.severity = SEVERITY_ERROR,
	.summary = "a stack allocation of run-time size is not probed",
	.meaning = "alloca or a variable-length array moves the stack pointer by an amount that nothing in "
		   "this function keeps within the guard, and the new memory is not touched step by step. "
		   "Whoever controls the size can point the stack at other memory. A limit that only the "
		   "callers enforce is not seen.",
	.bad = "sub sp, sp, x0\n",
	.good = "cmp x0, #2048\n"
		"b.hi use_heap\n"
		"sub sp, sp, x0\n",
	.remedy = "Compile with -fstack-clash-protection, or limit the size before allocating.",
};

static void describe(struct function_audit *audit, const struct stack_gap *gap)
{
	uint64_t guard = audit->audit->guard_size;

	if (!gap->is_variable)
		audit_describe(audit->log,
			       "up to %" PRIu64
			       " bytes of stack are skipped without a probe; the guard is %" PRIu64,
			       gap->size, guard);
	else if (gap->size <= UINT32_MAX / 2)
		audit_describe(audit->log,
			       "a stack allocation of run-time size can skip %" PRIu64
			       " bytes without a probe; the guard is %" PRIu64,
			       gap->size, guard);
	else if (gap->rests_on_callees)
		audit_describe(audit->log,
			       "a loop keeps allocating stack, and leaves the probes to its callees");
	else if (gap->use)
		audit_describe(audit->log, "a loop keeps allocating stack without a probe");
}

static void report_gap(void *context, const struct stack_gap *gap)
{
	struct function_audit *audit = context;

	/* Where a jump's targets are unknown, the loop itself may be only assumed. */
	if (gap->use && gap->size == GAP_UNBOUNDED && audit->function->incomplete)
		return;

	const struct rule *rule = gap->is_variable ? &unbounded_allocation : &unprobed_gap;
	struct finding *finding = audit_report(audit, rule, gap->allocation->address);

	if (gap->rests_on_callees)
		finding->severity = SEVERITY_NOTE;
	describe(audit, gap);
	if (!gap->probe)
		audit_add_witness(audit->log, audit->function->address,
				  "only the caller has touched the stack");
	else if (gap->probe != gap->allocation)
		audit_add_witness(audit->log, gap->probe->address, "the untouched stack begins here");
	if (gap->use)
		audit_add_witness(audit->log, gap->use->address, "%s",
				  insn_is_call(gap->use) ? "this call uses the stack beyond the guard"
							 : "this access can lie beyond the guard");
}

static struct outcome check_function(struct function_audit *audit)
{
	struct probe_client client = {
		.guard_size = audit->audit->guard_size, .context = audit, .gap = report_gap};

	if (audit->function->is_go)
		return NOT_APPLICABLE(
			"Go's stacks have no guard: each function checks its frame against a limit");

	const struct frame_analysis *frames = audit_frames(audit);

	if (!frames || !probes_find_gaps(frames, &client, audit->scratch))
		return TOO_COMPLEX;
	if (client.is_lost)
		return SKIPPED("stack pointer of unknown origin");
	return client.rests_on_saved_sp ? SKIPPED("a callee may change the size of an allocation") : JUDGED;
}

static bool passes_at_a_glance(struct function_audit *audit)
{
	return !audit->function->is_go && audit_is_frameless(audit);
}

const struct check check_stack_clash = {
	.name = "stack-clash",
	.summary = "large and variable stack allocations are probed",
	.rules = (const struct rule *const[]){&unprobed_gap, &unbounded_allocation, NULL},
	.passes_at_a_glance = passes_at_a_glance,
	.check_function = check_function,
};

/* Nothing below the stack pointer is relied on, and it is aligned at calls. */
#include "checks/abi/abi.h"

#include <inttypes.h>

/* A probe reads a page only to touch it. */
static bool discards_value(const struct insn *insn)
{
	return insn_is_probe(insn) || (insn->op == OP_LOAD && !insn->writes) ||
	       (insn->op == OP_AND && insn->dst == REG_NONE);
}

static int64_t depth_below_stack(const struct machine *machine, const struct frame *frame,
				 const struct insn *insn)
{
	return discards_value(insn) ? 0 : frame_depth_below_stack(machine, frame, insn);
}

static bool stores_below_stack(const struct machine *machine, const struct frame_analysis *frames)
{
	const struct graph *graph = frames->graph;

	for (const struct insn *insn = graph->insns; insn < graph->insns + graph->insn_count; insn++)
		if ((insn->memory.kind & ACCESS_WRITE) &&
		    depth_below_stack(machine, frame_before(frames, insn), insn) > 0)
			return true;
	return false;
}

static void check_reads(struct function_audit *audit, const struct frame_analysis *frames)
{
	const struct machine *machine = audit->machine;
	const struct graph *graph = audit->graph;
	bool has_looked = false;
	bool stores = false;

	for (const struct insn *insn = graph->insns; insn < graph->insns + graph->insn_count; insn++) {
		unsigned base = insn->memory.base;

		if (!(insn->memory.kind & ACCESS_READ))
			continue;

		int64_t depth = depth_below_stack(machine, frame_before(frames, insn), insn);

		if (depth <= 0)
			continue;
		stores = has_looked ? stores : stores_below_stack(machine, frames);
		has_looked = true;
		/* A loop over a list that is headed on the stack makes such a pointer, and never follows it.
		 */
		if (base != machine->stack_pointer && base != machine->frame_pointer && !stores)
			continue;
		audit_report(audit, &rule_abi_below_stack, insn->address);
		audit_describe(audit->log, "memory %" PRId64 " bytes below the stack pointer is read",
			       depth + machine->red_zone);
	}
}

/* Hooks that compilers call from anywhere, and that align the stack themselves. */
static bool takes_any_stack(const char *name)
{
	return strstr(name, "mcount") || strcmp(name, "__fentry__") == 0 ||
	       string_starts_with(name, "__morestack") || strstr(name, "probestack") ||
	       strstr(name, "_thunk");
}

/* A compiler may leave the stack misaligned for a callee of its own that does not mind. */
static bool callee_needs_alignment(struct function_audit *audit, const struct insn *call)
{
	const struct object *object = audit->object;
	const char *name = callee_name_of_call(object, audit->graph, call);
	uint64_t callee = function_callee(audit->function, call);

	if (callee && code_at(&object->code, callee).size && !callee_stub_slot(object, callee))
		return false;
	if (name)
		return !takes_any_stack(name);
	/* A TLS descriptor's function is called through memory, and takes any stack too. */
	if (call->target_reg != REG_MEMORY || call->memory.offset)
		audit_skip(audit, call, "call on a misaligned stack may go to a private routine");
	return false;
}

static void check_call(struct function_audit *audit, const struct frame *frame, const struct insn *call)
{
	struct frame_value sp = frame->registers[audit->machine->stack_pointer];
	uint64_t excess = -(uint64_t)sp.offset & (audit->machine->stack_alignment - 1U);

	/* The kernel aligns its stack to a word, and nothing has called the entry point. */
	if (sp.base == FRAME_CFA && excess && !audit->object->is_kernel_module &&
	    audit->function->address != audit->object->entry_point && callee_needs_alignment(audit, call))
		audit_remember(audit, MEMO_MISALIGNED, excess, call->address);
}

static void check_calls(struct function_audit *audit, const struct frame_analysis *frames)
{
	vector_for_each (call, &audit->function->calls)
		check_call(audit, frames->before[*call], &audit->function->insns[*call]);
}

void abi_check_stack(struct function_audit *audit, const struct frame_analysis *frames)
{
	bool checks_all = !audit->function->program->takes_shortcuts;

	if (checks_all || frames->reads_below_stack)
		check_reads(audit, frames);
	if (checks_all || frames->sp_bits & (audit->machine->stack_alignment - 1U))
		check_calls(audit, frames);
}

void abi_settle_calls(struct audit *audit)
{
	vector_for_each (memo, &audit->log.memos) {
		if (memo->check != audit->check || memo->kind != MEMO_MISALIGNED)
			continue;

		const struct start *start = object_start_at(&audit->object, memo->function);

		if (!abi_is_public(audit, memo->function) || (start && start->claims_part)) {
			audit_skip_in_file(audit, memo->address,
					   "alignment of the stack depends on the caller");
			continue;
		}
		audit_report_in_file(audit, &rule_abi_misaligned_call, memo->address, memo->function);
		audit_describe(&audit->log,
			       "call is made with the stack pointer %" PRIu64 " bytes off its alignment",
			       memo->key);
	}
}

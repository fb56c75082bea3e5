/*
 * After a recovered panic, Go's runtime resumes a function at a call that nothing else leads to:
 *
 *	ret
 *	bl runtime.deferreturn
 *
 * The frame is as at any other call; the one that grows the stack is decoded last.
 */
#include "discover/resolvers/resolvers.h"

static uint32_t find_first_call(const struct function *function)
{
	for (uint32_t i = 0; i < function->insn_count; i++)
		if (insn_is_call(&function->insns[i]))
			return i;
	return NO_INSN;
}

bool resolve_go_recovery(struct tracer *tracer)
{
	uint32_t call = tracer->function.is_go ? find_first_call(&tracer->function) : NO_INSN;
	bool found = false;

	for (size_t i = 0; call != NO_INSN && i < tracer->function.runs.count; i++) {
		uint64_t start = tracer_leftover_after(tracer, tracer->function.runs.items[i].end);
		struct insn_outline insn = code_outline(tracer->program->code, start);
		const char *callee =
			start && insn.flow == FLOW_CALL ? object_name_at(tracer->object, insn.target) : NULL;

		if (callee && strcmp(callee, "runtime.deferreturn") == 0) {
			trace_side_edge(tracer, call, start, EDGE_RESUME, EVIDENCE_RUNTIME_TABLE);
			found = true;
		}
	}
	return found;
}

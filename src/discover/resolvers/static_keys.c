/*
 * The Linux kernel turns a nop into a jump at run time, and back:
 *
 *	1:	nop		// or: b 2f
 *		.pushsection __jump_table; .long 1b - ., 2f - .
 *
 * See tests/discover/aarch64/flow-static-keys.s.
 */
#include "discover/resolvers/resolvers.h"

bool resolve_static_keys(struct tracer *tracer)
{
	const struct object *object = tracer->object;
	bool found = false;

	while (object->patched_jumps.count && tracer->open.patched_runs < tracer->function.runs.count) {
		struct address_range run = tracer->function.runs.items[tracer->open.patched_runs++];
		size_t end = sorted_count_below(SORTED(&object->patched_jumps), run.end);

		for (size_t i = sorted_count_below(SORTED(&object->patched_jumps), run.start); i < end; i++) {
			struct patched_jump jump = object->patched_jumps.items[i];
			uint32_t site = store_find(&tracer->store, jump.site);
			const struct insn *insn = site == NO_INSN ? NULL : tracer_insn(tracer, site);

			if (insn && insn->flow == FLOW_JUMP)
				trace_side_edge(tracer, site, insn_end(insn), EDGE_NEXT,
						EVIDENCE_RUNTIME_TABLE);
			else if (insn && insn->op == OP_NOP)
				trace_side_edge(tracer, site, jump.target, EDGE_TAKEN,
						EVIDENCE_RUNTIME_TABLE);
			found = true;
		}
	}
	return found;
}

/*
 * With -fnon-call-exceptions, and after a call was optimised away, a site of the exception table holds no
 * call. The tracer has followed those that do.
 */
#include "discover/resolvers/resolvers.h"

bool resolve_handlers(struct tracer *tracer)
{
	bool found = false;

	for (size_t i = 0; i < tracer->claims.sites.count; i++) {
		struct landing_site site = tracer->claims.sites.items[i];
		uint32_t from = store_find(&tracer->store, site.start);

		if (from == NO_INSN || tracer_is_reached_indirectly(tracer, site.pad) ||
		    tracer_insn(tracer, from)->flow != FLOW_NEXT ||
		    !code_at(tracer->program->code, site.pad).size)
			continue;
		trace_side_edge(tracer, from, site.pad, EDGE_EXCEPTION, EVIDENCE_UNWIND_CLAIM);
		found = true;
	}
	return found;
}

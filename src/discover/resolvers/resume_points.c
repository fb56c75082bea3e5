/*
 * __builtin_setjmp and OCaml's handlers store a label for another function to jump to, with the frame
 * as it was:
 *
 *	adr x1, 1f
 *	str x1, [x0, #8]
 *
 * The unwind table tells such a label from a function within the same entry.
 */
#include "discover/references.h"
#include "discover/resolvers/resolvers.h"

struct resume_points {
	struct tracer *tracer;
	VECTOR(struct reference) found;
};

static void add_resume_point(void *context, const struct reference *reference)
{
	struct resume_points *points = context;

	if (reference->kind == REFERENCE_ESCAPES && tracer_is_in_main_part(points->tracer, reference->target))
		tracer_push(points->tracer, &points->found, *reference);
}

static bool has_leftover(const struct tracer *tracer)
{
	if (tracer_fills_main_part(tracer))
		return false;
	vector_for_each (run, &tracer->function.runs)
		if (tracer_leftover_after(tracer, run->end))
			return true;
	return false;
}

bool resolve_resume_points(struct tracer *tracer)
{
	struct resume_points points = {.tracer = tracer};
	bool found = false;

	if (!tracer->function.address_makers.count || !tracer->function.fde || !tracer->extent.covering ||
	    has_unexplained_jump(tracer) || !has_leftover(tracer))
		return false;
	references_find(&tracer->function, true, add_resume_point, &points);
	vector_for_each (point, &points.found) {
		if (!tracer_has(tracer, point->target) &&
		    code_at(tracer->program->code, point->target).size &&
		    !object_is_marked_data(tracer->object, point->target) &&
		    claimed_frame(&tracer->claims, point->target).state == CLAIMS_FRAME &&
		    claims_allow_jump(&tracer->claims, point->source, point->target)) {
			trace_side_edge(tracer, store_find(&tracer->store, point->source), point->target,
					EDGE_RESUME, EVIDENCE_ADDRESS_TAKEN);
			found = true;
		}
	}
	return found;
}

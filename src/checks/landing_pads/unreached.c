/*
 * A function that nothing calls and no pointer names is dead, unless some code works its address out from an
 * offset, as with a relative vtable or in the large code model.
 */
#include "checks/landing_pads/pads.h"

enum {
	LONGEST_TABLE = 1024 /* bytes from the address that an offset counts from to the offset itself */
};

struct suspect {
	uint64_t address;
	bool has_offset; /* some word of the data may lead to it */
};

typedef VECTOR(struct suspect) suspect_list;

/* A stub, or the jump around a block of veneers. */
static bool is_linkers(const struct object *object, uint64_t function)
{
	return address_range_has(object->stubs, function) || callee_stub_slot(object, function) ||
	       (!object_start_at(object, function) &&
		code_outline(&object->code, function).flow == FLOW_JUMP);
}

static bool is_unreached(const struct audit *audit, uint64_t function)
{
	const evidence_set uses = EVIDENCE_BIT(EVIDENCE_CALLED) | EVIDENCE_BIT(EVIDENCE_JUMPED_TO) |
				  EVIDENCE_BIT(EVIDENCE_ADDRESS_TAKEN) | EVIDENCE_BIT(EVIDENCE_STARTUP);

	return !(exploration_evidence(&audit->exploration, &audit->program, function) & uses) &&
	       !is_linkers(&audit->object, function);
}

static void note_offset(void *context, uint64_t address)
{
	suspect_list *suspects = context;

	for (size_t i = sorted_count_below(SORTED(suspects), address + 1);
	     i-- > 0 && address - suspects->items[i].address < LONGEST_TABLE;)
		suspects->items[i].has_offset = true;
}

void landing_pads_check_unreached(struct audit *audit, const struct address_set *explained)
{
	const struct object *object = &audit->object;
	bool any_may_be_reached =
		(audit_observed(audit) & SEEN_COMPUTED_CALLEE) || object->code.from_segments;
	suspect_list suspects = {0};

	vector_for_each (function, &audit->exploration.functions) {
		const struct start *start = object->is_linked ? NULL : object_start_at(object, *function);

		if (address_set_has(explained, *function) ||
		    (object->is_linked && address_set_has(&audit->program.called, *function)) ||
		    code_pad_at(&object->code, *function))
			continue;
		if (start && start->is_global)
			audit_skip_in_file(audit, *function,
					   "no landing pad, and another object may take the address");
		else if (is_unreached(audit, *function))
			vector_push(&suspects, (struct suspect){*function, false});
	}
	if (suspects.count && !any_may_be_reached)
		object_scan_offsets(object, note_offset, &suspects);
	vector_for_each (suspect, &suspects)
		if (any_may_be_reached || suspect->has_offset)
			audit_skip_in_file(audit, suspect->address,
					   "no landing pad, and a computed address may lead here");
	vector_deinit(&suspects);
}

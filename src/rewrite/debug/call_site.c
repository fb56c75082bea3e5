#include "rewrite/debug/call_site.h"

#include "base/sorted.h"

/* The attributes that DWARF 5 and GNU's earlier extension name differently. */
struct call_names {
	uint32_t return_address;
	uint32_t target;
};

/* The copy in which a direct call arrives, at once or through a patch; or 0. */
static uint64_t copied_callee(const struct dw_translation *translation, const struct insn *call)
{
	if (!flow_is_direct(call->flow))
		return 0;

	uint64_t target = insn_target(call);
	const uint64_t *copy = map_find(&translation->entries, target);

	if (copy)
		return *copy;
	return sorted_find(SORTED(&translation->copies->functions), target) ? target : 0;
}

/* gdb uses a call site only if its target is where the callee's frame says that its function starts. */
static void put_target(struct dw_writer *writer, uint32_t name, uint64_t address)
{
	uint8_t expression[1 + DW_ADDRESS_SIZE] = {DW_OP_addr};

	store_unsigned(expression + 1, DW_ADDRESS_SIZE, false, address);
	dw_put_expression(writer, name, (struct span){expression, sizeof expression});
}

void dw_copy_call_site(struct dw_twin *twin, const struct dw_entry *entry)
{
	struct call_names names = entry->tag == DW_TAG_call_site
					  ? (struct call_names){DW_AT_call_return_pc, DW_AT_call_target}
					  : (struct call_names){DW_AT_low_pc, DW_AT_GNU_call_site_target};
	struct dw_writer *writer = &twin->writer;
	struct dw_attribute after = dw_attribute_find(twin->old, entry, names.return_address);
	struct insn call;

	if (!after.form ||
	    !dw_translate_call(twin->translation, twin->old->data, dw_address(twin->old, &after), &call))
		return;

	uint64_t callee = copied_callee(twin->translation, &call);
	bool has_children = dw_has_children(twin->old, entry);

	dw_begin_entry(writer, entry->tag, has_children);
	dw_put_address(writer, names.return_address, call.address + call.length);
	dw_copy_attributes(twin, entry);
	if (callee && !dw_attribute_find(twin->old, entry, names.target).form)
		put_target(writer, names.target, callee);
	dw_end_entry(writer);
	dw_for_each_child (parameter, twin->old, entry) {
		dw_begin_entry(writer, parameter->tag, false);
		dw_copy_attributes(twin, parameter);
		dw_end_entry(writer);
	}
	if (has_children)
		dw_end_children(writer);
}

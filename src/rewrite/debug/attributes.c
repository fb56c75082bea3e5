#include "rewrite/debug/attributes.h"

#include "rewrite/debug/expression.h"
#include "rewrite/debug/lists.h"

/* Whether the attribute holds only for the old code, or the old unit's layout. */
static bool is_left_out(const struct dw_attribute *attribute)
{
	switch (attribute->name) {
	case DW_AT_sibling:
	case DW_AT_low_pc:
	case DW_AT_high_pc:
	case DW_AT_ranges:
	case DW_AT_entry_pc:
	case DW_AT_start_scope:
	case DW_AT_stmt_list:
	case DW_AT_addr_base:
	case DW_AT_rnglists_base:
	case DW_AT_loclists_base:
	case DW_AT_dwo_name:
	case DW_AT_GNU_dwo_name:
	case DW_AT_GNU_dwo_id:
	case DW_AT_GNU_ranges_base:
	case DW_AT_GNU_addr_base:
	case DW_AT_GNU_pubnames:
	case DW_AT_GNU_locviews:
	case DW_AT_GNU_entry_view:
		return true;
	default:
		return dw_form_is_address(attribute->form);
	}
}

static bool gives_location(uint32_t name)
{
	switch (name) {
	case DW_AT_location:
	case DW_AT_frame_base:
	case DW_AT_static_link:
	case DW_AT_return_addr:
	case DW_AT_string_length:
	case DW_AT_call_value:
	case DW_AT_call_data_value:
	case DW_AT_call_target:
	case DW_AT_call_target_clobbered:
	case DW_AT_GNU_call_site_value:
	case DW_AT_GNU_call_site_data_value:
	case DW_AT_GNU_call_site_target:
	case DW_AT_GNU_call_site_target_clobbered:
		return true;
	default:
		return false;
	}
}

static void copy_location(struct dw_twin *twin, const struct dw_location *location, uint32_t name,
			  bool *has_begun)
{
	struct address_range range = location->range;
	struct dw_ranges old = {.list = {.items = &range, .count = 1}};
	CLEANUP(dw_ranges_deinit) struct dw_ranges new = {0};
	CLEANUP(buffer_deinit) struct buffer expression = {0};

	dw_translate_ranges(twin->translation, twin->old->data, &old, &new);
	if (!new.list.count ||
	    !dw_expression_copy(twin->old, &twin->types, location->expression, &expression))
		return;
	if (!*has_begun)
		dw_begin_locations(&twin->writer, name);
	*has_begun = true;
	vector_for_each (part, &new.list)
		dw_add_location(&twin->writer, *part, buffer_span(&expression));
}

/* Where nothing of the list is left, the attribute goes too, and the value shows as optimized out. */
static void copy_location_list(struct dw_twin *twin, const struct dw_attribute *attribute)
{
	CLEANUP(dw_locations_deinit) struct dw_locations locations = {0};
	bool has_begun = false;

	dw_read_locations(twin->old, attribute, &locations);
	vector_for_each (location, &locations.list)
		copy_location(twin, location, attribute->name, &has_begun);
	if (has_begun)
		dw_end_locations(&twin->writer);
}

/*
 * gdb stops at a function's first instruction only in a unit of GCC's that has a location list. In any other
 * it guesses where the prologue ends, which may be a place that not every call reaches.
 */
static void put_as_list(struct dw_twin *twin, uint32_t name, struct span expression)
{
	dw_begin_locations(&twin->writer, name);
	vector_for_each (range, &twin->code->list)
		dw_add_location(&twin->writer, *range, expression);
	dw_end_locations(&twin->writer);
	twin->lacks_location_list = false;
}

static void copy_expression(struct dw_twin *twin, const struct dw_entry *entry,
			    const struct dw_attribute *attribute)
{
	CLEANUP(buffer_deinit) struct buffer expression = {0};

	if (!dw_expression_copy(twin->old, &twin->types, attribute->block, &expression))
		return;
	if (twin->lacks_location_list && twin->code && entry->tag == DW_TAG_formal_parameter)
		put_as_list(twin, attribute->name, buffer_span(&expression));
	else
		dw_put_expression(&twin->writer, attribute->name, buffer_span(&expression));
}

void dw_copy_attribute(struct dw_twin *twin, const struct dw_entry *entry,
		       const struct dw_attribute *attribute)
{
	const struct dw_unit *old = twin->old;
	struct dw_writer *writer = &twin->writer;
	uint32_t name = attribute->name;
	uint32_t form = attribute->form;

	if (!form || is_left_out(attribute))
		return;
	if (form == DW_FORM_exprloc || (gives_location(name) && dw_form_is_block(form)))
		copy_expression(twin, entry, attribute);
	else if (gives_location(name) && dw_is_location_list(old, attribute))
		copy_location_list(twin, attribute);
	else if (dw_form_is_local_reference(form))
		buffer_integer(dw_put(writer, name, DW_FORM_ref_addr), dw_reference_size(old),
			       old->offset + attribute->value);
	else if (form == DW_FORM_implicit_const && (int64_t)attribute->value < 0)
		buffer_sleb128(dw_put(writer, name, DW_FORM_sdata), (int64_t)attribute->value);
	else if (form == DW_FORM_implicit_const)
		buffer_uleb128(dw_put(writer, name, DW_FORM_udata), attribute->value);
	else if (form != DW_FORM_loclistx && form != DW_FORM_rnglistx)
		buffer_append(dw_put(writer, name, form), attribute->bytes.data, attribute->bytes.size);
}

void dw_copy_attributes(struct dw_twin *twin, const struct dw_entry *entry)
{
	struct dw_attribute_reader reader = dw_attributes_of(twin->old, entry);
	struct dw_attribute attribute;

	while (dw_attribute_next(&reader, &attribute))
		dw_copy_attribute(twin, entry, &attribute);
}

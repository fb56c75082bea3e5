#include "rewrite/debug/qualifiers.h"

/* Compilers write two: to the abstract function, and from there to its declaration. */
enum {
	MAX_REFERENCES = 4
};

static bool qualifies_names(uint32_t tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_structure_type ||
	       tag == DW_TAG_class_type || tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
}

size_t dw_open_qualifiers(struct dw_twin *twin, const struct dw_entry *entry)
{
	const struct dw_entry *parent = &twin->old->entries.items[entry->parent];

	if (!entry->parent || !qualifies_names(parent->tag))
		return 0;

	size_t outer = dw_open_qualifiers(twin, parent);
	struct dw_attribute name = dw_attribute_find(twin->old, parent, DW_AT_name);

	dw_begin_entry(&twin->writer, parent->tag, true);
	dw_copy_attribute(twin, parent, &name);
	if (parent->tag != DW_TAG_namespace && parent->tag != DW_TAG_module)
		buffer_integer(dw_put(&twin->writer, DW_AT_declaration, DW_FORM_flag), 1, true);
	dw_end_entry(&twin->writer);
	return outer + 1;
}

void dw_close_qualifiers(struct dw_twin *twin, size_t count)
{
	for (; count; count--)
		dw_end_children(&twin->writer);
}

static const struct dw_entry *origin_of(const struct dw_unit *unit, const struct dw_entry *entry)
{
	struct dw_attribute reference = dw_attribute_find(unit, entry, DW_AT_abstract_origin);

	if (!reference.form)
		reference = dw_attribute_find(unit, entry, DW_AT_specification);
	return dw_form_is_local_reference(reference.form) ? dw_entry_at(unit, unit->offset + reference.value)
							  : NULL;
}

void dw_note_declaration(struct dw_twin *twin, const struct dw_entry *entry)
{
	const struct dw_entry *declaration = NULL;

	for (int i = 0; i < MAX_REFERENCES && (entry = origin_of(twin->old, entry)) != NULL; i++)
		declaration = entry;
	if (declaration && qualifies_names(twin->old->entries.items[declaration->parent].tag))
		map_insert(&twin->declarations, declaration->offset);
}

void dw_repeat_declarations(struct dw_twin *twin)
{
	vector_for_each (entry, &twin->old->entries) {
		if (!map_find(&twin->declarations, entry->offset))
			continue;

		struct dw_attribute name = dw_attribute_find(twin->old, entry, DW_AT_name);
		size_t qualifiers = dw_open_qualifiers(twin, entry);

		dw_begin_entry(&twin->writer, DW_TAG_subprogram, false);
		dw_copy_attribute(twin, entry, &name);
		buffer_integer(dw_put(&twin->writer, DW_AT_inline, DW_FORM_data1), 1, DW_INL_inlined);
		dw_end_entry(&twin->writer);
		dw_close_qualifiers(twin, qualifiers);
	}
}

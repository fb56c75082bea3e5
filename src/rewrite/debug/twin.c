#include "rewrite/debug/twin.h"

#include "rewrite/debug/call_site.h"
#include "rewrite/debug/line_program.h"
#include "rewrite/debug/lists.h"
#include "rewrite/debug/qualifiers.h"

enum {
	ADDRESS_HEADER_SIZE = 8
};

static void copy_local(struct dw_twin *twin, const struct dw_entry *entry);

/* Ends an entry that was begun with the old one's dw_has_children(). */
static void end_with_locals(struct dw_twin *twin, const struct dw_entry *entry)
{
	dw_end_entry(&twin->writer);
	dw_for_each_child (child, twin->old, entry)
		copy_local(twin, child);
	if (dw_has_children(twin->old, entry))
		dw_end_children(&twin->writer);
}

static void begin_like(struct dw_twin *twin, const struct dw_entry *entry)
{
	dw_begin_entry(&twin->writer, entry->tag, dw_has_children(twin->old, entry));
	dw_copy_attributes(twin, entry);
}

/* The new code of a function, an inlined call or a block. */
struct scope {
	struct dw_ranges code;
	uint64_t entry; /* 0 if the code by which it is entered was not copied */
};

static void scope_deinit(struct scope *scope)
{
	dw_ranges_deinit(&scope->code);
}

/* gdb takes the start of the first range for the entry. */
static void put_entry_first(struct dw_ranges *code, uint64_t entry)
{
	vector_for_each (range, &code->list) {
		struct address_range found = *range;

		if (entry < found.start || entry >= found.end)
			continue;
		*range = code->list.items[0];
		code->list.items[0] = (struct address_range){entry, found.end};
		if (found.start < entry)
			vector_push(&code->list, (struct address_range){found.start, entry});
		return;
	}
}

/* False if the entry does not say where its code is. */
static bool translate_scope(const struct dw_twin *twin, const struct dw_entry *entry, struct scope *scope)
{
	CLEANUP(dw_ranges_deinit) struct dw_ranges old = {0};

	if (!dw_read_ranges(twin->old, entry, &old))
		return false;
	dw_translate_ranges(twin->translation, twin->old->data, &old, &scope->code);
	if (scope->code.list.count && entry->tag != DW_TAG_lexical_block) {
		scope->entry =
			dw_translate_address(twin->translation, twin->old->data, old.list.items[0].start);
		put_entry_first(&scope->code, scope->entry);
	}
	return true;
}

static void put_code(struct dw_writer *writer, const struct dw_ranges *code)
{
	if (code->list.count > 1) {
		dw_put_range_list(writer, code);
	} else if (code->list.count) {
		dw_put_address(writer, DW_AT_low_pc, code->list.items[0].start);
		dw_put_address(writer, DW_AT_high_pc, code->list.items[0].end);
	}
}

static void copy_block(struct dw_twin *twin, const struct dw_entry *entry)
{
	CLEANUP(scope_deinit) struct scope scope = {0};

	if (translate_scope(twin, entry, &scope) && !scope.code.list.count)
		return;
	if (entry->tag == DW_TAG_inlined_subroutine)
		dw_note_declaration(twin, entry);
	begin_like(twin, entry);
	put_code(&twin->writer, &scope.code);
	end_with_locals(twin, entry);
}

static void copy_label(struct dw_twin *twin, const struct dw_entry *entry)
{
	struct dw_attribute old = dw_attribute_find(twin->old, entry, DW_AT_low_pc);
	uint64_t address = old.form ? dw_translate_address(twin->translation, twin->old->data,
							   dw_address(twin->old, &old))
				    : 0;

	if (!address)
		return;
	begin_like(twin, entry);
	dw_put_address(&twin->writer, DW_AT_low_pc, address);
	end_with_locals(twin, entry);
}

/* Types stay in the old unit, and copy_functions() finds a nested function by itself. */
static void copy_local(struct dw_twin *twin, const struct dw_entry *entry)
{
	switch (entry->tag) {
	case DW_TAG_lexical_block:
	case DW_TAG_inlined_subroutine:
	case DW_TAG_try_block:
	case DW_TAG_catch_block:
		copy_block(twin, entry);
		break;
	case DW_TAG_call_site:
	case DW_TAG_GNU_call_site:
		dw_copy_call_site(twin, entry);
		break;
	case DW_TAG_label:
		copy_label(twin, entry);
		break;
	case DW_TAG_formal_parameter:
	case DW_TAG_unspecified_parameters:
	case DW_TAG_variable:
	case DW_TAG_constant:
	case DW_TAG_typedef:
	case DW_TAG_imported_module:
	case DW_TAG_imported_declaration:
	case DW_TAG_template_type_parameter:
	case DW_TAG_template_value_parameter:
	case DW_TAG_GNU_template_parameter_pack:
	case DW_TAG_GNU_formal_parameter_pack:
		begin_like(twin, entry);
		end_with_locals(twin, entry);
		break;
	default:
		break;
	}
}

static void copy_function(struct dw_twin *twin, const struct dw_entry *entry)
{
	CLEANUP(scope_deinit) struct scope scope = {0};

	if (!translate_scope(twin, entry, &scope) || !scope.code.list.count)
		return;

	size_t qualifiers = dw_open_qualifiers(twin, entry);

	dw_note_declaration(twin, entry);
	twin->code = &scope.code;
	begin_like(twin, entry);
	put_code(&twin->writer, &scope.code);
	end_with_locals(twin, entry);
	twin->code = NULL;
	dw_close_qualifiers(twin, qualifiers);
}

static uint64_t copy_alone(struct dw_twin *twin, const struct dw_entry *entry)
{
	dw_begin_entry(&twin->writer, entry->tag, false);
	dw_copy_attributes(twin, entry);
	return dw_end_entry(&twin->writer);
}

/* They come first, as in GCC's units, so that their offsets fit where expressions hold the old ones. */
static void copy_base_types(struct dw_twin *twin)
{
	dw_for_each_child (entry, twin->old, twin->old->entries.items) {
		if (entry->tag != DW_TAG_base_type)
			continue;

		uint64_t offset = copy_alone(twin, entry);

		*map_insert(&twin->types, entry->offset - twin->old->offset) = offset;
	}
}

static bool is_static_variable(const struct dw_unit *unit, const struct dw_entry *entry)
{
	return entry->tag == DW_TAG_variable && dw_attribute_find(unit, entry, DW_AT_name).form &&
	       !dw_attribute_find(unit, entry, DW_AT_external).form &&
	       !dw_attribute_find(unit, entry, DW_AT_declaration).form;
}

/* A debugger looks a name up in the current unit first, and would else find another file's namesake. */
static void copy_file_scope(struct dw_twin *twin)
{
	dw_for_each_child (entry, twin->old, twin->old->entries.items)
		if (is_static_variable(twin->old, entry) || entry->tag == DW_TAG_imported_module ||
		    entry->tag == DW_TAG_imported_unit)
			copy_alone(twin, entry);
}

static void copy_functions(struct dw_twin *twin)
{
	vector_for_each (entry, &twin->old->entries)
		if (entry->tag == DW_TAG_subprogram)
			copy_function(twin, entry);
}

static bool has_location_list(const struct dw_unit *unit)
{
	vector_for_each (entry, &unit->entries) {
		struct dw_attribute location = dw_attribute_find(unit, entry, DW_AT_location);

		if (dw_is_location_list(unit, &location))
			return true;
	}
	return false;
}

static void put_lines(struct dw_twin *twin, const struct dw_ranges *old_code)
{
	struct dw_data *data = twin->old->data;
	struct dw_attribute offset = dw_attribute_find(twin->old, twin->old->entries.items, DW_AT_stmt_list);
	CLEANUP(dw_line_table_deinit) struct dw_line_table table = {0};
	CLEANUP(dw_pieces_deinit) struct dw_pieces pieces = {0};

	if (!offset.form)
		return;
	dw_line_table_read(&table, data, offset.value);
	dw_translate_pieces(twin->translation, data, old_code, &pieces);
	dw_put_next_offset(&twin->writer, DW_AT_stmt_list, DW_LINE);
	dw_line_program_write(data, twin->translation, &table, &pieces);
}

/* Expressions name addresses by their index in this table. readelf takes a shared one for damage. */
static void put_address_table(struct dw_twin *twin)
{
	struct dw_data *data = twin->old->data;

	if (!twin->old->addr_base)
		return;

	struct cursor cursor = dw_cursor(data, DW_ADDR, twin->old->addr_base - ADDRESS_HEADER_SIZE);
	uint32_t length = cursor_u32(&cursor);
	struct span format = cursor_bytes(&cursor, ADDRESS_HEADER_SIZE - DW_OFFSET_SIZE);
	struct span addresses = cursor_bytes(&cursor, length - format.size);

	data->damaged |= cursor.failed;
	if (!dw_spend(data, addresses.size))
		return;
	buffer_integer(&data->added[DW_ADDR], DW_OFFSET_SIZE, length);
	buffer_append(&data->added[DW_ADDR], format.data, format.size);
	dw_put_next_offset(&twin->writer, DW_AT_addr_base, DW_ADDR);
	buffer_append(&data->added[DW_ADDR], addresses.data, addresses.size);
}

bool dw_write_twin(struct dw_unit *old, const struct dw_translation *translation)
{
	CLEANUP(dw_ranges_deinit) struct dw_ranges old_code = {0};
	CLEANUP(dw_ranges_deinit) struct dw_ranges code = {0};
	struct dw_twin twin = {.old = old, .translation = translation};

	dw_read_ranges(old, old->entries.items, &old_code);
	dw_translate_ranges(translation, old->data, &old_code, &code);
	if (!code.list.count)
		return false;
	dw_unit_read_entries(old);
	twin.lacks_location_list = has_location_list(old);

	dw_writer_begin(&twin.writer, old->data, old->version);
	dw_begin_entry(&twin.writer, DW_TAG_compile_unit, true);
	dw_copy_attributes(&twin, old->entries.items);
	dw_put_address(&twin.writer, DW_AT_low_pc, 0);
	dw_put_range_list(&twin.writer, &code);
	put_lines(&twin, &old_code);
	put_address_table(&twin);
	dw_end_entry(&twin.writer);
	copy_base_types(&twin);
	copy_file_scope(&twin);
	copy_functions(&twin);
	dw_repeat_declarations(&twin);
	dw_end_children(&twin.writer);
	dw_writer_end(&twin.writer, &code);
	map_deinit(&twin.types);
	map_deinit(&twin.declarations);
	return true;
}

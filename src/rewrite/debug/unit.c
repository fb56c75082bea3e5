#include "rewrite/debug/unit.h"

#include "base/sorted.h"

enum {
	MAX_DEPTH = 1000, /* entries are copied by recursion */
	UNIT_ID_SIZE = 8,
};

void dw_unit_deinit(struct dw_unit *unit)
{
	vector_deinit(&unit->entries);
	map_deinit(&unit->tables_read);
	map_deinit(&unit->abbreviation_indices);
	vector_deinit(&unit->abbreviations);
	vector_deinit(&unit->fields);
}

static uint64_t abbreviation_key(const struct dw_unit *unit, uint32_t code)
{
	return unit->table << 32 | code;
}

static void read_abbreviation(struct dw_unit *unit, struct cursor *cursor)
{
	struct dw_abbreviation abbreviation = {.first_field = unit->fields.count};

	abbreviation.tag = cursor_uleb128(cursor);
	abbreviation.has_children = cursor_u8(cursor);
	while (dw_spend(unit->data, sizeof(struct dw_field))) {
		struct dw_field field = {.name = cursor_uleb128(cursor)};

		field.form = cursor_uleb128(cursor);
		if (!field.form)
			break;
		if (field.form == DW_FORM_implicit_const)
			field.constant = cursor_sleb128(cursor);
		vector_push(&unit->fields, field);
		abbreviation.field_count++;
	}
	vector_push(&unit->abbreviations, abbreviation);
}

/* Many units may share a table, so each is read once. */
static void read_abbreviations(struct dw_unit *unit)
{
	struct cursor cursor = dw_cursor(unit->data, DW_ABBREV, unit->table);

	if (map_find(&unit->tables_read, unit->table))
		return;
	map_insert(&unit->tables_read, unit->table);
	for (uint32_t code; !unit->data->damaged && (code = cursor_uleb128(&cursor)) != 0;) {
		*map_insert(&unit->abbreviation_indices, abbreviation_key(unit, code)) =
			unit->abbreviations.count;
		read_abbreviation(unit, &cursor);
	}
	dw_spend(unit->data, cursor.failed ? 0 : cursor.offset - unit->table);
}

static uint64_t read_three_bytes(struct cursor *cursor)
{
	uint64_t low = cursor_u16(cursor);

	return low | (uint64_t)cursor_u8(cursor) << 16;
}

/* For a block, this is its length. */
static uint64_t read_number(const struct dw_unit *unit, struct cursor *cursor, uint32_t form)
{
	switch (form) {
	case DW_FORM_flag_present:
		return 1;
	case DW_FORM_data1:
	case DW_FORM_ref1:
	case DW_FORM_flag:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
	case DW_FORM_block1:
		return cursor_u8(cursor);
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
	case DW_FORM_block2:
		return cursor_u16(cursor);
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return read_three_bytes(cursor);
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
	case DW_FORM_block4:
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_sec_offset:
	case DW_FORM_ref_sup4:
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return cursor_u32(cursor);
	case DW_FORM_addr:
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sig8:
	case DW_FORM_ref_sup8:
		return cursor_u64(cursor);
	case DW_FORM_ref_addr:
		return cursor_unsigned(cursor, dw_reference_size(unit));
	case DW_FORM_sdata:
		return cursor_sleb128(cursor);
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_block:
	case DW_FORM_exprloc:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		return cursor_uleb128(cursor);
	default:
		cursor_fail(cursor);
		return 0;
	}
}

struct dw_attribute_reader dw_attributes_of(const struct dw_unit *unit, const struct dw_entry *entry)
{
	const struct dw_abbreviation *abbreviation = &unit->abbreviations.items[entry->abbreviation];
	struct dw_attribute_reader reader = {
		.unit = unit,
		.cursor = cursor_over(span_slice(unit->data->old[DW_INFO], 0, unit->end), false),
		.next_field = abbreviation->first_field,
		.end_field = abbreviation->first_field + abbreviation->field_count,
	};

	cursor_seek(&reader.cursor, entry->attributes);
	return reader;
}

bool dw_attribute_next(struct dw_attribute_reader *reader, struct dw_attribute *attribute)
{
	if (reader->next_field == reader->end_field)
		return false;

	const struct dw_field *field = &reader->unit->fields.items[reader->next_field++];
	struct cursor *cursor = &reader->cursor;

	*attribute = (struct dw_attribute){.name = field->name, .form = field->form};
	if (field->form == DW_FORM_indirect)
		attribute->form = cursor_uleb128(cursor);

	size_t start = cursor->offset;

	if (field->form == DW_FORM_implicit_const)
		attribute->value = field->constant;
	else if (attribute->form == DW_FORM_string)
		cursor_string(cursor);
	else if (attribute->form == DW_FORM_data16)
		cursor_bytes(cursor, 2 * sizeof(uint64_t));
	else
		attribute->value = read_number(reader->unit, cursor, attribute->form);
	if (dw_form_is_block(attribute->form))
		attribute->block = cursor_bytes(cursor, attribute->value);
	attribute->bytes = (struct span){cursor->data + start, cursor->offset - start};
	reader->unit->data->damaged |= cursor->failed;
	return dw_spend(reader->unit->data, MAX(attribute->bytes.size, 1));
}

struct dw_attribute dw_attribute_find(const struct dw_unit *unit, const struct dw_entry *entry, uint32_t name)
{
	struct dw_attribute_reader reader = dw_attributes_of(unit, entry);
	struct dw_attribute attribute;

	while (dw_attribute_next(&reader, &attribute))
		if (attribute.name == name)
			return attribute;
	return (struct dw_attribute){0};
}

bool dw_form_is_address(uint32_t form)
{
	return form == DW_FORM_addr || form == DW_FORM_addrx ||
	       (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

bool dw_form_is_block(uint32_t form)
{
	return form == DW_FORM_exprloc || form == DW_FORM_block || form == DW_FORM_block1 ||
	       form == DW_FORM_block2 || form == DW_FORM_block4;
}

bool dw_form_is_local_reference(uint32_t form)
{
	return form >= DW_FORM_ref1 && form <= DW_FORM_ref_udata;
}

const struct dw_entry *dw_entry_at(const struct dw_unit *unit, uint64_t offset)
{
	return sorted_find(SORTED(&unit->entries), offset);
}

uint64_t dw_indexed_address(const struct dw_unit *unit, uint64_t index)
{
	struct cursor cursor = dw_cursor(unit->data, DW_ADDR, unit->addr_base + index * DW_ADDRESS_SIZE);
	uint64_t address = cursor_u64(&cursor);

	unit->data->damaged |= cursor.failed;
	return address;
}

uint64_t dw_address(const struct dw_unit *unit, const struct dw_attribute *attribute)
{
	if (attribute->form == DW_FORM_addr || !dw_form_is_address(attribute->form))
		return attribute->value;
	return dw_indexed_address(unit, attribute->value);
}

/* False at the end of a list of children, and at damage. */
static bool read_entry(struct dw_unit *unit, uint32_t parent)
{
	uint64_t offset = unit->cursor.offset;
	uint32_t code = cursor_uleb128(&unit->cursor);

	if (!code)
		return false;

	const uint64_t *index = map_find(&unit->abbreviation_indices, abbreviation_key(unit, code));

	if (!index) {
		unit->data->damaged = true;
		return false;
	}

	struct dw_entry entry = {
		.tag = unit->abbreviations.items[*index].tag,
		.abbreviation = *index,
		.offset = offset,
		.attributes = unit->cursor.offset,
		.parent = parent,
		.end = unit->entries.count + 1,
	};
	struct dw_attribute_reader reader = dw_attributes_of(unit, &entry);
	struct dw_attribute skipped;

	while (dw_attribute_next(&reader, &skipped))
		continue;
	if (unit->data->damaged)
		return false;
	unit->cursor = reader.cursor;
	vector_push(&unit->entries, entry);
	return true;
}

static void read_children(struct dw_unit *unit, uint32_t parent, unsigned depth)
{
	if (!unit->abbreviations.items[unit->entries.items[parent].abbreviation].has_children)
		return;
	unit->data->damaged |= depth > MAX_DEPTH;
	while (!unit->data->damaged && read_entry(unit, parent))
		read_children(unit, unit->entries.count - 1, depth + 1);
	unit->entries.items[parent].end = unit->entries.count;
}

void dw_unit_read_entries(struct dw_unit *unit)
{
	read_children(unit, 0, 0);
}

static void read_root(struct dw_unit *unit)
{
	read_abbreviations(unit);
	if (!read_entry(unit, 0))
		return;

	const struct dw_entry *root = unit->entries.items;
	struct dw_attribute low_pc = dw_attribute_find(unit, root, DW_AT_low_pc);

	unit->addr_base = dw_attribute_find(unit, root, DW_AT_addr_base).value;
	unit->rnglists_base = dw_attribute_find(unit, root, DW_AT_rnglists_base).value;
	unit->loclists_base = dw_attribute_find(unit, root, DW_AT_loclists_base).value;
	unit->base_address = dw_address(unit, &low_pc);
	if (dw_attribute_find(unit, root, DW_AT_GNU_dwo_name).form)
		unit->type = DW_UT_skeleton;
}

static void read_header(struct dw_unit *unit)
{
	struct cursor *cursor = &unit->cursor;
	uint8_t address_size;

	unit->version = cursor_u16(cursor);
	if (unit->version >= 5) {
		unit->type = cursor_u8(cursor);
		address_size = cursor_u8(cursor);
		unit->table = cursor_u32(cursor);
	} else {
		unit->type = DW_UT_compile;
		unit->table = cursor_u32(cursor);
		address_size = cursor_u8(cursor);
	}
	if (unit->type == DW_UT_skeleton)
		cursor_bytes(cursor, UNIT_ID_SIZE);
	unit->data->damaged =
		cursor->failed || unit->version < 2 || unit->version > 5 || address_size != DW_ADDRESS_SIZE;
}

bool dw_unit_next(struct dw_unit *unit, struct error *error)
{
	struct cursor cursor = dw_cursor(unit->data, DW_INFO, unit->end);
	uint32_t length = cursor_u32(&cursor);

	if (length == UINT32_MAX)
		return error_set(error, "64-bit DWARF is not supported");
	if (cursor.failed || length > cursor_remaining(&cursor))
		return error_set(error, "a unit of .debug_info is cut short");
	unit->offset = unit->end;
	unit->end = cursor.offset + length;
	unit->entries.count = 0;
	cursor.size = unit->end;
	unit->cursor = cursor;
	read_header(unit);
	if (!unit->data->damaged && (unit->type == DW_UT_compile || unit->type == DW_UT_skeleton))
		read_root(unit);
	return true;
}

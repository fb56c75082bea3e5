/*
 * Reads the units of .debug_info. For use inside this folder.
 *
 * libdw gives the meaning of attributes, lists and expressions, but not their bytes, which are what a copy
 * needs. Nothing here follows a reference or reads a string, so the shared file of dwz is not needed.
 */
#pragma once

#include "base/map.h"
#include "rewrite/debug/data.h"

#include <dwarf.h>

struct dw_attribute {
	uint32_t name;
	uint32_t form;     /* 0 if the entry lacks the attribute */
	uint64_t value;    /* a constant, an offset, an index or an address */
	struct span block; /* the contents of a block or an expression */
	struct span bytes; /* all that it takes in the entry */
};

/* One attribute of an abbreviation. */
struct dw_field {
	uint32_t name;
	uint32_t form;
	int64_t constant; /* of DW_FORM_implicit_const */
};

struct dw_abbreviation {
	uint32_t tag;
	bool has_children;
	size_t first_field;
	size_t field_count;
};

struct dw_entry {
	uint64_t offset; /* in the section */
	uint32_t tag;
	uint32_t abbreviation;
	uint32_t attributes; /* their offset */
	uint32_t parent;     /* an index; the root is its own parent */
	uint32_t end;        /* the index after its last descendant */
};

/* Start from `{.data = data}`. It holds one unit at a time. */
struct dw_unit {
	struct dw_data *data;
	uint64_t offset;
	uint64_t end;
	uint16_t version;
	uint8_t type;                    /* DW_UT_*, also before DWARF 5 */
	VECTOR(struct dw_entry) entries; /* in the file's order, so the root is first */

	/* From the root. */
	uint64_t base_address;
	uint64_t addr_base;
	uint64_t rnglists_base;
	uint64_t loclists_base;

	/* The rest is private to unit.c. */
	struct cursor cursor;
	uint64_t table;
	struct map tables_read;
	struct map abbreviation_indices; /* by table and code */
	VECTOR(struct dw_abbreviation) abbreviations;
	VECTOR(struct dw_field) fields;
};

/*
 * Reads the header and the root of the unit at `end`. A unit that is damaged, or holds only types, has no
 * entries. False, with the cause, if the rest of the section cannot be read.
 */
bool dw_unit_next(struct dw_unit *unit, struct error *error);
/* Adds the root's descendants to `entries`. */
void dw_unit_read_entries(struct dw_unit *unit);
void dw_unit_deinit(struct dw_unit *unit);

/* The entry at this offset of the section, or NULL. */
const struct dw_entry *dw_entry_at(const struct dw_unit *unit, uint64_t offset);

static inline bool dw_has_children(const struct dw_unit *unit, const struct dw_entry *entry)
{
	return entry + 1 < unit->entries.items + entry->end;
}

#define dw_for_each_child(child, unit, parent)                                                               \
	for (const struct dw_entry *(child) = (parent) + 1; (child) < (unit)->entries.items + (parent)->end; \
	     (child) = (unit)->entries.items + (child)->end)

struct dw_attribute_reader {
	const struct dw_unit *unit;
	struct cursor cursor;
	size_t next_field;
	size_t end_field;
};

struct dw_attribute_reader dw_attributes_of(const struct dw_unit *unit, const struct dw_entry *entry);
bool dw_attribute_next(struct dw_attribute_reader *reader, struct dw_attribute *attribute);
struct dw_attribute dw_attribute_find(const struct dw_unit *unit, const struct dw_entry *entry,
				      uint32_t name);

bool dw_form_is_address(uint32_t form);
bool dw_form_is_block(uint32_t form);
/* Whether it counts from the start of the unit. */
bool dw_form_is_local_reference(uint32_t form);
uint64_t dw_indexed_address(const struct dw_unit *unit, uint64_t index);
/* The value of an attribute whose form is an address. */
uint64_t dw_address(const struct dw_unit *unit, const struct dw_attribute *attribute);

/* Of DW_FORM_ref_addr. */
static inline size_t dw_reference_size(const struct dw_unit *unit)
{
	return unit->version == 2 ? DW_ADDRESS_SIZE : DW_OFFSET_SIZE;
}

#include "rewrite/debug/units.h"

#include "elf/debug_section.h"
#include "rewrite/debug/twin.h"

#include <inttypes.h>

/* Adds the unit's twin whole, or not at all. */
static bool add_twin(struct dw_unit *unit, const struct dw_translation *translation, struct error *warning)
{
	struct dw_data *data = unit->data;
	size_t sizes[DW_SECTION_COUNT];

	for (enum dw_section section = 0; section < DW_SECTION_COUNT; section++)
		sizes[section] = data->added[section].bytes.count;

	bool is_written = unit->entries.count && dw_write_twin(unit, translation);

	if (data->damaged) {
		for (enum dw_section section = 0; section < DW_SECTION_COUNT; section++)
			data->added[section].bytes.count = sizes[section];
		return error_set(warning,
				 "some copies may have no source lines: the DWARF unit at 0x%" PRIx64
				 " is damaged or of an unknown kind",
				 unit->offset);
	}
	if (is_written && unit->type == DW_UT_skeleton)
		error_set(warning, "split DWARF is not supported: copies get their source lines, but no "
				   "arguments, variables or inlined calls");
	return is_written;
}

/* gdb reads no unit that its index lacks. Without an index it makes its own. */
static void empty_indexes(const struct image *holder, struct section_table *table)
{
	vector_for_each (old, &holder->sections) {
		if (!debug_section_is_index(old))
			continue;

		struct table_section *index = section_table_claim(table, old->name);

		index->bytes = (struct span){0};
		index->header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
	}
}

static size_t give_up(struct error *warning)
{
	error_prefix(warning, "the copies have no source lines");
	return 0;
}

size_t dw_add_units(const struct image *holder, const struct dw_translation *translation,
		    struct section_table *table, struct error *warning)
{
	CLEANUP(dw_data_deinit) struct dw_data data = {0};
	CLEANUP(dw_unit_deinit) struct dw_unit unit = {.data = &data};
	size_t count = 0;

	if (!dw_data_present(holder))
		return 0;
	if (!dw_data_load(&data, holder, warning))
		return give_up(warning);
	while (unit.end < data.old[DW_INFO].size) {
		if (!dw_unit_next(&unit, warning))
			return give_up(warning);
		count += add_twin(&unit, translation, warning);
	}
	if (!dw_data_store(&data, holder, table, warning))
		return give_up(warning);
	if (count)
		empty_indexes(holder, table);
	return count;
}

#include "checks/unwind/style.h"

#include "cfi/rows.h"

/* How far a row has got with building the frame. */
struct progress {
	int64_t depth; /* INT64_MAX once the CFA no longer counts from sp */
	unsigned saves;
	bool is_signed;
};

static struct progress progress_of(const struct machine *machine, const struct cfi_row *row)
{
	bool counts_from_sp = row->cfa.kind == CFI_RULE_REGISTER && row->cfa.reg == machine->stack_pointer;
	struct progress progress = {
		.depth = counts_from_sp ? row->cfa.offset : INT64_MAX,
		.is_signed = row->ra_state != CFI_RA_UNSIGNED,
	};

	for (unsigned reg = 0; (reg = cfi_row_next_register(row, reg)) < CFI_REGISTER_COUNT; reg++)
		progress.saves += row->rules[reg].kind != CFI_RULE_SAME_VALUE;
	return progress;
}

struct table_style unwind_style_of(const struct machine *machine, const struct cfi_table *table,
				   const struct cfi_fde *fde)
{
	CLEANUP(cfi_rows_deinit) struct cfi_rows rows = {0};
	struct table_style style = {.fde = fde};
	struct progress before = {.depth = machine->call_push_size};
	unsigned steps = 0;
	bool takes_back = false;

	cfi_rows_begin(&rows, table, fde);
	while (cfi_rows_next(&rows)) {
		struct progress now = progress_of(machine, &rows.row);

		takes_back |= now.depth < before.depth || now.saves < before.saves ||
			      now.is_signed < before.is_signed;
		style.saves_exception_data |=
			cfi_row_has_rule(&rows.row, 0) && cfi_row_has_rule(&rows.row, 1);
		steps += now.depth > before.depth && now.depth != INT64_MAX;
		before = now;
		style.last_row = rows.row.start;
	}
	style.describes_steps = steps > 1;
	style.is_synchronous = !takes_back && (before.depth > machine->call_push_size || before.is_signed ||
					       style.last_row != fde->start);

	return style;
}

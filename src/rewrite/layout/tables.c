/* The exception tables of the copies, and one .eh_frame and index for old and new code. */
#include "rewrite/edit/tables.h"

#include "cfi/encode/program.h"
#include "rewrite/layout/plan.h"

struct tables {
	const struct plan *plan;
	struct new_tables new;
	struct unwinding unwinding;
	struct buffer program;
	VECTOR(struct cfi_call_site) sites;
};

static uint64_t origin_of(const struct plan *plan, uint64_t address)
{
	return plan->origins.items[(address - plan->code_address) / WORD_SIZE];
}

static void encode_rows(struct tables *tables, const struct cfi_cie *cie, const struct cfi_fde *fde)
{
	const struct cfi_timeline *timeline = &tables->unwinding.timeline;
	struct cfi_program program = {&tables->program, cie, &timeline->initial, fde->start};

	tables->program.bytes.count = 0;
	for (uint64_t address = fde->start; address < fde->end; address += WORD_SIZE)
		cfi_program_set_row(&program, address,
				    cfi_timeline_at(timeline, origin_of(tables->plan, address)));
}

static void encode_call_sites(struct tables *tables, struct cfi_fde *fde)
{
	const struct cfi_handlers *handlers = &tables->unwinding.handlers;

	tables->sites.count = 0;
	for (uint64_t address = fde->start; address < fde->end; address += WORD_SIZE) {
		const struct cfi_call_site *old =
			cfi_handlers_site_at(handlers, origin_of(tables->plan, address));
		struct cfi_call_site *last = tables->sites.count ? vector_last(&tables->sites) : NULL;

		if (old && last && last->end == address && last->landing_pad == old->landing_pad &&
		    last->action == old->action)
			last->end += WORD_SIZE;
		else if (old)
			vector_push(&tables->sites, (struct cfi_call_site){address, address + WORD_SIZE,
									   old->landing_pad, old->action});
	}
	fde->lsda = cfi_writer_address(&tables->new.exceptions);
	cfi_handlers_write(handlers, &tables->new.exceptions, fde->start, tables->sites.items,
			   tables->sites.count);
}

static void describe_copy(struct tables *tables, const struct hot_function *function)
{
	const struct binary *binary = tables->plan->binary;
	const struct cfi_cie *cie = cfi_fde_cie(&binary->table, function->fde);
	struct cfi_fde fde = {.start = function->copy_start, .end = function->copy_end};

	unwinding_load(&tables->unwinding, binary, function->fde); /* it did once before */
	encode_rows(tables, cie, &fde);
	if (function->fde->lsda)
		encode_call_sites(tables, &fde);
	new_tables_add(&tables->new, cie, fde, buffer_span(&tables->program));
}

bool tables_append(const struct plan *plan, struct appender *copy, struct error *error)
{
	struct tables tables = {.plan = plan};
	const struct cfi_table *old = &plan->binary->table;

	new_tables_init(&tables.new, copy);
	vector_for_each (fde, &old->fdes)
		new_tables_add(&tables.new, cfi_fde_cie(old, fde), *fde, cfi_fde_instructions(old, fde));
	vector_for_each (function, &plan->order)
		describe_copy(&tables, *function);

	bool ok = new_tables_append(&tables.new, &old->target, ".gcc_except_table.elfvet", error);

	new_tables_deinit(&tables.new);
	unwinding_deinit(&tables.unwinding);
	buffer_deinit(&tables.program);
	vector_deinit(&tables.sites);
	return ok;
}

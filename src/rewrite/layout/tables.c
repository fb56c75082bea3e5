/* The exception tables of the copies, and one .eh_frame and index for old and new code. */
#include "rewrite/edit/tables.h"

#include "cfi/encode/program.h"
#include "rewrite/layout/plan.h"

struct tables {
	const struct plan *plan;
	struct new_tables new;
	struct unwinding unwinding;
	struct buffer program;
	struct cfi_kept_row lowered[2]; /* for code that a counter runs below the stack */
	VECTOR(struct cfi_call_site) sites;
};

/* How many bytes from `origin` on surely have its row and its call site. */
static uint64_t length_alike(const struct unwinding *unwinding, uint64_t origin)
{
	const struct cfi_handlers *handlers = &unwinding->handlers;
	const struct cfi_call_site *site = cfi_handlers_site_at(handlers, origin);
	size_t next_site = sorted_count_below(SORTED(&handlers->sites), origin + 1);
	uint64_t end =
		cfi_timeline_row_end(&unwinding->timeline, cfi_timeline_at(&unwinding->timeline, origin));

	if (site)
		end = MIN(end, site->end);
	else if (next_site < handlers->sites.count)
		end = MIN(end, handlers->sites.items[next_site].start);
	return end - origin;
}

static void set_row(struct tables *tables, struct cfi_program *program, struct excerpt part)
{
	const struct machine *machine = tables->plan->binary->machine;
	const struct cfi_kept_row *row = cfi_timeline_at(&tables->unwinding.timeline, part.origin);

	if (part.stack_use && row->cfa.kind == CFI_RULE_REGISTER && row->cfa.reg == machine->stack_pointer) {
		/* The row in effect must stay as it is until the next has been written. */
		struct cfi_kept_row *lowered = &tables->lowered[program->row == &tables->lowered[0]];

		*lowered = *row;
		lowered->cfa.offset += part.stack_use;
		row = lowered;
	}
	cfi_program_set_row(program, part.address, row);
}

static void add_call_site(struct tables *tables, struct excerpt part)
{
	const struct cfi_call_site *old = cfi_handlers_site_at(&tables->unwinding.handlers, part.origin);
	struct cfi_call_site *last = tables->sites.count ? vector_last(&tables->sites) : NULL;

	if (old && last && last->end == part.address && last->landing_pad == old->landing_pad &&
	    last->action == old->action)
		last->end += part.size;
	else if (old)
		vector_push(&tables->sites, (struct cfi_call_site){part.address, part.address + part.size,
								   old->landing_pad, old->action});
}

static void describe_excerpt(struct tables *tables, struct cfi_program *program, struct excerpt rest)
{
	while (rest.size) {
		struct excerpt part = rest;

		if (rest.is_parallel)
			part.size = MIN(rest.size, length_alike(&tables->unwinding, rest.origin));
		set_row(tables, program, part);
		add_call_site(tables, part);
		rest.address += part.size;
		rest.origin += part.size;
		rest.size -= part.size;
	}
}

static void describe_copy(struct tables *tables, const struct function_copy *copy)
{
	const struct binary *binary = tables->plan->binary;
	const struct excerpt *excerpts = tables->plan->assembler.copies.excerpts.items + copy->first_excerpt;
	const struct cfi_fde *old = cfi_table_find(&binary->table, copy->old_start);
	const struct cfi_cie *cie = cfi_fde_cie(&binary->table, old);
	struct cfi_program program = {&tables->program, cie, &tables->unwinding.timeline.initial,
				      copy->start};
	struct cfi_fde fde = {.start = copy->start, .end = copy->end};

	unwinding_load(&tables->unwinding, binary, old); /* it did once before */
	tables->program.bytes.count = tables->sites.count = 0;
	for (size_t i = 0; i < copy->excerpt_count; i++)
		describe_excerpt(tables, &program, excerpts[i]);
	if (old->lsda) {
		fde.lsda = cfi_writer_address(&tables->new.exceptions);
		cfi_handlers_write(&tables->unwinding.handlers, &tables->new.exceptions, fde.start,
				   tables->sites.items, tables->sites.count);
	}
	new_tables_add(&tables->new, cie, fde, buffer_span(&tables->program));
}

bool tables_append(const struct plan *plan, struct appender *copy, struct error *error)
{
	struct tables tables = {.plan = plan};
	const struct cfi_table *old = &plan->binary->table;

	new_tables_init(&tables.new, copy);
	vector_for_each (fde, &old->fdes)
		new_tables_add(&tables.new, cfi_fde_cie(old, fde), *fde, cfi_fde_instructions(old, fde));
	vector_for_each (function, &plan->assembler.copies.functions)
		describe_copy(&tables, function);

	bool ok = new_tables_append(&tables.new, &old->target, ".gcc_except_table.elfvet", error);

	new_tables_deinit(&tables.new);
	unwinding_deinit(&tables.unwinding);
	buffer_deinit(&tables.program);
	vector_deinit(&tables.sites);
	return ok;
}

#include "program/unwind_view.h"

#include "program/unwind_tables.h"

struct frame_rule frame_rule_of(const struct program *program, const struct cfi_fde *fde,
				const struct cfi_row *row)
{
	const struct machine *machine = program->machine;
	const struct cfi_cie *cie = cfi_fde_cie(&program->unwind, fde);
	struct frame_rule rule = {
		.start = row->start,
		.is_signed = row->ra_state == CFI_RA_SIGNED || row->ra_state == CFI_RA_SIGNED_WITH_PC,
	};
	bool is_outermost = cie->return_address_register < CFI_REGISTER_COUNT &&
			    cfi_row_rule(row, cie->return_address_register).kind == CFI_RULE_UNDEFINED;

	if (cie->signal_frame || is_outermost)
		rule.state = FRAME_WITHOUT_CALLER;
	if (rule.state == FRAME_WITHOUT_CALLER || row->cfa.kind != CFI_RULE_REGISTER)
		return rule;
	rule.cfa_register = row->cfa.reg;
	rule.cfa_offset = row->cfa.offset;
	rule.state = rule.cfa_register == machine->stack_pointer && rule.cfa_offset <= machine->call_push_size
			     ? FRAME_NONE
			     : FRAME_BUILT;
	return rule;
}

static bool rules_equal(const struct frame_rule *left, const struct frame_rule *right)
{
	return left->state == right->state && left->cfa_register == right->cfa_register &&
	       left->cfa_offset == right->cfa_offset && left->is_signed == right->is_signed;
}

static void read_rules(struct unwind_view *view, struct viewed_fde *viewed)
{
	const struct program *program = view->program;

	viewed->first_rule = view->rules.count;
	cfi_rows_begin(&view->rows, &program->unwind, viewed->fde);
	while (cfi_rows_next(&view->rows)) {
		struct frame_rule rule = frame_rule_of(program, viewed->fde, &view->rows.row);

		if (view->rules.count == viewed->first_rule || !rules_equal(vector_last(&view->rules), &rule))
			vector_push(&view->rules, rule);
	}
	if (view->rows.damage.cause) {
		view->rules.count = viewed->first_rule;
		vector_push(&view->rules, (struct frame_rule){.start = viewed->fde->start});
	}
	viewed->rule_count = view->rules.count - viewed->first_rule;
}

static void read_sites(struct unwind_view *view, struct viewed_fde *viewed)
{
	const struct program *program = view->program;
	struct cfi_lsda lsda = {0};
	struct cfi_call_site site;

	viewed->first_site = view->sites.count;
	if (!viewed->fde->lsda)
		return;
	if (unwind_tables_open_lsda(&lsda, &program->unwind, viewed->fde, program->image))
		/* With block sections, a part's call sites are followed by those of the other parts. */
		while (cfi_lsda_next(&lsda, &site) && site.start < viewed->fde->end &&
		       (view->sites.count == viewed->first_site ||
			site.start >= vector_last(&view->sites)->end))
			if (site.landing_pad && site.start < site.end)
				vector_push(&view->sites,
					    (struct landing_site){site.start, site.end, site.landing_pad});
	view->damaged |= lsda.damaged;
	viewed->site_count = view->sites.count - viewed->first_site;
}

static bool describes(const struct cfi_fde *fde, uint64_t address)
{
	return fde && address >= fde->start && address < fde->end;
}

/* Makes the FDE of this address the current one. */
static bool select_fde(struct unwind_view *view, uint64_t address)
{
	const struct cfi_fde *fde = view->current.fde;

	if (describes(fde, address) && view->current.rule_count)
		return true;
	if (!describes(fde, address))
		fde = cfi_table_find(&view->program->unwind, address);
	if (!fde)
		return false;

	uint64_t *number = map_insert(&view->viewed_by_start, fde->start);

	if (*number == 0) {
		struct viewed_fde viewed = {.fde = fde};

		read_rules(view, &viewed);
		read_sites(view, &viewed);
		vector_push(&view->viewed, viewed);
		*number = view->viewed.count;
	}
	view->current = view->viewed.items[*number - 1];
	return true;
}

void unwind_view_reset(struct unwind_view *view, const struct cfi_fde *likely)
{
	view->current = (struct viewed_fde){.fde = likely};
	view->last_rule_size = 0;
	view->viewed.count = 0;
	view->rules.count = 0;
	view->sites.count = 0;
	view->damaged = false;
	map_clear(&view->viewed_by_start);
}

void unwind_view_deinit(struct unwind_view *view)
{
	vector_deinit(&view->viewed);
	vector_deinit(&view->rules);
	vector_deinit(&view->sites);
	map_deinit(&view->viewed_by_start);
	cfi_rows_deinit(&view->rows);
}

struct frame_rule unwind_view_rule(struct unwind_view *view, uint64_t address)
{
	if (address - view->last_rule.start < view->last_rule_size)
		return view->last_rule;
	if (!select_fde(view, address) || view->current.rule_count == 0)
		return (struct frame_rule){0};

	const struct frame_rule *rules = view->rules.items + view->current.first_rule;
	const struct frame_rule *rule = sorted_floor(rules, view->current.rule_count, sizeof *rule, address);

	if (!rule)
		return (struct frame_rule){0};
	view->last_rule = *rule;
	view->last_rule_size =
		(rule + 1 < rules + view->current.rule_count ? rule[1].start : view->current.fde->end) -
		rule->start;
	return *rule;
}

/* Whether the bytes of `DW_CFA_undefined reg` stand anywhere among these instructions. */
static bool may_undefine(struct span instructions, unsigned reg)
{
	const uint8_t operation[] = {DW_CFA_undefined, (uint8_t)reg};

	return instructions.size && memchr(instructions.data, DW_CFA_undefined, instructions.size) &&
	       memmem(instructions.data, instructions.size, operation, sizeof operation);
}

bool unwind_view_lacks_caller(struct unwind_view *view, uint64_t address)
{
	const struct cfi_table *table = &view->program->unwind;
	const struct cfi_fde *fde = view->current.fde;

	if (describes(fde, address)) {
		const struct cfi_cie *cie = cfi_fde_cie(table, fde);

		if (!cie->signal_frame && !may_undefine(cie->instructions, cie->return_address_register) &&
		    !may_undefine(cfi_fde_instructions(table, fde), cie->return_address_register))
			return false;
	}
	return unwind_view_rule(view, address).state == FRAME_WITHOUT_CALLER;
}

bool unwind_view_same_frame(struct unwind_view *view, uint64_t from, uint64_t to)
{
	struct frame_rule before = unwind_view_rule(view, from);

	if (before.state < FRAME_NONE || to - view->last_rule.start < view->last_rule_size)
		return true;

	struct frame_rule after = unwind_view_rule(view, to);

	return after.state < FRAME_NONE || rules_equal(&before, &after);
}

uint64_t unwind_view_landing_pad(struct unwind_view *view, uint64_t address)
{
	if (!select_fde(view, address) || view->current.site_count == 0)
		return 0;

	const struct landing_site *site = sorted_floor(view->sites.items + view->current.first_site,
						       view->current.site_count, sizeof *site, address);

	return site && address < site->end ? site->pad : 0;
}

#include "object/unwind_claims.h"

struct frame_claim frame_claim_of(const struct object *object, const struct cfi_fde *fde,
				  const struct cfi_row *row)
{
	const struct machine *machine = object->machine;
	const struct cfi_cie *cie = cfi_fde_cie(&object->unwind, fde);
	struct frame_claim rule = {
		.start = row->start,
		.is_signed = row->ra_state == CFI_RA_SIGNED || row->ra_state == CFI_RA_SIGNED_WITH_PC,
	};
	bool is_outermost = cie->return_address_register < CFI_REGISTER_COUNT &&
			    cfi_row_rule(row, cie->return_address_register).kind == CFI_RULE_UNDEFINED;

	if (cie->signal_frame || is_outermost)
		rule.state = CLAIMS_NO_CALLER;
	if (rule.state == CLAIMS_NO_CALLER || row->cfa.kind != CFI_RULE_REGISTER)
		return rule;
	regset_for_each (reg, machine->callee_saved & REGSET_GENERAL & row->has_rule[0])
		rule.saves |= (regset)(row->rules[reg].kind == CFI_RULE_OFFSET) << reg;
	regset_for_each (reg, row->has_rule[1] ? machine->callee_saved & ~REGSET_GENERAL : 0)
		rule.saves |=
			(regset)cfi_row_has_rule(row, machine->first_vector_columns[0] + reg - REG_VECTOR_0)
			<< reg;
	rule.cfa_register = row->cfa.reg;
	rule.cfa_offset = row->cfa.offset;
	rule.state = rule.cfa_register == machine->stack_pointer && rule.cfa_offset <= machine->call_push_size
			     ? CLAIMS_NO_FRAME
			     : CLAIMS_FRAME;
	return rule;
}

static bool rules_equal(const struct frame_claim *left, const struct frame_claim *right)
{
	return left->state == right->state && left->cfa_register == right->cfa_register &&
	       left->cfa_offset == right->cfa_offset && left->is_signed == right->is_signed &&
	       left->saves == right->saves;
}

static void read_rules(struct unwind_claims *claims, struct viewed_fde *viewed)
{
	const struct object *object = claims->object;

	viewed->first_rule = claims->rules.count;
	cfi_rows_begin(&claims->rows, &object->unwind, viewed->fde);
	while (cfi_rows_next(&claims->rows)) {
		struct frame_claim rule = frame_claim_of(object, viewed->fde, &claims->rows.row);

		if (claims->rules.count == viewed->first_rule ||
		    !rules_equal(vector_last(&claims->rules), &rule))
			vector_push(&claims->rules, rule);
	}
	if (claims->rows.damage.cause) {
		claims->rules.count = viewed->first_rule;
		vector_push(&claims->rules, (struct frame_claim){.start = viewed->fde->start});
	}
	viewed->rule_count = claims->rules.count - viewed->first_rule;
}

static void read_sites(struct unwind_claims *claims, struct viewed_fde *viewed)
{
	const struct object *object = claims->object;
	struct cfi_lsda lsda = {0};
	struct cfi_call_site site;

	viewed->first_site = claims->sites.count;
	if (!viewed->fde->lsda)
		return;
	if (object_open_handlers(object, viewed->fde, &lsda))
		/* With block sections, a part's call sites are followed by those of the other parts. */
		while (cfi_lsda_next(&lsda, &site) && site.start < viewed->fde->end &&
		       (claims->sites.count == viewed->first_site ||
			site.start >= vector_last(&claims->sites)->end))
			if (site.landing_pad && site.start < site.end)
				vector_push(&claims->sites,
					    (struct landing_site){site.start, site.end, site.landing_pad});
	claims->damaged |= lsda.damaged;
	viewed->site_count = claims->sites.count - viewed->first_site;
}

static bool describes(const struct cfi_fde *fde, uint64_t address)
{
	return fde && address >= fde->start && address < fde->end;
}

/* Makes the FDE of this address the current one. */
static bool select_fde(struct unwind_claims *claims, uint64_t address)
{
	const struct cfi_fde *fde = claims->current.fde;

	if (describes(fde, address) && claims->current.rule_count)
		return true;
	if (!describes(fde, address))
		fde = cfi_table_find(&claims->object->unwind, address);
	if (!fde)
		return false;

	uint64_t *number = map_insert(&claims->viewed_by_start, fde->start);

	if (*number == 0) {
		struct viewed_fde viewed = {.fde = fde};

		read_rules(claims, &viewed);
		read_sites(claims, &viewed);
		vector_push(&claims->viewed, viewed);
		*number = claims->viewed.count;
	}
	claims->current = claims->viewed.items[*number - 1];
	return true;
}

void unwind_claims_reset(struct unwind_claims *claims, const struct cfi_fde *likely)
{
	claims->current = (struct viewed_fde){.fde = likely};
	claims->last_rule_size = 0;
	claims->viewed.count = 0;
	claims->rules.count = 0;
	claims->sites.count = 0;
	claims->damaged = false;
	map_clear(&claims->viewed_by_start);
}

void unwind_claims_deinit(struct unwind_claims *claims)
{
	vector_deinit(&claims->viewed);
	vector_deinit(&claims->rules);
	vector_deinit(&claims->sites);
	map_deinit(&claims->viewed_by_start);
	cfi_rows_deinit(&claims->rows);
}

struct frame_claim claimed_frame(struct unwind_claims *claims, uint64_t address)
{
	if (address - claims->last_rule.start < claims->last_rule_size)
		return claims->last_rule;
	if (!select_fde(claims, address) || claims->current.rule_count == 0)
		return (struct frame_claim){0};

	const struct frame_claim *rules = claims->rules.items + claims->current.first_rule;
	const struct frame_claim *rule =
		sorted_floor(rules, claims->current.rule_count, sizeof *rule, address);

	if (!rule)
		return (struct frame_claim){0};
	claims->last_rule = *rule;
	claims->last_rule_size =
		(rule + 1 < rules + claims->current.rule_count ? rule[1].start : claims->current.fde->end) -
		rule->start;
	return *rule;
}

bool claims_allow_jump(struct unwind_claims *claims, uint64_t from, uint64_t to)
{
	struct frame_claim before = claimed_frame(claims, from);

	if (before.state < CLAIMS_NO_FRAME || to - claims->last_rule.start < claims->last_rule_size)
		return true;

	struct frame_claim after = claimed_frame(claims, to);

	return after.state < CLAIMS_NO_FRAME || rules_equal(&before, &after);
}

uint64_t claimed_landing_pad(struct unwind_claims *claims, uint64_t address)
{
	if (!select_fde(claims, address) || claims->current.site_count == 0)
		return 0;

	const struct landing_site *site = sorted_floor(claims->sites.items + claims->current.first_site,
						       claims->current.site_count, sizeof *site, address);

	return site && address < site->end ? site->pad : 0;
}

#include "rewrite/survey/derive.h"

#include "base/buffer.h"
#include "rewrite/survey/view.h"

enum {
	FROM_CFA = REG_NONE
};

static const struct frame_value CFA = {.base = FRAME_CFA};
static const struct frame_value RETURN_ADDRESS = {.base = FRAME_RETURN_ADDRESS};

/* A way to get at a value: a register, or the slot at an offset from a register or from the CFA. */
struct locator {
	uint8_t reg;
	bool is_slot;
	int64_t offset;
};

struct search_for {
	const struct machine *machine;
	const struct row_site *sites;
	size_t count;
	const struct frame *first; /* the view that suggests locators */
	struct frame_value wanted;

	struct locator found;
	struct frame_value value; /* what that leads to */
};

static struct frame_value locate(const struct frame *view, struct locator locator)
{
	struct frame_value base = locator.reg == FROM_CFA ? CFA : frame_register(view, locator.reg);

	if (!locator.is_slot)
		return base;

	struct frame_value address = frame_value_add(base, locator.offset, 0);

	return frame_value_is_place(address) ? frame_load(view, address) : (struct frame_value){0};
}

/* Any address at a known distance from the CFA will do for that. */
static bool is_wanted(struct frame_value value, struct frame_value wanted)
{
	return value.base == wanted.base && value.scaled == 0;
}

/* A function that has overwritten a register for good does not care what the rule for it says. */
static bool has_lost(const struct frame *view, struct frame_value wanted)
{
	return wanted.base >= FRAME_ENTRY_VALUE &&
	       !regset_has(view->untraced, wanted.base - FRAME_ENTRY_VALUE) &&
	       !unwind_find_slot(view, wanted) && unwind_find_register(view, wanted) == REG_NONE;
}

static bool try_locator(struct search_for *search, struct locator locator)
{
	search->found = locator;
	search->value = locate(search->first, locator);
	if (!is_wanted(search->value, search->wanted))
		return false;
	for (const struct row_site *site = search->sites; site < search->sites + search->count; site++)
		if (!frame_value_equal(locate(site->view, locator), search->value) &&
		    (locator.is_slot || locator.reg + FRAME_ENTRY_VALUE != search->wanted.base ||
		     !has_lost(site->view, search->wanted)))
			return false;
	return true;
}

/* Tries each register, or the slot at `address` counted from each. SFrame knows only sp and fp. */
static bool try_registers(struct search_for *search, const struct frame_value *address)
{
	const struct machine *machine = search->machine;
	const regset groups[] = {regset_of(machine->stack_pointer), regset_of(machine->frame_pointer),
				 machine->callee_saved, ~machine->callee_saved};

	for (size_t i = 0; i < ARRAY_LENGTH(groups); i++) {
		regset_for_each (reg, groups[i] & search->first->known & REGSET_GENERAL) {
			int64_t offset =
				address ? (int64_t)address->offset - search->first->registers[reg].offset : 0;

			if (try_locator(search, (struct locator){reg, address != NULL, offset}))
				return true;
		}
	}
	return false;
}

static bool try_slots(struct search_for *search, bool in_red_zone)
{
	const struct frame *view = search->first;
	struct frame_value sp = view->registers[search->machine->stack_pointer];

	for (const struct frame_slot *slot = view->slots; slot < view->slots + view->slot_count; slot++) {
		if (!is_wanted(slot->value, search->wanted) ||
		    in_red_zone != (slot->address.base == sp.base && slot->address.offset < sp.offset))
			continue;
		if ((search->wanted.base != FRAME_CFA &&
		     try_locator(search, (struct locator){FROM_CFA, true, slot->address.offset})) ||
		    try_registers(search, &slot->address))
			return true;
	}
	return false;
}

/* A saved copy comes first: hand-written helpers change registers that they know their caller to have saved.
 */
static bool find_saved(struct search_for *search, unsigned own_register)
{
	return try_slots(search, false) ||
	       (own_register != REG_NONE && try_locator(search, (struct locator){own_register, false, 0})) ||
	       try_slots(search, true) || try_registers(search, NULL);
}

static struct cfi_rule expression_rule(struct arena *arena, enum cfi_rule_kind kind, struct locator locator,
				       int64_t added)
{
	CLEANUP(buffer_deinit) struct buffer bytes = {0};

	buffer_integer(&bytes, 1, DW_OP_breg0 + locator.reg);
	buffer_sleb128(&bytes, locator.offset);
	if (kind == CFI_RULE_VAL_EXPRESSION)
		buffer_integer(&bytes, 1, DW_OP_deref);
	if (added > 0) {
		buffer_integer(&bytes, 1, DW_OP_plus_uconst);
		buffer_uleb128(&bytes, added);
	} else if (added < 0) {
		buffer_integer(&bytes, 1, DW_OP_consts);
		buffer_sleb128(&bytes, added);
		buffer_integer(&bytes, 1, DW_OP_plus);
	}
	return (struct cfi_rule){.kind = kind,
				 .expression = arena_copy(arena, bytes.bytes.items, bytes.bytes.count, 1),
				 .expression_size = bytes.bytes.count};
}

static struct cfi_rule cfa_rule(struct arena *arena, const struct search_for *search)
{
	int64_t distance = -(int64_t)search->value.offset;

	if (search->found.is_slot)
		return expression_rule(arena, CFI_RULE_VAL_EXPRESSION, search->found, distance);
	return (struct cfi_rule){.kind = CFI_RULE_REGISTER, .reg = search->found.reg, .offset = distance};
}

static struct cfi_rule saved_rule(struct arena *arena, struct locator locator, unsigned own_register)
{
	if (locator.reg == FROM_CFA)
		return (struct cfi_rule){.kind = CFI_RULE_OFFSET, .offset = locator.offset};
	if (locator.is_slot)
		return expression_rule(arena, CFI_RULE_EXPRESSION, locator, 0);
	if (locator.reg == own_register)
		return (struct cfi_rule){0};
	return (struct cfi_rule){.kind = CFI_RULE_REGISTER, .reg = locator.reg};
}

/* The rules of a row that is being made, by column. */
struct draft_row {
	struct cfi_kept_row row;
	struct cfi_rule rules[CFI_REGISTER_COUNT];
};

static bool derive_register(const struct row_setting *setting, struct search_for *search, unsigned reg,
			    struct draft_row *draft)
{
	unsigned column = reg < REG_GENERAL_COUNT
				  ? reg
				  : setting->machine->first_vector_columns[0] + reg - REG_VECTOR_0;

	search->wanted = frame_entry_value(reg);
	for (size_t i = 0; i < search->count; i++) {
		search->first = search->sites[i].view;
		if (has_lost(search->first, search->wanted))
			continue;
		if (!find_saved(search, reg))
			return false;
		draft->rules[column] = saved_rule(setting->arena, search->found, reg);
		return true;
	}
	/* Unless it is a result or a global variable, the caller's value is gone. */
	if (regset_has(search->sites->preserved, reg))
		draft->rules[column].kind = CFI_RULE_UNDEFINED;
	return true;
}

/* What the analysis knows nothing of, such as a shadow call stack, stays as the old row had it. */
static void keep_untracked(const struct row_setting *setting, struct draft_row *draft)
{
	draft->row.args_size = setting->old->args_size;
	for (uint32_t i = 0; i < setting->old->rule_count; i++) {
		const struct cfi_kept_rule *kept = &setting->old->rules[i];

		if (!column_is_tracked(setting->machine, setting->return_column, kept->reg))
			draft->rules[kept->reg] = kept->rule;
	}
	/* A rule of the CIE's can be overridden, but not taken away. */
	for (uint32_t i = 0; i < setting->initial->rule_count; i++)
		if (!draft->rules[setting->initial->rules[i].reg].kind)
			draft->rules[setting->initial->rules[i].reg].kind = CFI_RULE_SAME_VALUE;
}

static const struct cfi_kept_row *finish_row(const struct row_setting *setting, struct draft_row *draft)
{
	struct cfi_kept_rule rules[CFI_REGISTER_COUNT];

	if (setting->old)
		keep_untracked(setting, draft);
	for (unsigned column = 0; column < CFI_REGISTER_COUNT; column++)
		if (draft->rules[column].kind)
			rules[draft->row.rule_count++] = (struct cfi_kept_rule){column, draft->rules[column]};
	draft->row.rules = arena_copy(setting->arena, rules, draft->row.rule_count, sizeof *rules);
	return arena_copy(setting->arena, &draft->row, 1, sizeof draft->row);
}

static const char *derive_rules(const struct row_setting *setting, struct search_for *search,
				struct draft_row *draft)
{
	const struct machine *machine = setting->machine;

	if (!frame_value_is_stack(search->first->registers[machine->stack_pointer]))
		return "code runs on another stack";
	search->wanted = CFA;
	if (!try_registers(search, NULL) && !try_slots(search, false) && !try_slots(search, true))
		return "nothing leads back to the caller's stack pointer";
	draft->row.cfa = cfa_rule(setting->arena, search);

	search->wanted = RETURN_ADDRESS;
	if (!find_saved(search, machine->link_register))
		return "the return address was lost sight of";
	if (search->value.signing > FRAME_SIGNED)
		return "the return address is signed with PAuth_LR, or on some paths only";
	draft->row.ra_state = search->value.signing ? CFI_RA_SIGNED : CFI_RA_UNSIGNED;
	draft->rules[setting->return_column] =
		saved_rule(setting->arena, search->found, machine->link_register);

	regset_for_each (reg, machine->callee_saved & ~regset_of(machine->stack_pointer))
		if (!derive_register(setting, search, reg, draft))
			return "a saved register was lost sight of";
	return NULL;
}

const struct cfi_kept_row *derive_row(const struct row_setting *setting, const struct row_site *sites,
				      size_t count, const char **reason)
{
	struct search_for search = {setting->machine, sites, count, .first = sites->view};
	struct draft_row draft = {0};

	*reason = derive_rules(setting, &search, &draft);
	if (!*reason)
		return finish_row(setting, &draft);
	for (size_t i = 0; count > 1 && i < count; i++)
		if (!derive_row(setting, &sites[i], 1, reason))
			return NULL;
	if (count > 1)
		*reason = "functions with different frames share this code";
	return NULL;
}

const struct cfi_kept_row *derive_outermost_row(const struct row_setting *setting)
{
	const struct machine *machine = setting->machine;
	struct draft_row draft = {.row.cfa = {.kind = CFI_RULE_REGISTER,
					      .reg = machine->stack_pointer,
					      .offset = machine->call_push_size}};

	draft.rules[setting->return_column].kind = CFI_RULE_UNDEFINED;
	return finish_row(setting, &draft);
}

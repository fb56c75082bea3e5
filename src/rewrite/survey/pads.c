/* Decides how each target of an indirect branch gets its landing pad. */
#include "rewrite/survey/surveyor.h"

enum {
	WIDEST_SPREAD = 1 << 16 /* bytes from a switch's first case to its last */
};

struct padder {
	struct surveyor *surveyor;
	struct survey *survey;
	const struct audit *audit;
	const struct code *code;
	struct unwinding unwinding;
	struct map fixed_names; /* functions that something names which cannot be changed */
};

static bool is_entered(const struct padder *padder, uint64_t address)
{
	const struct object *object = &padder->audit->object;

	return address_set_has(&padder->surveyor->entered, address) ||
	       address_set_has(&padder->audit->program.entries, address) ||
	       object_start_at(object, address) || sorted_find(SORTED(&object->stored), address) ||
	       sorted_find(SORTED(&padder->audit->exploration.references), address);
}

static bool is_idle(const struct padder *padder, uint64_t address)
{
	const struct binary *binary = padder->survey->binary;

	return binary->recognizer->is_idle(binary_word(binary, address)) &&
	       !address_set_has(&padder->surveyor->pinned, address);
}

static bool has_row(const struct padder *padder, uint64_t address)
{
	return cfi_table_find(&padder->survey->binary->table, address) ||
	       survey_row_at(padder->survey, address);
}

/* A branch that discovery missed could go anywhere in a function that has code left over. */
static bool is_wholly_known(const struct padder *padder, uint64_t address)
{
	const struct start *covering = object_extent(&padder->audit->object, address).covering;
	const struct hole *hole =
		covering ? sorted_floor(SORTED(&padder->audit->exploration.holes), covering->end - 1) : NULL;

	return !hole || hole->start < covering->address;
}

/* For the pad and a jump to a stub, which runs the two instructions that they replace. */
static bool has_room(const struct padder *padder, uint64_t address)
{
	const struct cfi_table *table = &padder->survey->binary->table;
	uint64_t next = address + WORD_SIZE;
	struct insn first;
	struct insn second;

	return code_decode(padder->code, address, &first) && code_decode(padder->code, next, &second) &&
	       (first.flow == FLOW_NEXT || first.flow == FLOW_BRANCH) && !is_entered(padder, next) &&
	       address_set_has(&padder->audit->exploration.covered, address) && has_row(padder, address) &&
	       has_row(padder, next) && cfi_table_find(table, address) == cfi_table_find(table, next) &&
	       is_wholly_known(padder, address) && survey_can_move(padder->surveyor, &first) &&
	       survey_can_move(padder->surveyor, &second);
}

static bool can_pad_in_place(const struct padder *padder, uint64_t address, unsigned kind)
{
	return (code_pad_at(padder->code, address) & kind) || is_idle(padder, address) ||
	       has_room(padder, address);
}

static void add_need(struct padder *padder, uint64_t address, uint64_t function, unsigned kinds)
{
	vector_push(&padder->surveyor->needs, (struct pad_need){address, function, kinds});
}

static bool must_spread(const struct padder *padder, const struct inner_jump *jump)
{
	const struct spread_switch *table = &jump->table;
	bool is_crowded = false;

	for (size_t i = 0; table->addition && i < table->case_count; i++) {
		if (!has_row(padder, table->cases[i]))
			return false;
		is_crowded |= !can_pad_in_place(padder, table->cases[i], jump->kind);
	}
	return is_crowded && is_wholly_known(padder, jump->address) &&
	       table->cases[table->case_count - 1] - table->cases[0] <= WIDEST_SPREAD;
}

static bool is_same_switch(const struct spread_switch *one, const struct spread_switch *other)
{
	return one->addition == other->addition && one->anchor == other->anchor &&
	       one->scratch == other->scratch && one->case_count == other->case_count &&
	       memcmp(one->cases, other->cases, one->case_count * sizeof *one->cases) == 0;
}

static void add_case_needs(struct padder *padder, const struct inner_jump *jump)
{
	for (size_t i = 0; i < jump->table.case_count; i++)
		if (!(code_pad_at(padder->code, jump->table.cases[i]) & jump->kind))
			add_need(padder, jump->table.cases[i], jump->function, LANDS_JUMP);
}

/* Functions that share a jump must agree on it. */
static void settle_jumps(struct padder *padder)
{
	struct surveyor *surveyor = padder->surveyor;
	const struct inner_jump *end = surveyor->jumps.items + surveyor->jumps.count;

	sorted_sort(SORTED(&surveyor->jumps));
	for (const struct inner_jump *jump = surveyor->jumps.items, *next; jump < end; jump = next) {
		bool is_spread = must_spread(padder, jump);

		for (next = jump + 1; next < end && next->address == jump->address; next++)
			is_spread &= is_same_switch(&jump->table, &next->table);
		if (is_spread)
			vector_push(&padder->survey->switches, jump->table);
		for (; !is_spread && jump < next; jump++)
			add_case_needs(padder, jump);
	}
}

static void settle_rerouted(struct survey *survey)
{
	sorted_sort(SORTED(&survey->rerouted));
	vector_for_each (jump, &survey->rerouted)
		if (jump != survey->rerouted.items && jump[-1].address == jump->address &&
		    jump[-1].scratch != jump->scratch)
			survey_leave(survey, FIX_BTI, 0, jump->address, "its tail call cannot be rerouted");
}

static bool has_known_personality(const struct object *object, const struct cfi_cie *cie)
{
	uint64_t address = cie->personality;

	if (cie->personality_encoding & DW_EH_PE_indirect) {
		if (object_slot(object, address).name)
			return cfi_personality_is_known(object_slot(object, address).name);
		if (!object_read_pointer(object, cie->personality, &address))
			return true;
	}
	return cfi_personality_is_known(object_name_at(object, address));
}

static bool load_handlers(struct padder *padder, const struct cfi_fde *fde)
{
	const struct binary *binary = padder->survey->binary;

	return fde->lsda && has_known_personality(&padder->audit->object, cfi_fde_cie(&binary->table, fde)) &&
	       unwinding_load(&padder->unwinding, binary, fde);
}

/* The tables name handlers that no known call leads to as well. */
static void note_handlers(struct padder *padder, const struct cfi_fde *fde)
{
	struct cfi_call_site site;
	struct cfi_lsda lsda;

	if (object_open_handlers(&padder->audit->object, fde, &lsda))
		while (cfi_lsda_next(&lsda, &site))
			address_set_add(&padder->surveyor->entered, site.landing_pad);
}

static void settle_handlers(struct padder *padder, const struct cfi_fde *fde)
{
	const struct cfi_handlers *handlers = &padder->unwinding.handlers;
	bool is_crowded = false;
	bool have_rows = true;

	if (!load_handlers(padder, fde))
		return;
	vector_for_each (site, &handlers->sites) {
		is_crowded |= site->landing_pad && !can_pad_in_place(padder, site->landing_pad, LANDS_JUMP);
		have_rows &= !site->landing_pad || has_row(padder, site->landing_pad);
	}
	if (is_crowded && have_rows) {
		vector_push(&padder->survey->rehandled, fde->start);
		return;
	}
	vector_for_each (site, &handlers->sites)
		if (site->landing_pad)
			add_need(padder, site->landing_pad, fde->start, LANDS_JUMP);
}

/* The audit has found, or suspects, that a pointer leads to `address`. */
static void add_pointer_need(struct padder *padder, uint64_t address, bool is_certain)
{
	const struct audit *audit = padder->audit;
	bool is_entry = address_set_has(&audit->program.entries, address);
	uint64_t function = exploration_function_at(&audit->exploration, address);

	if (is_entry)
		add_need(padder, address, address, LANDS_CALL);
	/* A label whose address is merely taken may be compared with the pc, so its code must stay. */
	else if (!address_set_has(&audit->exploration.jump_targets, address) &&
		 !address_set_has(&padder->surveyor->entered, address) &&
		 (is_certain || is_idle(padder, address)))
		add_need(padder, address, function, LANDS_CALL | LANDS_JUMP);
}

static void add_pointer_needs(struct padder *padder)
{
	const struct audit *audit = padder->audit;
	unsigned check = fix_check(FIX_BTI);

	/* A finding about a pad of the wrong kind may stand at the branch. */
	vector_for_each (finding, &audit->log.findings)
		if (!finding->whole_file && check_has_rule(checks[check], finding->rule) &&
		    (strcmp(finding->rule->id, "bti/missing-pad") == 0 ||
		     code_pad_at(padder->code, finding->address)))
			add_pointer_need(padder, finding->address, true);
	/* New pads could make a guess look certain, so what discovery leaves open here bars the mark. */
	vector_for_each (skip, &audit->log.skips) {
		if (skip->is_from_discovery)
			survey_leave(padder->survey, FIX_BTI,
				     skip->function == NO_FUNCTION ? 0 : skip->function, skip->hole.start,
				     skip->hole.reason);
		else if (skip->checks >> check & 1)
			add_pointer_need(padder, skip->hole.start, false);
	}
}

/* Elsewhere a number with no relocation may only look like a pointer. */
static bool is_in_function_array(const struct image *image, uint64_t slot)
{
	vector_for_each (section, &image->sections)
		if (survey_is_function_array(section) && slot - section->header.sh_addr < section->bytes.size)
			return true;
	return false;
}

static void find_fixed_names(struct padder *padder)
{
	const struct audit *audit = padder->audit;
	struct insn insn;

	vector_for_each (entrance, &audit->object.entrances)
		if (entrance->kind != ENTRANCE_EXPORT && entrance->kind != ENTRANCE_RESOLVER)
			map_insert(&padder->fixed_names, entrance->address);
	vector_for_each (stored, &audit->object.stored)
		if (!stored->relocated && !is_in_function_array(audit->image, stored->slot))
			map_insert(&padder->fixed_names, stored->target);
	vector_for_each (reference, &audit->exploration.references)
		if (reference->is_number || reference->kind == REFERENCE_DATA)
			map_insert(&padder->fixed_names, reference->target);
	/* The start of a page may be the way to what lies after it. */
	vector_for_each (maker, &padder->surveyor->makers)
		if (!code_decode(padder->code, maker->address, &insn) ||
		    maker->value % ADDRESS_PAGE_SIZE == 0 || !has_row(padder, maker->address) ||
		    !survey_can_move(padder->surveyor, &insn))
			map_insert(&padder->fixed_names, maker->value);
}

/* With -fsanitize=function or kcfi, a caller reads the word before the function that it points to. */
static bool has_prefix(const struct padder *padder, uint64_t function)
{
	uint64_t before = function - WORD_SIZE;

	return code_at(padder->code, before).size &&
	       !address_set_has(&padder->audit->exploration.covered, before) &&
	       code_skip_padding(padder->code, before, function) != function;
}

static bool has_fixed_name(const struct padder *padder, uint64_t function)
{
	const struct surveyor *surveyor = padder->surveyor;

	return map_find(&padder->fixed_names, function) || map_find(&surveyor->doubted_names, function) ||
	       map_find(&surveyor->doubted_names, function - function % ADDRESS_PAGE_SIZE) ||
	       address_set_has(&surveyor->pinned, function) || has_prefix(padder, function);
}

static bool can_rename(const struct padder *padder, const struct pad_need *need)
{
	const struct audit *audit = padder->audit;
	evidence_set uses = EVIDENCE_BIT(EVIDENCE_ADDRESS_TAKEN) | EVIDENCE_BIT(EVIDENCE_EXPORTED);

	return need->kinds == LANDS_CALL && audit->image->sections.count && has_row(padder, need->address) &&
	       (exploration_evidence(&audit->exploration, &audit->program, need->address) & uses) &&
	       !has_fixed_name(padder, need->address);
}

static void settle_need(struct padder *padder, const struct pad_need *need)
{
	struct survey *survey = padder->survey;
	unsigned present = code_pad_at(padder->code, need->address);
	struct pad_site site = {need->address, need->kinds | present, !is_idle(padder, need->address)};

	if (site.kinds == present)
		return;
	if (!site.needs_stub || has_room(padder, need->address))
		vector_push(&survey->pads, site);
	else if (can_rename(padder, need))
		vector_push(&survey->renamed, need->address);
	else
		survey_leave(survey, FIX_BTI, need->function, need->address,
			     "there is no room for a landing pad");
}

static void settle_needs(struct padder *padder)
{
	struct surveyor *surveyor = padder->surveyor;

	sorted_sort(SORTED(&surveyor->needs));
	vector_for_each (need, &surveyor->needs) {
		if (need != vector_last(&surveyor->needs) && need[1].address == need->address)
			need[1].kinds |= need->kinds;
		else
			settle_need(padder, need);
	}
	sorted_sort(SORTED(&surveyor->makers));
	vector_for_each (maker, &surveyor->makers)
		if ((maker == surveyor->makers.items || maker[-1].address != maker->address) &&
		    sorted_find(SORTED(&padder->survey->renamed), maker->value))
			vector_push(&padder->survey->makers, *maker);
}

void survey_settle_pads(struct surveyor *surveyor, const struct audit *audit)
{
	struct survey *survey = surveyor->survey;
	struct padder padder = {surveyor, survey, audit, .code = &audit->object.code};

	if (!surveyor->entered.words || audit->exploration.abandoned) {
		survey->rerouted.count = 0;
		return;
	}
	settle_rerouted(survey);
	vector_for_each (entrance, &audit->object.entrances)
		if (!code_pad_at(padder.code, entrance->address) && entrance->kind != ENTRANCE_UNTYPED_EXPORT)
			add_need(&padder, entrance->address, entrance->address, LANDS_CALL);
	vector_for_each (fde, &survey->binary->table.fdes)
		note_handlers(&padder, fde);
	add_pointer_needs(&padder);
	vector_for_each (need, &surveyor->needs)
		address_set_add(&surveyor->entered, need->address);
	settle_jumps(&padder);
	vector_for_each (fde, &survey->binary->table.fdes)
		settle_handlers(&padder, fde);
	find_fixed_names(&padder);
	settle_needs(&padder);
	unwinding_deinit(&padder.unwinding);
	map_deinit(&padder.fixed_names);
}

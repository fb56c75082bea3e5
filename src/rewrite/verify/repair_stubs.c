#include "rewrite/verify/repair_stubs.h"

#include <inttypes.h>

enum {
	MOST_NOPS = 2 /* that keep an instruction out of an erratum's way */
};

/* One stub, as far as it has been matched. */
struct stub_walk {
	struct stub_check *check;
	struct verifier *verifier;
	uint64_t old;
	uint64_t new;
	enum cfi_ra_state ra_state;
	bool b_key;
	bool has_left;   /* by a jump through a register */
	regset restored; /* registers whose rules the row at hand leaves out */
};

static bool is_signed_with_b_key(const struct binary *binary, struct unwind_state state)
{
	return state.row->ra_state != CFI_RA_UNSIGNED && cfi_fde_cie(&binary->table, state.fde)->b_key;
}

bool stub_check_same_row(struct stub_check *check, uint64_t address, uint64_t like)
{
	const struct binary *new = check->verifier->new;
	struct unwind_state one = unwind_state_at(&check->matcher.new, address);
	struct unwind_state other = unwind_state_at(&check->matcher.new, like);

	return (one.row && other.row && cfi_kept_row_equal(one.row, other.row) &&
		is_signed_with_b_key(new, one) == is_signed_with_b_key(new, other)) ||
	       verifier_fault(check->verifier, FAULT_UNWIND, address,
			      "the unwind row is not that of 0x%" PRIx64, like);
}

static bool reach(struct stub_check *check, uint64_t address)
{
	if (!verifier_is_new_code(check->verifier, address) || address % WORD_SIZE)
		return false;
	check->is_reached[(address - check->verifier->code->address) / WORD_SIZE] = true;
	return true;
}

static bool is_jump_to(const struct binary *binary, uint64_t address, uint64_t target)
{
	struct insn insn;

	binary_decode(binary, address, &insn);
	return insn.flow == FLOW_JUMP && insn_target(&insn) == target &&
	       binary->recognizer->step_silently(binary_word(binary, address), &address);
}

void stub_check_pad(struct stub_check *check, uint64_t pad, uint64_t target, unsigned kind)
{
	struct verifier *verifier = check->verifier;
	bool is_known = verifier_is_new_code(verifier, pad) &&
			check->is_reached[(pad - verifier->code->address) / WORD_SIZE];
	struct insn insn;

	binary_decode(verifier->new, pad, &insn);
	if (!reach(check, pad) || !reach(check, pad + WORD_SIZE) || insn.op != OP_PAD ||
	    insn.pad != (kind | LANDS_LINKER_JUMP) || !is_jump_to(verifier->new, pad + WORD_SIZE, target))
		verifier_fault(verifier, FAULT_INSTRUCTION, pad,
			       "this is no landing pad that leads to 0x%" PRIx64, target);
	else if (stub_check_same_row(check, pad, target))
		stub_check_same_row(check, pad + WORD_SIZE, target);
	verifier->verification->additions.pads += !is_known;
}

static bool is_row_but_for_signing(const struct stub_walk *walk, const struct cfi_kept_row *row,
				   const struct cfi_kept_row *model)
{
	struct cfi_kept_rule rules[CFI_REGISTER_COUNT];

	if (!model)
		return false;

	struct cfi_kept_row expected = {0, model->cfa, row->ra_state, model->args_size, 0, rules};

	for (uint32_t i = 0; i < model->rule_count; i++)
		if (!regset_has(walk->restored,
				walk->verifier->old->machine->register_from_dwarf(model->rules[i].reg)))
			rules[expected.rule_count++] = model->rules[i];
	return cfi_kept_row_equal(row, &expected);
}

/* Takes the next word. It must unwind as the old instruction at hand did, or should have done. */
static bool take(struct stub_walk *walk, struct insn *insn)
{
	struct stub_check *check = walk->check;
	struct verifier *verifier = walk->verifier;
	const struct mended_row *mended = survey_row_at(verifier->survey, walk->old);
	struct unwind_state old = unwind_state_at(&check->matcher.old, walk->old);
	struct unwind_state new = unwind_state_at(&check->matcher.new, walk->new);

	if (!reach(check, walk->new))
		return false;
	if (!new.row || new.row->ra_state != walk->ra_state ||
	    (walk->ra_state != CFI_RA_UNSIGNED && is_signed_with_b_key(verifier->new, new) != walk->b_key) ||
	    !(is_row_but_for_signing(walk, new.row, mended ? mended->row : NULL) ||
	      ((!mended || mended->is_for_signing) && is_row_but_for_signing(walk, new.row, old.row))))
		verifier_fault(verifier, FAULT_UNWIND, walk->new, "the unwind row is not that of 0x%" PRIx64,
			       walk->old);
	binary_decode(verifier->new, walk->new, insn);
	walk->new += WORD_SIZE;
	return true;
}

static uint32_t peek(const struct stub_walk *walk)
{
	return binary_word(walk->verifier->new, walk->new);
}

static bool take_word(struct stub_walk *walk, uint32_t word)
{
	struct insn insn;

	return peek(walk) == word && take(walk, &insn);
}

static bool has_same_signing(struct stub_walk *walk, uint64_t target)
{
	struct unwind_state state = unwind_state_at(&walk->check->matcher.new, target);

	return !state.row || state.row->ra_state == walk->ra_state;
}

static bool take_jump(struct stub_walk *walk, uint64_t target)
{
	struct insn insn;

	return is_jump_to(walk->verifier->new, walk->new, target) && take(walk, &insn);
}

/* Takes the words that put an address, or with `is_page` just a page, in the register. */
static bool take_address(struct stub_walk *walk, unsigned reg, bool is_page, uint64_t *value)
{
	const struct recognizer *recognizer = walk->verifier->new->recognizer;
	struct insn insn;

	for (unsigned nops = 0; nops < MOST_NOPS && take_word(walk, recognizer->nop);)
		nops++;
	if (!take(walk, &insn) || insn.op != OP_ADDRESS || insn.dst != reg || recognizer->erratum_at(&insn))
		return false;
	*value = insn_target(&insn);
	if (is_page || !(insn.attributes & INSN_PAGE))
		return is_page == !!(insn.attributes & INSN_PAGE);

	uint32_t word = peek(walk);

	if (!take(walk, &insn))
		return false;
	*value += (uint64_t)insn.immediate;
	return recognizer->adds_page_offset(word, reg, (uint64_t)insn.immediate);
}

static bool take_jump_through(struct stub_walk *walk, unsigned reg)
{
	struct insn jump;

	walk->has_left = true;
	return take(walk, &jump) && jump.flow == FLOW_INDIRECT_JUMP && jump.target_reg == reg &&
	       !insn_authenticates(&jump);
}

static bool take_rerouted(struct stub_walk *walk, const struct insn *old, unsigned scratch)
{
	struct insn copy;

	walk->verifier->verification->additions.rerouted_jumps++;
	return take(walk, &copy) && copy.op == OP_COPY && copy.width == sizeof(uint64_t) &&
	       copy.dst == scratch && copy.src == old->target_reg && !copy.shift && !copy.extend &&
	       !(copy.attributes & INSN_WRITES_FLAGS) && take_jump_through(walk, scratch);
}

/* The old addition, but with these registers and twice the index. */
static bool take_doubled(struct stub_walk *walk, const struct insn *old, unsigned to, unsigned from)
{
	struct insn sum;

	return take(walk, &sum) && sum.op == OP_ADD && sum.dst == to && sum.src == from &&
	       sum.src2 == old->src2 && sum.width == old->width && sum.extend == old->extend &&
	       sum.shift == old->shift + 1 && sum.immediate == old->immediate &&
	       sum.attributes == old->attributes;
}

static bool take_spread(struct stub_walk *walk, const struct insn *old, const struct spread_switch *spread)
{
	unsigned scratch = spread->scratch;
	uint64_t anchor;

	if (!take_address(walk, scratch == REG_NONE ? old->src : scratch, false, &anchor))
		return false;
	for (size_t i = 0; i < spread->case_count; i++)
		stub_check_pad(walk->check, anchor + 2 * (spread->cases[i] - spread->anchor),
			       spread->cases[i], LANDS_JUMP);
	if (scratch == REG_NONE)
		return take_doubled(walk, old, old->dst, old->src);
	if (!take_doubled(walk, old, scratch, scratch) ||
	    !take_word(walk, binary_word(walk->verifier->old, old->address)))
		return false;
	walk->old += WORD_SIZE;
	return take_jump_through(walk, scratch);
}

/* The opposite test steps over a jump to the old target. */
static bool take_branch(struct stub_walk *walk, const struct insn *old)
{
	const struct binary *binary = walk->verifier->old;
	enum test_relation relation =
		binary->recognizer->compare_tests(binary_word(binary, old->address), peek(walk));
	struct insn new;

	if (relation != TESTS_ARE_OPPOSITE || !take(walk, &new) || insn_target(&new) != walk->new + WORD_SIZE)
		return false;
	return take_jump(walk, insn_target(old));
}

static bool take_instruction(struct stub_walk *walk, const struct insn *old)
{
	const struct survey *survey = walk->verifier->survey;
	const struct address_maker *maker = sorted_find(SORTED(&survey->makers), old->address);
	const struct rerouted_jump *rerouted = sorted_find(SORTED(&survey->rerouted), old->address);
	const struct spread_switch *spread = sorted_find(SORTED(&survey->switches), old->address);
	uint64_t name = maker ? verifier_new_name(walk->verifier, maker->value) : 0;
	uint64_t value;

	walk->verifier->verification->instructions++;
	if (maker && name != maker->value) {
		walk->check->renamed_makers++;
		return take_address(walk, old->dst, false, &value) && value == name;
	}
	if (old->op == OP_ADDRESS)
		return take_address(walk, old->dst, old->attributes & INSN_PAGE, &value) &&
		       value == insn_target(old);
	if (old->flow == FLOW_BRANCH)
		return take_branch(walk, old);
	if (old->flow == FLOW_JUMP)
		return take_jump(walk, insn_target(old));
	if (take_word(walk, binary_word(walk->verifier->old, old->address)))
		return !(old->attributes & INSN_PC_RELATIVE);
	return rerouted ? take_rerouted(walk, old, rerouted->scratch)
			: spread && take_spread(walk, old, spread);
}

static void take_step(struct stub_walk *walk, const struct signing_step *step)
{
	const struct recognizer *recognizer = walk->verifier->new->recognizer;

	if (!take_word(walk, step->signs ? recognizer->sign : recognizer->authenticate))
		return;
	walk->ra_state = step->signs ? CFI_RA_SIGNED : CFI_RA_UNSIGNED;
	++*map_insert(&walk->verifier->signed_groups, step->group);
}

static bool take_way_back(struct stub_walk *walk)
{
	const struct binary *old = walk->verifier->old;
	struct insn insn;

	binary_decode(old, walk->old, &insn);
	if (!has_same_signing(walk, walk->old))
		verifier_fault(walk->verifier, FAULT_SIGNING, walk->new,
			       "the stub leaves the wrong signing state");
	return take_jump(walk, walk->old) ||
	       (insn.flow == FLOW_RETURN && !(insn.attributes & (INSN_PC_RELATIVE | INSN_PC_MODIFIER)) &&
		take_word(walk, binary_word(old, walk->old)));
}

static bool take_stub(struct stub_walk *walk, uint64_t end)
{
	struct insn old;

	while (walk->old < end) {
		const struct signing_step *step =
			sorted_find(SORTED(&walk->verifier->survey->signing_steps), walk->old);

		binary_decode(walk->verifier->old, walk->old, &old);
		if (step && step->signs)
			take_step(walk, step);
		/* In a function that stays unsigned, a pad may have moved the instruction. */
		walk->restored = step && walk->ra_state == CFI_RA_SIGNED ? step->restored : 0;
		if (!take_instruction(walk, &old))
			return false;
		walk->restored = 0;
		if (walk->has_left || (old.flow != FLOW_NEXT && old.flow != FLOW_BRANCH))
			return true;
		walk->old += WORD_SIZE;
		if (step && !step->signs)
			take_step(walk, step);
	}
	return take_way_back(walk);
}

void stub_check_detour(struct stub_check *check, uint64_t start, uint64_t end, uint64_t stub)
{
	struct verifier *verifier = check->verifier;
	struct unwind_state state = unwind_state_at(&check->matcher.new, start);
	struct stub_walk walk = {check, verifier, start, stub, .ra_state = CFI_RA_UNSIGNED};

	if (state.row) {
		walk.ra_state = state.row->ra_state;
		walk.b_key = cfi_fde_cie(&verifier->new->table, state.fde)->b_key;
	}
	if (!take_stub(&walk, end))
		verifier_fault(verifier, FAULT_INSTRUCTION, stub,
			       "the stub does not do the same as the original at 0x%" PRIx64, walk.old);
}

/* Whether a new instruction does the same as an old one, and where the two then go. */
#include "rewrite/verify/dispatch.h"
#include "rewrite/verify/walk.h"

struct match {
	struct code_walk *walk;
	const struct verifier *verifier;
	struct pair pair;
	struct insn old, new;
	struct span old_bytes, new_bytes;
};

static void expect_next(struct match *match, uint64_t new)
{
	walk_expect(match->walk,
		    (struct pair){insn_end(&match->old), new, 0, match->pair.choice, match->pair.entries});
}

static bool accept_inserted(struct match *match, uint64_t address)
{
	struct insn inserted;

	binary_decode(match->verifier->new, address, &inserted);
	return walk_accept(match->walk, &match->old, &inserted, false);
}

/* The same test, or the opposite one with its successors swapped. */
static bool match_branch(struct match *match)
{
	const struct insn *old = &match->old;
	const struct insn *new = &match->new;
	enum test_relation relation =
		match->verifier->old->matcher->compare_tests(match->old_bytes, match->new_bytes);
	bool is_opposite = relation == TESTS_ARE_OPPOSITE;

	if (relation == TESTS_DIFFER)
		return false;
	walk_expect(match->walk, (struct pair){.old = insn_target(old),
					       .new = is_opposite ? insn_end(new) : insn_target(new),
					       .branch = old->address});
	walk_expect(match->walk, (struct pair){.old = insn_end(old),
					       .new = is_opposite ? insn_target(new) : insn_end(new),
					       .branch = old->address});
	return true;
}

/* The same register gets the same address. A far one takes two instructions: its page, then the rest. */
static bool match_address(struct match *match)
{
	const struct verifier *verifier = match->verifier;
	const struct insn *old = &match->old;
	const struct insn *new = &match->new;
	uint64_t next = insn_end(new);
	bool is_page = (new->attributes &INSN_PAGE) != 0;

	if (new->op != OP_ADDRESS || new->dst != old->dst || old->dst >= REG_GENERAL_COUNT)
		return false;

	const char *erratum = verifier->old->recognizer->erratum_at(new);

	if (erratum)
		verifier_fault(match->walk->verifier, FAULT_INSTRUCTION, new->address, "%s", erratum);
	if (!is_page || (old->attributes & INSN_PAGE)) {
		expect_next(match, next);
		return is_page == !!(old->attributes & INSN_PAGE) && insn_target(new) == insn_target(old);
	}

	uint64_t rest = insn_target(old) - insn_target(new);

	if (!verifier_is_new_code(verifier, next) ||
	    !verifier->old->recognizer->adds_page_offset(binary_word(verifier->new, next), old->dst, rest))
		return false;
	expect_next(match, next + WORD_SIZE);
	return accept_inserted(match, next);
}

/* Whether the new code at `new` starts with the landing pad that is at `old`, if there is one. */
static bool keeps_pad(const struct verifier *verifier, uint64_t old, uint64_t new)
{
	struct insn pad;
	struct insn copy;
	struct span bytes = binary_decode(verifier->old, old, &pad);

	return !pad.pad || spans_equal(bytes, binary_decode(verifier->new, new, &copy));
}

/* longjmp comes back to a call with an indirect branch, so a pad there must follow at once. */
static void expect_return(struct match *match)
{
	if (!keeps_pad(match->verifier, insn_end(&match->old), insn_end(&match->new)))
		walk_mismatch(match->walk, match->old.address, match->new.address,
			      "the call is not followed by the landing pad of");
	expect_next(match, insn_end(&match->new));
}

static void expect_cases(struct match *match, const struct table_switch *choice, struct span entries)
{
	for (uint32_t i = 0; i < choice->case_count; i++) {
		uint64_t old = choice->cases[i].target;
		uint64_t new = dispatch_target(choice, entries, i);
		struct insn first;

		if (new == old)
			continue;
		if (!choice->cases[i].may_move || !verifier_is_new_code(match->verifier, new) ||
		    !keeps_pad(match->verifier, old, new)) {
			walk_mismatch(match->walk, old, match->new.address,
				      "an entry of the table does not lead to");
			return;
		}
		binary_decode(match->verifier->old, old, &first);
		if (first.pad)
			map_insert(&match->walk->cases, new);
		walk_expect(match->walk, (struct pair){.old = old, .new = new});
	}
}

/* Tried when the new instruction is no copy of the old one. */
static bool match_lookup(struct match *match)
{
	const struct cfi_fde *fde = cfi_table_find(&match->verifier->old->table, match->old.address);
	const struct function_switches *found = switches_find(&match->walk->study->switches, fde);
	const struct table_switch *choice =
		sorted_find(found->switches, found->count, sizeof *choice, match->old.address);
	struct table_lookup lookup;

	if (!choice || match->pair.choice ||
	    !dispatch_read_lookup(match->verifier, choice, match->new.address, &lookup))
		return false;
	for (size_t i = 1; i < lookup.count; i++)
		if (!accept_inserted(match, lookup.addresses[i]))
			return false;
	if (choice->load == choice->jump)
		expect_cases(match, choice, lookup.entries);
	else
		walk_expect(match->walk,
			    (struct pair){insn_end(&match->old), lookup.next, 0, choice, lookup.entries});
	return true;
}

/* What these do depends on where they stand, or on the very instructions around them. */
static bool is_bound_to_place(const struct insn *insn)
{
	return insn->flow == FLOW_UNKNOWN || insn->flow == FLOW_TRAP || insn->op == OP_SYSTEM_CALL ||
	       (insn->attributes & (INSN_PC_RELATIVE | INSN_PC_MODIFIER | INSN_EXCLUSIVE));
}

static bool is_same_operation(const struct match *match)
{
	const struct matcher *matcher = match->verifier->old->matcher;
	const struct table_switch *choice = match->pair.choice;

	if (choice && match->old.address == choice->sum)
		return dispatch_is_sum(choice, &match->new, match->old.dst);
	if (match->old.flow == FLOW_CALL)
		return matcher->is_same_call(match->old_bytes, match->new_bytes);
	if ((match->old.attributes & INSN_PC_RELATIVE) && matcher->is_moved_operand)
		return matcher->is_moved_operand(match->old_bytes, match->new_bytes,
						 match->new.address - match->old.address);
	return spans_equal(match->old_bytes, match->new_bytes) && !is_bound_to_place(&match->old);
}

static bool does_the_same(struct match *match)
{
	const struct insn *old = &match->old;

	if (old->flow == FLOW_BRANCH)
		return match_branch(match);
	if (old->op == OP_ADDRESS && !match->verifier->old->matcher->is_moved_operand)
		return match_address(match);
	if (!is_same_operation(match))
		return match_lookup(match);
	if (old->flow == FLOW_CALL)
		walk_expect(match->walk,
			    (struct pair){.old = insn_target(old), .new = insn_target(&match->new)});
	if (insn_is_call(old))
		expect_return(match);
	else if (old->flow == FLOW_NEXT)
		expect_next(match, insn_end(&match->new));
	else if (match->pair.choice)
		expect_cases(match, match->pair.choice, match->pair.entries);
	return true;
}

void walk_match_instructions(struct code_walk *walk, struct pair pair)
{
	struct match match = {.walk = walk, .verifier = walk->verifier, .pair = pair};
	size_t pending = walk->pending.count;

	if (walk_has_reached(walk, pair.new)) {
		if (pair.choice || !walk_is_copy_of(walk, pair.new, pair.old))
			walk_mismatch(walk, pair.old, pair.new,
				      "control arrives at a copy of other code than");
		return;
	}
	match.old_bytes = binary_decode(walk->verifier->old, pair.old, &match.old);
	match.new_bytes = binary_decode(walk->verifier->new, pair.new, &match.new);
	walk->verifier->verification->instructions++;
	if (walk_accept(walk, &match.old, &match.new, !pair.choice) && !does_the_same(&match)) {
		walk->pending.count = pending;
		walk_mismatch(walk, pair.old, pair.new, "the instruction does not do the same as");
	}
}

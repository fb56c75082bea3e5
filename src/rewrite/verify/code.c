/*
 * Walks old and new code in step, from every patch. Both sides may first take silent steps (b, nop
 * and bti), which change no state; then they must do the same thing and unwind alike. A walk ends where
 * both stand on the same unchanged word, because from there on only another patch can part them.
 */
#include "base/memory.h"
#include "rewrite/verify/code_reads.h"
#include "rewrite/verify/unwind_match.h"

#include <inttypes.h>

enum {
	MAX_SILENT_STEPS = 256,
};

/* In `originals`, for a word that was inserted. No instruction has an odd address. */
static const uint64_t INSERTED = 1;

/* Two addresses at which the programs must be in the same state. */
struct pair {
	uint64_t old;
	uint64_t new;
	uint64_t branch; /* the old conditional branch that led here and has that state too, or 0 */
};

/* The old addresses that silent steps lead through. */
struct trail {
	uint64_t addresses[MAX_SILENT_STEPS];
	size_t count;
	bool ends; /* the last one is not silent */
};

struct walk {
	struct verifier *verifier;
	const struct recognizer *recognizer;
	struct unwind_matcher matcher;
	uint64_t *originals; /* for each new word: its old address, INSERTED, or 0 if not reached */
	VECTOR(struct pair) pending;
};

static uint64_t *original_of(const struct walk *walk, uint64_t address)
{
	return &walk->originals[(address - walk->verifier->code->address) / WORD_SIZE];
}

static void expect(struct walk *walk, uint64_t old, uint64_t new, uint64_t branch)
{
	vector_push(&walk->pending, (struct pair){old, new, branch});
}

static bool mismatch(struct walk *walk, uint64_t old, uint64_t new, const char *complaint)
{
	return verifier_fault(walk->verifier, FAULT_INSTRUCTION, new, "%s the original at 0x%" PRIx64,
			      complaint, old);
}

static void follow_old(const struct binary *old, uint64_t address, struct trail *trail)
{
	trail->count = 0;
	do {
		trail->addresses[trail->count++] = address;
		trail->ends = !old->recognizer->step_silently(binary_word(old, address), &address);
	} while (!trail->ends && trail->count < MAX_SILENT_STEPS);
}

/*
 * Whether new code may go on at this old address. Entering past a nop or a bti would do no harm, but
 * is more likely a branch that is off by one word, unless the new code has just run a nop itself.
 */
static bool may_enter(const struct binary *old, const struct trail *trail, uint64_t address, bool after_nop)
{
	for (size_t i = 0; i < trail->count; i++)
		if (trail->addresses[i] == address)
			return i == 0 || after_nop ||
			       !old->recognizer->is_idle(binary_word(old, trail->addresses[i - 1]));
	return false;
}

/* An inserted word may unwind like any old one at which the state is the same. */
static bool check_inserted(struct walk *walk, const struct trail *trail, uint64_t branch, uint64_t address)
{
	*original_of(walk, address) = INSERTED;
	if (branch && unwind_match_at(&walk->matcher, branch, address) == UNWIND_SAME)
		return true;
	for (size_t i = 0; i < trail->count; i++)
		if (unwind_match_at(&walk->matcher, trail->addresses[i], address) == UNWIND_SAME)
			return true;

	uint64_t old = branch ? branch : trail->addresses[0];

	return unwind_match_require(walk->verifier, unwind_match_at(&walk->matcher, old, address), old,
				    address);
}

/* The same test, or the opposite one with its successors swapped. */
static bool match_branch(struct walk *walk, const struct insn *old, const struct insn *new, uint32_t old_word,
			 uint32_t new_word)
{
	enum test_relation relation = walk->recognizer->compare_tests(old_word, new_word);
	bool is_opposite = relation == TESTS_ARE_OPPOSITE;

	if (relation == TESTS_DIFFER)
		return false;
	expect(walk, insn_target(old), is_opposite ? insn_end(new) : insn_target(new), old->address);
	expect(walk, insn_end(old), is_opposite ? insn_target(new) : insn_end(new), old->address);
	return true;
}

/* The same register gets the same address. A far one takes two instructions: its page, then the rest. */
static bool match_address(struct walk *walk, const struct insn *old, const struct insn *new)
{
	struct verifier *verifier = walk->verifier;
	uint64_t next = insn_end(new);
	bool is_page = new->attributes &INSN_PAGE;

	if (new->op != OP_ADDRESS || new->dst != old->dst || old->dst >= REG_GENERAL_COUNT)
		return false;

	const char *erratum = walk->recognizer->erratum_at(new);

	if (erratum)
		verifier_fault(verifier, FAULT_INSTRUCTION, new->address, "%s", erratum);
	if (!is_page || (old->attributes & INSN_PAGE)) {
		expect(walk, insn_end(old), next, 0);
		return is_page == !!(old->attributes & INSN_PAGE) && insn_target(new) == insn_target(old);
	}

	uint64_t rest = insn_target(old) - insn_target(new);

	if (!verifier_is_new_code(verifier, next) ||
	    !walk->recognizer->adds_page_offset(binary_word(verifier->new, next), old->dst, rest))
		return false;
	unwind_match_require(verifier, unwind_match_at(&walk->matcher, old->address, next), old->address,
			     next);
	*original_of(walk, next) = INSERTED;
	expect(walk, insn_end(old), next + WORD_SIZE, 0);
	return true;
}

/* longjmp comes back to a call with an indirect branch, so a pad there must follow at once. */
static void expect_return(struct walk *walk, const struct insn *old, const struct insn *new)
{
	const struct verifier *verifier = walk->verifier;
	struct insn after;

	binary_decode(verifier->old, insn_end(old), &after);
	if (after.pad &&
	    binary_word(verifier->new, insn_end(new)) != binary_word(verifier->old, insn_end(old)))
		mismatch(walk, old->address, new->address, "the call is not followed by the landing pad of");
	expect(walk, insn_end(old), insn_end(new), 0);
}

/* What these do depends on where they stand, or on the very words around them. */
static bool is_bound_to_place(const struct insn *insn)
{
	return insn->flow == FLOW_UNKNOWN || insn->flow == FLOW_TRAP || insn->op == OP_SYSTEM_CALL ||
	       (insn->attributes & (INSN_PC_RELATIVE | INSN_PC_MODIFIER | INSN_EXCLUSIVE));
}

static bool match_instruction(struct walk *walk, uint64_t old_address, uint64_t new_address)
{
	uint32_t old_word = binary_word(walk->verifier->old, old_address);
	uint32_t new_word = binary_word(walk->verifier->new, new_address);
	struct insn old;
	struct insn new;

	binary_decode(walk->verifier->old, old_address, &old);
	binary_decode(walk->verifier->new, new_address, &new);
	if (old.flow == FLOW_BRANCH)
		return match_branch(walk, &old, &new, old_word, new_word);
	if (old.op == OP_ADDRESS)
		return match_address(walk, &old, &new);
	if (old.flow == FLOW_CALL ? new.flow != FLOW_CALL : old_word != new_word || is_bound_to_place(&old))
		return false;
	if (old.flow == FLOW_CALL)
		expect(walk, insn_target(&old), insn_target(&new), 0);
	if (insn_is_call(&old))
		expect_return(walk, &old, &new);
	if (old.flow == FLOW_NEXT)
		expect(walk, insn_end(&old), insn_end(&new), 0);
	return true;
}

static void check_instruction(struct walk *walk, uint64_t old, uint64_t new)
{
	uint64_t *original = original_of(walk, new);
	size_t pending = walk->pending.count;

	if (*original) {
		if (*original != old)
			mismatch(walk, old, new, "control arrives at a copy of other code than");
		return;
	}
	*original = old;
	walk->verifier->verification->instructions++;
	if (!unwind_match_require(walk->verifier, unwind_match_at(&walk->matcher, old, new), old, new))
		return;
	if (!match_instruction(walk, old, new)) {
		walk->pending.count = pending;
		mismatch(walk, old, new, "the instruction does not do the same as");
	}
}

static void check_pair(struct walk *walk, struct pair pair)
{
	const struct verifier *verifier = walk->verifier;
	const struct recognizer *recognizer = walk->recognizer;
	uint64_t address = pair.new;
	uint64_t previous = address;
	bool after_nop = false;
	struct trail trail;

	follow_old(verifier->old, pair.old, &trail);
	for (size_t steps = 0; steps < MAX_SILENT_STEPS; steps++) {
		uint32_t word = binary_word(verifier->new, address);
		uint64_t next = address;
		/* A bti among the copies would be a new place for indirect branches to land. */
		bool is_silent = recognizer->step_silently(word, &next) &&
				 (word == recognizer->nop || !recognizer->is_idle(word));

		if (!verifier_is_new_code(verifier, address)) {
			if (!may_enter(verifier->old, &trail, address, after_nop))
				break;
			if (word == binary_word(verifier->old, address))
				return;
		} else if (!is_silent) {
			if (!trail.ends)
				break;
			check_instruction(walk, trail.addresses[trail.count - 1], address);
			return;
		} else if (!check_inserted(walk, &trail, pair.branch, address)) {
			return;
		}
		after_nop |= word == recognizer->nop;
		previous = address;
		address = next;
	}
	mismatch(walk, pair.old, previous, "control does not get from here to");
}

static void check_pending(struct walk *walk)
{
	while (walk->pending.count)
		check_pair(walk, vector_pop(&walk->pending));
}

static void check_patch(struct walk *walk, const bool *is_read, uint64_t address)
{
	struct verifier *verifier = walk->verifier;
	const struct cfi_table *table = &verifier->old->table;
	const struct cfi_fde *fde = cfi_table_find(table, address);
	struct insn replaced;

	binary_decode(verifier->old, address, &replaced);
	if (!fde || is_read[fde - table->fdes.items])
		verifier_fault(verifier, FAULT_PATCH, address, "the replaced word may be read as data");
	else if (replaced.pad)
		verifier_fault(verifier, FAULT_PATCH, address, "the replaced word was a landing pad");
	else
		expect(walk, address, address, 0);
}

/* A patch steps over paciasp, which is a pad too. Its copy is there for direct branches, if any. */
static void check_skipped_pads(struct walk *walk, uint64_t patch)
{
	const struct verifier *verifier = walk->verifier;
	uint64_t copy = patch;
	struct insn pad;

	walk->recognizer->step_silently(binary_word(verifier->new, patch), &copy);
	for (uint64_t old = patch - WORD_SIZE;; old -= WORD_SIZE) {
		binary_decode(verifier->old, old, &pad);
		if (pad.pad && pad.op == OP_PAD)
			continue;
		copy -= WORD_SIZE;
		if (!pad.pad || !verifier_is_new_code(verifier, copy) || *original_of(walk, copy))
			return;
		expect(walk, old, copy, 0);
		check_pending(walk);
	}
}

static void check_all_reached(struct walk *walk)
{
	const struct region *code = walk->verifier->code;

	for (uint64_t address = code->address; address < code->address + code->bytes.size;
	     address += WORD_SIZE) {
		if (!*original_of(walk, address)) {
			verifier_fault(walk->verifier, FAULT_INSTRUCTION, address,
				       "no patch leads to this added code");
			return;
		}
	}
}

void verify_code(struct verifier *verifier)
{
	if (!verifier->code)
		return;

	AUTO_FREE bool *is_read = code_reads_find(verifier->old);
	AUTO_FREE uint64_t *originals =
		memory_zeroed(verifier->code->bytes.size / WORD_SIZE, sizeof *originals);
	struct walk walk = {
		.verifier = verifier, .recognizer = verifier->old->recognizer, .originals = originals};

	unwind_matcher_init(&walk.matcher, verifier);
	vector_for_each (patch, &verifier->patches) {
		check_patch(&walk, is_read, *patch);
		check_pending(&walk);
	}
	vector_for_each (patch, &verifier->patches)
		if (!verifier->verification->faults.count)
			check_skipped_pads(&walk, *patch);
	if (!verifier->verification->faults.count)
		check_all_reached(&walk);
	unwind_matcher_deinit(&walk.matcher);
	vector_deinit(&walk.pending);
}

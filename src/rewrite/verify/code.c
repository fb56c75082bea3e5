/*
 * Walks old and new code in step, from every patch. Both sides may first take silent steps (a jump, a nop
 * or a landing pad), which change no state; then they must do the same thing and unwind alike. A walk ends
 * where both stand on the same unchanged instruction, because from there on only another patch can part them.
 */
#include "rewrite/verify/walk.h"

enum {
	MAX_SILENT_STEPS = 256,
};

/* The old instructions that silent steps lead through. */
struct trail {
	struct insn insns[MAX_SILENT_STEPS];
	size_t count;
	bool ends; /* the last one is not silent */
};

static void follow_old(const struct binary *old, uint64_t address, struct trail *trail)
{
	trail->count = 0;
	do
		trail->ends = !binary_step_silently(old, &address, &trail->insns[trail->count++]);
	while (!trail->ends && trail->count < MAX_SILENT_STEPS);
}

/*
 * Whether new code may go on at this old address. Entering past a nop or a pad would do no harm, but
 * is more likely a branch that is off by one instruction, unless the new code has just run a nop itself.
 */
static bool may_enter(const struct trail *trail, uint64_t address, bool after_nop)
{
	for (size_t i = 0; i < trail->count; i++)
		if (trail->insns[i].address == address)
			return i == 0 || after_nop || !insn_is_idle(&trail->insns[i - 1]);
	return false;
}

/* An inserted instruction may unwind like any old one at which the state is the same. */
static bool check_inserted(struct code_walk *walk, const struct trail *trail, uint64_t branch,
			   const struct insn *new)
{
	struct insn old = trail->insns[0];

	if (new->pad)
		vector_push(&walk->pads, new->address);
	for (size_t i = 0; i < trail->count; i++)
		if (walk_match_unwinding(walk, &trail->insns[i], new) == UNWIND_SAME)
			return walk_claim(walk, new, NULL);
	if (branch)
		binary_decode(walk->verifier->old, branch, &old);
	return walk_accept(walk, &old, new, false);
}

static void check_pair(struct code_walk *walk, struct pair pair)
{
	const struct verifier *verifier = walk->verifier;
	uint64_t address = pair.new;
	uint64_t previous = address;
	bool after_nop = false;
	struct trail trail;

	follow_old(verifier->old, pair.old, &trail);
	for (size_t steps = 0; steps < MAX_SILENT_STEPS; steps++) {
		uint64_t next = address;
		struct insn insn;
		bool is_silent = binary_step_silently(verifier->new, &next, &insn);

		if (!verifier_is_new_code(verifier, address)) {
			uint64_t patch = verifier_patch_over(verifier, address);

			if (pair.choice || !may_enter(&trail, address, after_nop) ||
			    (patch && patch != address))
				break;
			if (!patch)
				return;
		} else if (!is_silent) {
			if (!trail.ends || insn.address % verifier->new->machine->insn_alignment)
				break;
			pair.old = trail.insns[trail.count - 1].address;
			pair.new = address;
			walk_match_instructions(walk, pair);
			return;
		} else if (!check_inserted(walk, &trail, pair.branch, &insn)) {
			return;
		}
		after_nop |= insn.op == OP_NOP;
		previous = address;
		address = next;
	}
	walk_mismatch(walk, pair.old, previous, "control does not get from here to");
}

static void check_pending(struct code_walk *walk)
{
	while (walk->pending.count)
		check_pair(walk, vector_pop(&walk->pending));
}

static void check_patches(struct code_walk *walk)
{
	struct verifier *verifier = walk->verifier;
	const struct binary *old = verifier->old;

	vector_for_each (patch, &verifier->patches) {
		const struct cfi_fde *fde = cfi_table_find(&old->table, *patch);
		struct insn replaced;

		binary_decode(old, *patch, &replaced);
		if (!fde || walk->study->is_read[fde - old->table.fdes.items])
			verifier_fault(verifier, FAULT_PATCH, *patch,
				       "the replaced instruction may be read as data");
		else if (replaced.pad)
			verifier_fault(verifier, FAULT_PATCH, *patch,
				       "the replaced instruction was a landing pad");
		else if (!study_allows_patch(walk->study, fde, *patch))
			verifier_fault(verifier, FAULT_PATCH, *patch, "control may arrive within the patch");
		else
			walk_expect(walk, (struct pair){.old = *patch, .new = *patch});
		check_pending(walk);
	}
}

/* A patch steps over paciasp, which is a pad too. Its copy is there for direct branches, if any. */
static void check_skipped_pads(struct code_walk *walk, uint64_t patch)
{
	const struct verifier *verifier = walk->verifier;
	unsigned length = verifier->old->machine->fixed_length;
	uint64_t copy = patch;
	struct insn pad;

	binary_step_silently(verifier->new, &copy, &pad);
	for (uint64_t old = patch - length; length; old -= length) {
		binary_decode(verifier->old, old, &pad);
		if (pad.pad && pad.op == OP_PAD)
			continue;
		copy -= length;
		if (!pad.pad || !verifier_is_new_code(verifier, copy) || walk_has_reached(walk, copy))
			return;
		walk_expect(walk, (struct pair){.old = old, .new = copy});
		check_pending(walk);
	}
}

static void check_all_reached(struct code_walk *walk)
{
	const struct region *code = walk->verifier->code;

	vector_for_each (pad, &walk->pads)
		if (!map_find(&walk->cases, *pad))
			verifier_fault(walk->verifier, FAULT_INSTRUCTION, *pad,
				       "no jump table needs this added landing pad");
	for (uint64_t address = code->address; address < code->address + code->bytes.size; address++) {
		if (!walk_has_reached(walk, address)) {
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

	CLEANUP(code_walk_deinit) struct code_walk walk;

	code_walk_init(&walk, verifier);
	check_patches(&walk);
	vector_for_each (patch, &verifier->patches)
		if (!verifier->verification->faults.count)
			check_skipped_pads(&walk, *patch);
	if (!verifier->verification->faults.count)
		check_all_reached(&walk);
}

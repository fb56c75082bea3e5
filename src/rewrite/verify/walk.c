#include "rewrite/verify/walk.h"

#include <inttypes.h>

/* The role of a copy's first byte is COPY plus its original's distance from the start of the new code. */
enum {
	UNREACHED,
	INSERTED,
	WITHIN, /* an instruction */
	COPY,
};

void code_walk_init(struct code_walk *walk, struct verifier *verifier)
{
	size_t places = verifier->code->bytes.size / verifier->new->machine->insn_alignment;

	*walk = (struct code_walk){
		.verifier = verifier,
		.study = binary_study(verifier->old),
		.roles = memory_zeroed(places + 1, sizeof *walk->roles),
	};
	unwind_matcher_init(&walk->unwinding, verifier);
}

void code_walk_deinit(struct code_walk *walk)
{
	unwind_matcher_deinit(&walk->unwinding);
	memory_free(walk->roles);
	vector_deinit(&walk->pending);
	vector_deinit(&walk->pads);
	map_deinit(&walk->cases);
}

bool walk_mismatch(struct code_walk *walk, uint64_t old, uint64_t new, const char *complaint)
{
	return verifier_fault(walk->verifier, FAULT_INSTRUCTION, new, "%s the original at 0x%" PRIx64,
			      complaint, old);
}

static uint32_t *role_at(const struct code_walk *walk, uint64_t address)
{
	const struct verifier *verifier = walk->verifier;

	return &walk->roles[(address - verifier->code->address) / verifier->new->machine->insn_alignment];
}

static uint64_t role_of_copy(const struct code_walk *walk, uint64_t old)
{
	return COPY + (walk->verifier->code->address - old);
}

bool walk_has_reached(const struct code_walk *walk, uint64_t address)
{
	return *role_at(walk, address) != UNREACHED;
}

bool walk_is_copy_of(const struct code_walk *walk, uint64_t address, uint64_t old)
{
	return old < walk->verifier->code->address && *role_at(walk, address) == role_of_copy(walk, old);
}

bool walk_claim(struct code_walk *walk, const struct insn *new, const struct insn *old)
{
	uint32_t *first = role_at(walk, new->address);
	uint32_t *last = role_at(walk, insn_end(new) - 1);
	uint64_t role = old ? role_of_copy(walk, old->address) : INSERTED;
	bool overlaps = role > UINT32_MAX;

	if (*first == INSERTED && !old)
		return true;
	for (uint32_t *place = first; place <= last; place++) {
		overlaps |= *place != UNREACHED;
		*place = place == first ? role : WITHIN;
	}
	return !overlaps || verifier_fault(walk->verifier, FAULT_INSTRUCTION, new->address,
					   "control arrives within another instruction");
}

enum unwind_match walk_match_unwinding(struct code_walk *walk, const struct insn *old, const struct insn *new)
{
	enum unwind_match match = unwind_match_at(&walk->unwinding, old->address, new->address);

	if (match != UNWIND_SAME || walk->verifier->new->machine->fixed_length)
		return match;
	return unwind_match_at(&walk->unwinding, insn_end(old) - 1, insn_end(new) - 1);
}

bool walk_accept(struct code_walk *walk, const struct insn *old, const struct insn *new, bool is_entrance)
{
	return walk_claim(walk, new, is_entrance ? old : NULL) &&
	       unwind_match_require(walk->verifier, walk_match_unwinding(walk, old, new), old->address,
				    new->address);
}

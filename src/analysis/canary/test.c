/* Recognises the comparison of a canary with the guard. */
#include "analysis/canary/words.h"
#include "analysis/outlined.h"
#include "flow/search.h"

struct test_parts {
	bool reads_slot;
	bool compares;
};

static void note_part(struct test_parts *seen, const struct frame *frame, const struct insn *insn,
		      const struct canary *canary)
{
	struct frame_value address = frame_address(frame, insn);

	seen->compares |= insn->op == OP_SUB && insn->attributes & INSN_WRITES_FLAGS;
	seen->reads_slot |= insn->memory.kind & ACCESS_READ && frame_value_is_place(address) &&
			    (frame_value_equal(address, canary->address) ||
			     (insn->dst2 != REG_NONE &&
			      frame_value_equal(frame_value_add(address, CANARY_SIZE, 0), canary->address)));
}

/* Clang's -Oz moves any part of the loads and the comparison into a shared routine. */
static bool is_tested_out_of_line(const struct object *object, const struct frame_analysis *frames,
				  const struct canary *canary, const struct block *block)
{
	const struct insn *insn = block_last(frames->graph, block);
	struct test_parts seen = {0};
	struct outlined outlined;
	bool calls = false;

	for (unsigned steps = 0; steps < LONGEST_OUTLINED && !(seen.reads_slot && seen.compares); steps++) {
		insn = search_previous(frames->graph, insn);
		if (!insn || (insn->flow != FLOW_NEXT && insn->flow != FLOW_CALL))
			return false;

		const struct frame *frame = frame_before(frames, insn);

		if (insn->flow == FLOW_CALL &&
		    (!outlined_read(object, insn, &outlined) || outlined.ends_in_call))
			return false;
		for (unsigned i = 0; insn->flow == FLOW_CALL && i < outlined.count; i++)
			note_part(&seen, frame, &outlined.insns[i], canary);
		calls |= insn->flow == FLOW_CALL;
		note_part(&seen, frame, insn, canary);
	}
	return calls && seen.reads_slot && seen.compares;
}

bool canary_is_tested(const struct object *object, const struct frame_analysis *frames,
		      const struct canary *canary, const struct block *block)
{
	struct comparison comparison;

	if (find_comparison(frames->graph, block, &comparison) &&
	    word_is_canary(frames, canary, comparison.sides[0]) !=
		    word_is_canary(frames, canary, comparison.sides[1]))
		return true;
	return branches_on_equality(block_last(frames->graph, block)) &&
	       is_tested_out_of_line(object, frames, canary, block);
}

/* Edges that only the look of the code speaks for. See tests/discover/x86_64/adjacent-tables.s. */
#include "discover/diversion.h"
#include "discover/resolvers/resolvers.h"

enum {
	LONGEST_ALIGNMENT = 64,
	LONGEST_TRIAL = 512, /* instructions */
};

/* The first code after a run that nothing reaches is where an unknown entry most likely points. */
static void collect_leftover_starts(struct tracer *tracer, size_t first_run, struct map *starts)
{
	for (size_t i = first_run; i < tracer->function.runs.count; i++) {
		uint64_t end = tracer->function.runs.items[i].end;
		uint64_t start = tracer_leftover_after(tracer, end);

		/* A case may itself start with a nop, but not within one. */
		for (uint64_t address = end; start && address <= start && address - end < LONGEST_ALIGNMENT;
		     address += code_outline(tracer->program->code, address).length)
			map_insert(starts, address);
	}
}

/* Whether one path from `address` returns with the stack as it found it. Code within a frame cannot. */
static bool runs_like_function(struct tracer *tracer, uint64_t address)
{
	struct stack_position stack = STACK_AT_ENTRY;
	struct insn insn;

	for (unsigned steps = 0; steps < LONGEST_TRIAL; steps++, tracer->open.work_done++) {
		if (!code_decode(tracer->program->code, address, &insn))
			return false;
		if (insn.flow != FLOW_NEXT && insn.flow != FLOW_BRANCH && insn.flow != FLOW_JUMP)
			return insn.flow == FLOW_RETURN && stack.sp == 0;
		stack_position_step(tracer->machine, &stack, &insn);
		address = insn.flow == FLOW_JUMP ? insn_target(&insn) : insn_end(&insn);
	}
	return false;
}

/* Without a size, the next function looks like a leftover of this one. */
static bool is_next_function(struct tracer *tracer, const struct pending_edge *guess)
{
	return !tracer->extent.covering && !tracer_has(tracer, guess->to) &&
	       tracer_is_in_frame(tracer, guess->position, tracer_insn(tracer, guess->from)->address) &&
	       runs_like_function(tracer, guess->to);
}

static bool is_plausible(struct tracer *tracer, const struct pending_edge *guess, const struct map *leftovers)
{
	uint32_t known = store_find(&tracer->store, guess->to);

	if (tracer_claim_misfits(tracer, guess))
		return false;
	/* Stubs of many functions lie side by side. One for a case is a pad, and a jump to it. */
	if (diversion_is_stub(tracer->object, guess->to))
		return (code_pad_at(tracer->program->code, guess->to) & LANDS_JUMP) &&
		       tracer_may_own(tracer, code_outline(tracer->program->code,
							   guess->to + tracer->machine->fixed_length)
						      .target);
	/* Without a size, a pad far from the known code is as likely to be another function's. */
	if ((known != NO_INSN || object_extent(tracer->object, guess->to).covering) &&
	    (code_pad_at(tracer->program->code, guess->to) & LANDS_JUMP))
		return true;
	if (known != NO_INSN)
		return (tracer->function.fde && tracer->store.reached_by.items[known]) || guess->is_likely;

	const struct start *start = object_start_at(tracer->object, guess->to);

	return map_find(leftovers, guess->to) || (start && start->claims_part);
}

bool resolve_guesses(struct tracer *tracer)
{
	size_t count = tracer->open.guesses.count;
	struct map leftovers = {0};
	size_t runs_seen = 0;
	size_t kept = 0;

	if (count == 0)
		return false;
	/* In address order, each case that is accepted shows where the next can start. */
	sorted_sort(SORTED(&tracer->open.guesses));
	vector_for_each (guess, &tracer->open.guesses) {
		collect_leftover_starts(tracer, runs_seen, &leftovers);
		runs_seen = tracer->function.runs.count;
		if (!is_plausible(tracer, guess, &leftovers))
			tracer->open.guesses.items[kept++] = *guess;
		else if (!is_next_function(tracer, guess))
			trace_edge(tracer, *guess);
	}
	map_deinit(&leftovers);
	tracer->open.guesses.count = kept;
	return kept < count;
}

/* Gives the leftovers to every jump within the frame that nothing explains. */
static bool adopt_leftovers(struct tracer *tracer, bool needs_pad)
{
	size_t pairs = tracer->store.links.count;
	bool adopted = false;

	for (size_t i = 0; i < tracer->function.runs.count && !has_new_jump(tracer); i++) {
		uint64_t start = tracer_leftover_after(tracer, tracer->function.runs.items[i].end);

		if (!start || (needs_pad && !(code_pad_at(tracer->program->code, start) & LANDS_JUMP)))
			continue;
		pairs += tracer->open.examined_jumps;
		if (!can_try_pairs(tracer, pairs))
			return false;
		for (size_t j = 0; j < tracer->open.examined_jumps; j++) {
			const struct open_jump *jump = &tracer->open.jumps.items[j];
			struct pending_edge edge = jump_edge(jump, start, EVIDENCE_GUESS);

			if (jump_is_unexplained(jump) && !tracer_claim_misfits(tracer, &edge)) {
				trace_edge(tracer, edge);
				adopted = true;
			}
		}
	}
	return adopted;
}

bool resolve_padded_leftovers(struct tracer *tracer)
{
	return has_unexplained_jump(tracer) && adopt_leftovers(tracer, true);
}

bool resolve_any_leftovers(struct tracer *tracer)
{
	if (!has_unexplained_jump(tracer) || !tracer->extent.covering || !adopt_leftovers(tracer, false))
		return false;
	tracer_give_up(tracer, "indirect jump with unknown targets");
	return true;
}

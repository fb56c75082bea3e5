/* Turns the profile's records into counts for a function's blocks and edges. */
#include "base/memory.h"
#include "base/sorted.h"
#include "rewrite/layout/plan.h"

/* What the records say about one block. */
struct tally {
	double entered;  /* by a taken branch */
	double returned; /* to, from the call before it */
	double crossed;  /* runs that go on to the next block */
	double started;  /* runs that begin in it */
};

static bool is_return(const struct plan *plan, uint64_t from, uint64_t to)
{
	return to != PROFILE_OUTSIDE &&
	       (from == PROFILE_OUTSIDE || plan_flow_at(plan, from) == FLOW_RETURN) &&
	       binary_follows_call(plan->binary, to);
}

void counts_prepare(struct plan *plan)
{
	double calls = 0;
	double returns = 0;

	vector_for_each (branch, &plan->profile->branches.list) {
		vector_push(&plan->arrivals.list,
			    (struct profile_record){branch->to, branch->from, branch->count});
		if (branch->from != PROFILE_OUTSIDE && flow_is_call(plan_flow_at(plan, branch->from)))
			calls += branch->count;
		if (is_return(plan, branch->from, branch->to))
			returns += branch->count;
	}
	sorted_sort(SORTED(&plan->arrivals.list));
	/* .fdata has few or none. Without them every call is taken to return. */
	plan->profile_has_returns = returns > 0.9 * calls;
}

static void read_branches(const struct plan *plan, struct hot_function *function, struct tally *tallies)
{
	struct profile_records branches =
		records_within(&plan->profile->branches, function->start, function->fde->end);

	vector_for_each (branch, &branches.list) {
		struct hot_block *block = hot_function_block_at(function, branch->from);
		bool is_interrupt = flow_is_direct(block->flow) && branch->to != block->target;

		if (block->flow != FLOW_NEXT && branch->from == block->last && !is_interrupt)
			block->taken += branch->count;
	}

	struct profile_records arrivals =
		records_within(&plan->arrivals, function->start, function->fde->end);

	vector_for_each (arrival, &arrivals.list) {
		struct hot_block *block = hot_function_block_at(function, arrival->from);
		struct tally *seen = &tallies[block - function->blocks.items];
		uint64_t source = arrival->to;

		block->weight += arrival->count;
		if (arrival->from != block->start)
			continue;
		if (block != function->blocks.items && flow_is_call(block[-1].flow) &&
		    is_return(plan, source, block->start)) {
			seen->returned += arrival->count;
			continue;
		}
		seen->entered += arrival->count;
		if (source == PROFILE_OUTSIDE || !flow_is_direct(plan_flow_at(plan, source)))
			block->entered_blindly += arrival->count;
	}
}

/* A run across a jump comes from lost records. It counts up to there. */
static void read_runs(const struct plan *plan, struct hot_function *function, struct tally *tallies)
{
	struct profile_records runs =
		records_within(&plan->profile->runs, function->start, function->fde->end);

	vector_for_each (run, &runs.list) {
		size_t index = hot_function_block_at(function, run->from) - function->blocks.items;

		tallies[index].started += run->count;
		for (; index < function->blocks.count; index++) {
			const struct hot_block *block = &function->blocks.items[index];

			if (block->end > run->to || !hot_block_can_fall(block))
				break;
			tallies[index].crossed += run->count;
		}
	}
}

static double times_fallen(const struct plan *plan, const struct hot_block *block, const struct tally *seen)
{
	if (block->flow == FLOW_NEXT || (flow_is_call(block->flow) && !plan->profile_has_returns))
		return block->is_dead_end ? 0 : block->count;
	if (flow_is_call(block->flow))
		return seen[0].crossed + seen[1].returned;
	if (block->flow != FLOW_BRANCH)
		return 0;
	return plan->profile->runs.list.count ? seen->crossed : block->count - block->taken;
}

/* Control only falls forwards, so one pass carries the counts down the function. */
static void settle(const struct plan *plan, struct hot_function *function, const struct tally *tallies)
{
	double fallen_in = 0;

	vector_for_each (block, &function->blocks) {
		const struct tally *seen = &tallies[block - function->blocks.items];
		double left = flow_is_call(block->flow) ? MAX(block->taken, seen->crossed)
							: block->taken + seen->crossed;

		block->count = MAX(MAX(seen->entered + fallen_in, seen->started), left);
		if (block->flow == FLOW_JUMP || flow_is_call(block->flow))
			block->taken = block->count;
		block->fallen = fallen_in = times_fallen(plan, block, seen);
		block->is_proven |= block->weight > 0 || left > 0 || seen->started > 0;
	}
}

static bool read_samples(const struct plan *plan, struct hot_function *function)
{
	bool found = false;
	struct profile_records samples =
		records_within(&plan->profile->samples, function->start, function->fde->end);

	vector_for_each (sample, &samples.list) {
		struct hot_block *block = hot_function_block_at(function, sample->from);

		block->weight += sample->count;
		block->is_proven = found = true;
	}
	return found;
}

/* Data could follow a jump, or a call that never returns. What code leads to in any other way is code. */
static void spread_proof(struct hot_function *function)
{
	struct hot_block *blocks = function->blocks.items;
	bool falls_in = true;

	vector_for_each (block, &function->blocks)
		if (block->target_block != NO_BLOCK)
			blocks[block->target_block].is_proven = true;
	vector_for_each (block, &function->blocks) {
		block->is_proven |= falls_in;
		falls_in = block->is_proven && hot_block_can_fall(block) && !flow_is_call(block->flow);
	}
}

void counts_assign(const struct plan *plan, struct hot_function *function)
{
	AUTO_FREE struct tally *tallies = memory_zeroed(function->blocks.count + 1, sizeof *tallies);
	bool has_edges = false;

	read_branches(plan, function, tallies);
	read_runs(plan, function, tallies);
	settle(plan, function, tallies);
	vector_for_each (block, &function->blocks)
		has_edges |= block->count > 0;
	if (read_samples(plan, function) && !has_edges)
		counts_infer(function);
	spread_proof(function);
}

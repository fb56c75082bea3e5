/*
 * Infers edge counts from plain samples.
 *
 * A block of n instructions that runs c times is expected to get n * c samples (in a unit that all
 * functions share). The counts that make the samples most likely, while as much flows out of each
 * block as flows in, are approached by scaling every edge towards the estimates at its two ends.
 * Scaling keeps flows positive, so a block with no samples between two hot ones stays warm.
 */
#include "base/memory.h"
#include "rewrite/layout/plan.h"

#include <math.h>

enum {
	ROUNDS = 60
};

/* How many instructions' worth of samples it takes to outweigh what a block's edges say. */
static const double BALANCE_WEIGHT = 40;
/* A block is cold if it runs this much less often than one that would get a sample per instruction. */
static const double COLD_COUNT = 1e-4;
/* Compilers put the likelier successor next, which decides where the samples do not. */
static const double TAKEN_PRIOR = 0.1;
/* Every block is given this many samples an instruction, so that no flow dies out. */
static const double FLOOR = 1e-9;

struct flow {
	double entered; /* from outside the function's direct edges */
	double taken;   /* by its branch, or out of the function */
	double fallen;
	double in_scale;
	double out_scale;
};

static void sum_inflows(const struct hot_function *function, const struct flow *flows, double *inflows)
{
	size_t count = function->blocks.count;

	for (size_t i = 0; i < count; i++)
		inflows[i] = flows[i].entered + (i ? flows[i - 1].fallen : 0);
	for (size_t i = 0; i < count; i++)
		if (function->blocks.items[i].target_block != NO_BLOCK)
			inflows[function->blocks.items[i].target_block] += flows[i].taken;
}

static void estimate(const struct hot_block *block, struct flow *flow, double inflow)
{
	double size = block->insn_count;
	double outflow = flow->taken + flow->fallen;
	double count = (block->weight + FLOOR * size + BALANCE_WEIGHT * (inflow + outflow) / 2) /
		       (size + BALANCE_WEIGHT);

	flow->in_scale = inflow > 0 ? sqrt(count / inflow) : 1;
	flow->out_scale = outflow > 0 ? sqrt(count / outflow) : 1;
}

static void scale_edges(const struct hot_function *function, struct flow *flows)
{
	for (size_t i = 0; i < function->blocks.count; i++) {
		uint32_t target = function->blocks.items[i].target_block;
		bool is_last = i + 1 == function->blocks.count;
		struct flow *flow = &flows[i];

		flow->entered *= flow->in_scale;
		flow->fallen *= flow->out_scale * (is_last ? 1 : flow[1].in_scale);
		flow->taken *= flow->out_scale * (target == NO_BLOCK ? 1 : flows[target].in_scale);
	}
}

static void start_flows(const struct hot_function *function, struct flow *flows)
{
	const struct hot_block *last = vector_last(&function->blocks);
	double mean = function->weight / (last->first_insn + last->insn_count);

	vector_for_each (block, &function->blocks) {
		struct flow *flow = &flows[block - function->blocks.items];
		bool falls = hot_block_can_fall(block) && !block->is_dead_end;

		flow->entered = block->is_open ? mean : 0;
		flow->fallen = falls ? mean : 0;
		flow->taken = falls ? 0 : mean;
		if (block->flow == FLOW_BRANCH)
			flow->taken = TAKEN_PRIOR * mean;
	}
}

void counts_infer(struct hot_function *function)
{
	size_t count = function->blocks.count;
	AUTO_FREE struct flow *flows = memory_zeroed(count, sizeof *flows);
	AUTO_FREE double *inflows = memory_zeroed(count, sizeof *inflows);

	start_flows(function, flows);
	for (unsigned round = 0; round < ROUNDS; round++) {
		sum_inflows(function, flows, inflows);
		for (size_t i = 0; i < count; i++)
			estimate(&function->blocks.items[i], &flows[i], inflows[i]);
		scale_edges(function, flows);
	}
	for (size_t i = 0; i < count; i++) {
		struct hot_block *block = &function->blocks.items[i];

		if (flows[i].taken + flows[i].fallen < COLD_COUNT && block->weight == 0)
			continue;
		block->count = flows[i].taken + flows[i].fallen;
		block->fallen = flows[i].fallen;
		block->taken = flow_is_call(block->flow) ? block->count : flows[i].taken;
		block->entered_blindly = flows[i].entered;
	}
	function->is_inferred = true;
}

void counts_subtract_calls(struct plan *plan)
{
	vector_for_each (caller, &plan->functions) {
		vector_for_each (block, &caller->blocks) {
			const struct hot_function *callee =
				hot_block_leaves(block) ? plan_function_at(plan, block->target) : NULL;
			struct hot_block *entry = callee && callee->is_inferred
							  ? hot_function_block_at(callee, block->target)
							  : NULL;

			if (entry)
				entry->entered_blindly = MAX(entry->entered_blindly - block->taken, 0);
		}
	}
}

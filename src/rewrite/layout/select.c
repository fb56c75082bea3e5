/* Chooses the blocks to copy and to patch, and their order within each function. */
#include "base/memory.h"
#include "rewrite/layout/ext_tsp.h"
#include "rewrite/layout/plan.h"

#include <math.h>

enum {
	GAIN_ROUNDS = 3,
};

/* A copy is worth this many more taken branches for each block that runs: it lies beside its callers. */
static const double WORTH_OF_LOCALITY = 0.15;
/* Inferred counts are noisy, and an order is fitted to the noise too. With n samples, this much over sqrt(n).
 */
static const double IMAGINED_GAIN = 0.5;

static void choose_blocks(struct hot_function *function)
{
	vector_for_each (block, &function->blocks) {
		if (!block->pin && flow_is_call(block->flow) && block->fallen == 0)
			block->pin = REASON_NO_RETURN;
		block->is_copied = block->count > 0 && !block->pin;
	}
}

static void order_blocks(struct hot_function *function)
{
	const struct hot_block *blocks = function->blocks.items;
	size_t count = function->blocks.count;
	AUTO_FREE uint32_t *node_of = memory_zeroed(count, sizeof *node_of);
	AUTO_FREE uint32_t *block_of = memory_zeroed(count, sizeof *block_of);
	AUTO_FREE struct tsp_node *nodes = memory_zeroed(count, sizeof *nodes);
	AUTO_FREE struct tsp_edge *edges = memory_zeroed(2 * count, sizeof *edges);
	uint32_t node_count = 0;
	size_t edge_count = 0;

	for (uint32_t i = 0; i < count; i++) {
		if (!blocks[i].is_copied)
			continue;
		node_of[i] = node_count;
		block_of[node_count] = i;
		nodes[node_count++] = (struct tsp_node){blocks[i].end - blocks[i].start, blocks[i].count};
	}
	for (uint32_t node = 0; node < node_count; node++) {
		const struct hot_block *block = &blocks[block_of[node]];

		if (block->fallen > 0 && block[1].is_copied)
			edges[edge_count++] = (struct tsp_edge){node, node + 1, block->fallen};
		if (block->taken > 0 && block->target_block != NO_BLOCK &&
		    blocks[block->target_block].is_copied)
			edges[edge_count++] =
				(struct tsp_edge){node, node_of[block->target_block], block->taken};
	}
	if (!node_count)
		return;
	vector_reserve(&function->order, node_count);
	function->order.count = node_count;
	ext_tsp_order(nodes, node_count, edges, edge_count, function->order.items);
	vector_for_each (entry, &function->order)
		*entry = block_of[*entry];
}

/* What the function's copy saves within itself, in taken branches; negative if it costs some. */
static double own_gain(const struct hot_function *function)
{
	const struct hot_block *blocks = function->blocks.items;
	double doubt = function->is_inferred ? IMAGINED_GAIN / sqrt(function->weight) : 0;
	double gain = 0;

	for (size_t i = 0; i < function->order.count; i++) {
		uint32_t index = function->order.items[i];
		uint32_t next = i + 1 < function->order.count ? function->order.items[i + 1] : NO_BLOCK;

		gain += (WORTH_OF_LOCALITY - doubt) * blocks[index].count;
		if (next != index + 1)
			gain -= blocks[index].fallen;
		if (next != NO_BLOCK && next == blocks[index].target_block)
			gain += blocks[index].taken;
		if (blocks[index].is_patched && !blocks[index].is_case)
			gain -= blocks[index].entered_blindly;
	}
	vector_for_each (block, &function->blocks) {
		if (block->is_copied)
			continue;
		if (block != vector_last(&function->blocks) && block[1].is_patched)
			gain -= block->fallen;
		if (block->target_block != NO_BLOCK && blocks[block->target_block].is_patched)
			gain -= block->taken;
	}
	return gain;
}

/* A direct call or jump from old code to a copied function goes through a patch. */
static void add_call_gains(const struct plan *plan, const struct hot_function *caller, double *gains)
{
	vector_for_each (block, &caller->blocks) {
		const struct hot_function *callee = hot_block_leaves(block) && block->taken > 0
							    ? plan_function_at(plan, block->target)
							    : NULL;

		if (!callee || callee == caller || !callee->order.count)
			continue;
		if (block->is_copied)
			gains[caller - plan->functions.items] += block->taken;
		else
			gains[callee - plan->functions.items] -= block->taken;
	}
}

static void drop_losing_functions(struct plan *plan)
{
	AUTO_FREE double *gains = memory_zeroed(plan->functions.count + 1, sizeof *gains);

	vector_for_each (function, &plan->functions)
		add_call_gains(plan, function, gains);
	vector_for_each (function, &plan->functions)
		if (function->order.count && gains[function - plan->functions.items] + own_gain(function) < 0)
			hot_function_leave_alone(function, REASON_NO_GAIN);
}

void select_code(struct plan *plan)
{
	vector_for_each (function, &plan->functions) {
		choose_blocks(function);
		patches_choose(plan, function);
	}
	patches_drop_unreached(plan);
	vector_for_each (function, &plan->functions)
		if (function->blocks.count)
			order_blocks(function);
	for (unsigned round = 0; round < GAIN_ROUNDS; round++)
		drop_losing_functions(plan);
}

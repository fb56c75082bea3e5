#include "rewrite/instrument/counters.h"

#include "rewrite/study/fate.h"

enum {
	MOST_PLACES_TRIED = 16
};

static const struct counters *counters_of(const struct counting *counting)
{
	return (const struct counters *)counting;
}

static bool needs_flags(const struct counting *counting, const struct hot_function *function, uint64_t place)
{
	const struct counters *counters = counters_of(counting);

	return counters->plan->mover->counting_changes_flags &&
	       !flags_are_dead(counters->plan->binary, place,
			       map_find(&counters->returning_flags, function->start));
}

/* As late as can be, so that what a patch or an unknown entrance leads to is counted too. */
static uint64_t place_in(const struct counting *counting, const struct hot_function *function,
			 const struct hot_block *block)
{
	uint64_t latest = block->flow == FLOW_NEXT ? block->end
			  : block->table           ? block->choice->load
						   : block->last;
	uint64_t place = block->is_patched ? block->patch : block->after_pads;
	struct insn insn;

	if (!block->is_counted)
		return 0;
	if (!needs_flags(counting, function, latest))
		return latest;
	for (unsigned tried = 0; tried < MOST_PLACES_TRIED && place < latest;
	     tried++, place = insn_end(&insn)) {
		if (!needs_flags(counting, function, place))
			return place;
		binary_decode(counters_of(counting)->plan->binary, place, &insn);
	}
	return latest;
}

static uint64_t address_of(const struct counting *counting, const struct hot_block *block, bool is_taken)
{
	uint64_t index = block->first_counter + (block->is_counted && is_taken);

	return counters_of(counting)->address + index * COUNTER_SIZE;
}

void counters_init(struct counters *counters, const struct plan *plan, const char *name)
{
	*counters = (struct counters){
		.counting = {place_in, address_of, needs_flags},
		.plan = plan,
		.module.name = name,
	};
}

/*
 * An atomic addition costs as much as dozens of instructions, so a block has a counter only if its count is
 * not that of the branches to it and the blocks before it. A call may fail to return.
 */
static void choose_counted_blocks(const struct plan *plan, const struct hot_function *function)
{
	vector_for_each (block, &function->blocks) {
		struct hot_block *target =
			flow_is_direct(block->flow) ? plan_block_starting_at(plan, block->target) : NULL;
		bool is_followed = block->is_copied && block->target_block != NO_BLOCK &&
				   (block->flow == FLOW_BRANCH || block->target > block->start);

		block->is_counted |= block->is_open || flow_is_call(block[-1].flow) ||
				     (hot_block_can_fall(&block[-1]) && !block[-1].is_copied);
		if (target && !is_followed)
			target->is_counted = true;
	}
}

static void add_blocks(struct counted_module *module, const struct hot_function *function)
{
	vector_for_each (index, &function->order) {
		struct hot_block *block = &function->blocks.items[*index];
		struct counted_block counted = {block->start - function->start, block->last - function->start,
						block->is_counted, block->flow == FLOW_BRANCH};

		block->first_counter = module->counter_count;
		module->counter_count += counted.counts_runs + counted.counts_branch;
		vector_push(&module->blocks, counted);
	}
}

/* The ABI keeps no flags across a call, but assembly returns them from its own routines. */
static void find_flag_readers(struct counters *counters, const struct hot_function *caller)
{
	const struct plan *plan = counters->plan;

	vector_for_each (block, &caller->blocks) {
		const struct hot_function *callee =
			block->flow == FLOW_CALL ? plan_function_at(plan, block->target) : NULL;

		if (callee && flags_are_read(plan->binary, block->end))
			map_insert(&counters->returning_flags, callee->start);
	}
}

void counters_assign(struct counters *counters)
{
	const struct plan *plan = counters->plan;
	struct counted_module *module = &counters->module;

	vector_for_each (function, &plan->functions)
		choose_counted_blocks(plan, function);
	shapes_find(&module->shapes, plan->binary, UINT64_MAX);
	vector_for_each (shaped, &module->shapes.functions) {
		const struct hot_function *function = plan_function_at(plan, shaped->start);
		size_t before = module->blocks.count;

		if (function && function->start == shaped->start)
			add_blocks(module, function);
		vector_push(&module->block_counts, module->blocks.count - before);
	}
	if (plan->mover->counting_changes_flags)
		vector_for_each (function, &plan->functions)
			find_flag_readers(counters, function);
}

void counters_deinit(struct counters *counters)
{
	counted_module_deinit(&counters->module);
	map_deinit(&counters->returning_flags);
}

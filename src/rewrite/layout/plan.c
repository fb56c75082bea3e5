#include "rewrite/layout/plan.h"

#include "base/sorted.h"

struct hot_function *plan_function_at(const struct plan *plan, uint64_t address)
{
	struct hot_function *function =
		(struct hot_function *)sorted_floor(SORTED(&plan->functions), address);

	return function && hot_function_holds(function, address) ? function : NULL;
}

struct hot_block *hot_function_block_at(const struct hot_function *function, uint64_t address)
{
	struct hot_block *block = (struct hot_block *)sorted_floor(SORTED(&function->blocks), address);

	return block && address < block->end ? block : NULL;
}

struct hot_block *plan_block_starting_at(const struct plan *plan, uint64_t address)
{
	const struct hot_function *function = plan_function_at(plan, address);
	struct hot_block *block = function ? hot_function_block_at(function, address) : NULL;

	return block && block->start == address ? block : NULL;
}

struct hot_block *plan_moved_case(const struct plan *plan, const struct switch_case *choice)
{
	struct hot_block *block = choice->may_move ? plan_block_starting_at(plan, choice->target) : NULL;

	return block && block->is_copied ? block : NULL;
}

enum insn_flow plan_flow_at(const struct plan *plan, uint64_t address)
{
	struct span code = binary_code_at(plan->binary, address);

	return code.size ? plan->binary->machine->outline(code.data, code.size, address).flow : FLOW_UNKNOWN;
}

void hot_function_leave_alone(struct hot_function *function, enum reason reason)
{
	function->reason = reason;
	function->order.count = 0;
	vector_for_each (block, &function->blocks)
		block->is_copied = block->is_patched = false;
}

struct profile_records records_within(const struct profile_records *records, uint64_t first, uint64_t end)
{
	size_t skipped = sorted_count_below(SORTED(&records->list), first);
	size_t count = sorted_count_below(SORTED(&records->list), end) - skipped;

	return (struct profile_records){{count ? records->list.items + skipped : NULL, count, 0}};
}

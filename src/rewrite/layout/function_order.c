/*
 * Orders the copies by call-chain clustering: hottest first, each function's cluster is put behind
 * that of its most frequent caller. The clusters then go in order of density.
 */
#include "base/memory.h"
#include "rewrite/layout/plan.h"

enum {
	MAX_CLUSTER_SIZE = 1 << 20,
	MAX_DILUTION = 8, /* how much denser than the merged cluster either half may be */
};

struct member {
	struct hot_function *function;
	struct member *caller;
	double calls;          /* from that one */
	struct member *leader; /* towards the first member of its cluster */
	struct member *next;

	/* Of the whole cluster, in its first member. */
	struct member *last;
	double heat;
	double size;
};

static void measure(struct member *member, struct hot_function *function)
{
	*member = (struct member){.function = function, .leader = member, .last = member};
	vector_for_each (index, &function->order) {
		const struct hot_block *block = &function->blocks.items[*index];

		member->size += (double)(block->end - block->start);
		member->heat += (double)(block->end - block->start) * block->count;
	}
}

static struct member *callee_of(const struct plan *plan, struct member *members, const struct member *caller,
				uint64_t target)
{
	const struct hot_function *callee = plan_function_at(plan, target);

	return callee && callee != caller->function && callee->order.count
		       ? &members[callee - plan->functions.items]
		       : NULL;
}

static void offer_caller(struct member *callee, struct member *caller, double calls)
{
	if (callee && calls > callee->calls) {
		callee->caller = caller;
		callee->calls = calls;
	}
}

/* Direct calls have counts from any profile; only branch records show where the others went. */
static void find_callees(const struct plan *plan, struct member *members, struct member *caller)
{
	const struct hot_function *function = caller->function;

	vector_for_each (index, &function->order) {
		const struct hot_block *block = &function->blocks.items[*index];

		if (block->flow == FLOW_CALL || hot_block_branches(block))
			offer_caller(callee_of(plan, members, caller, block->target), caller, block->taken);
		if (block->flow != FLOW_INDIRECT_CALL && block->flow != FLOW_INDIRECT_JUMP)
			continue;

		struct profile_records branches =
			records_within(&plan->profile->branches, block->last, block->end);

		vector_for_each (branch, &branches.list)
			offer_caller(callee_of(plan, members, caller, branch->to), caller, branch->count);
	}
}

static struct member *cluster_of(struct member *member)
{
	while (member->leader != member) {
		member->leader = member->leader->leader;
		member = member->leader;
	}
	return member;
}

static void join(struct member *front, struct member *back)
{
	double density = (front->heat + back->heat) / (front->size + back->size);

	if (front == back || front->size + back->size > MAX_CLUSTER_SIZE ||
	    MAX(front->heat / front->size, back->heat / back->size) > MAX_DILUTION * density)
		return;
	front->last->next = back;
	front->last = back->last;
	front->heat += back->heat;
	front->size += back->size;
	back->leader = front;
}

static int compare_density(const void *left_item, const void *right_item)
{
	const struct member *left = *(struct member *const *)left_item;
	const struct member *right = *(struct member *const *)right_item;
	double difference = right->heat / right->size - left->heat / left->size;

	if (difference == 0)
		return compare_u64(left->function->start, right->function->start);
	return difference > 0 ? 1 : -1;
}

void order_functions(struct plan *plan)
{
	AUTO_FREE struct member *members = memory_zeroed(plan->functions.count + 1, sizeof *members);
	VECTOR(struct member *) ranked = {0};

	for (size_t i = 0; i < plan->functions.count; i++) {
		measure(&members[i], &plan->functions.items[i]);
		if (members[i].function->order.count)
			vector_push(&ranked, &members[i]);
	}
	vector_for_each (member, &ranked)
		find_callees(plan, members, *member);
	vector_sort(&ranked, compare_density);
	vector_for_each (member, &ranked)
		if ((*member)->caller)
			join(cluster_of((*member)->caller), cluster_of(*member));
	vector_sort(&ranked, compare_density);
	vector_for_each (first, &ranked) {
		if ((*first)->leader != *first)
			continue;
		for (const struct member *member = *first; member; member = member->next)
			vector_push(&plan->order, member->function);
	}
	vector_deinit(&ranked);
}

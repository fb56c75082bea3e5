#include "rewrite/layout/plan.h"

static void summarize_function(const struct hot_function *function, struct optimize_summary *summary)
{
	struct left_alone left[REASON_COUNT] = {0};

	left[function->reason].reason = function->reason;
	left[function->reason].weight = function->blocks.count ? 0 : function->weight;
	vector_for_each (block, &function->blocks) {
		enum reason reason = block->pin && block->count > 0 ? block->pin : function->reason;

		summary->blocks += block->is_copied;
		summary->weight_moved += block->is_copied ? block->weight : 0;
		left[reason].reason = reason;
		left[reason].weight += block->weight;
	}
	for (struct left_alone *entry = left; entry < left + REASON_COUNT; entry++) {
		entry->function = function->start;
		entry->whole = !function->order.count;
		if (entry->reason)
			vector_push(&summary->left, *entry);
	}
}

static int compare_left(const void *left_item, const void *right_item)
{
	const struct left_alone *left = left_item;
	const struct left_alone *right = right_item;

	if (left->weight != right->weight)
		return left->weight < right->weight ? 1 : -1;
	if (left->function != right->function)
		return compare_u64(left->function, right->function);
	return compare_u64(left->reason, right->reason);
}

void summarize(struct plan *plan, struct optimize_summary *summary)
{
	summary->code_bytes = plan->assembler.code.bytes.count;
	summary->copies = plan->assembler.copies;
	plan->assembler.copies = (struct copies){0};
	summary->weight_in_file = plan->weight_without_fde;
	if (plan->weight_without_fde > 0)
		vector_push(&summary->left,
			    (struct left_alone){0, REASON_NO_UNWIND_ENTRY, true, plan->weight_without_fde});
	vector_for_each (function, &plan->functions) {
		summary->weight_in_file += function->weight;
		summarize_function(function, summary);
	}
	vector_for_each (entry, &plan->order) {
		const struct hot_function *function = *entry;

		vector_push(&summary->moved,
			    (struct moved_function){function->start, function->copy_start,
						    function->copy_end - function->copy_start,
						    function->weight});
	}
	vector_sort(&summary->left, compare_left);
}

void optimize_summary_deinit(struct optimize_summary *summary)
{
	vector_deinit(&summary->moved);
	vector_deinit(&summary->left);
	copies_deinit(&summary->copies);
}

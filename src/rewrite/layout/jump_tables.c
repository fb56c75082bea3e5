/* The jump tables of the copies. See rewrite/study/switches.h for the code that reads them. */
#include "rewrite/layout/plan.h"

enum {
	TABLE_ALIGNMENT = 8
};

static bool has_moved_case(const struct plan *plan, const struct table_switch *choice)
{
	for (uint32_t i = 0; i < choice->case_count; i++)
		if (plan_moved_case(plan, &choice->cases[i]))
			return true;
	return false;
}

static bool can_share_table(const struct table_switch *left, const struct table_switch *right)
{
	if (left->form != right->form || left->anchor != right->anchor ||
	    left->case_count != right->case_count)
		return false;
	for (uint32_t i = 0; i < left->case_count; i++)
		if (left->cases[i].target != right->cases[i].target ||
		    left->cases[i].may_move != right->cases[i].may_move)
			return false;
	return true;
}

/* An interpreter ends each of its cases with a jump through one table. */
static uint64_t place_table(struct plan *plan, size_t first_of_function, const struct table_switch *choice)
{
	for (size_t i = first_of_function; i < plan->jump_tables.count; i++)
		if (can_share_table(plan->jump_tables.items[i].choice, choice))
			return plan->jump_tables.items[i].address;

	uint64_t address = align_up(plan->jump_tables_end, switch_entry_size(choice));

	vector_push(&plan->jump_tables, (struct new_jump_table){address, choice});
	plan->jump_tables_end = address + (uint64_t)choice->case_count * switch_entry_size(choice);
	for (uint32_t i = 0; i < choice->case_count; i++) {
		struct hot_block *block = plan_moved_case(plan, &choice->cases[i]);

		if (block)
			block->keeps_pad = true;
	}
	return address;
}

void jump_tables_place(struct plan *plan, struct appender *copy)
{
	uint64_t start = plan->jump_tables_end = append_next_address(copy, SHF_ALLOC, TABLE_ALIGNMENT);

	vector_for_each (function, &plan->order) {
		size_t first = plan->jump_tables.count;

		vector_for_each (block, &(*function)->blocks)
			if (block->is_copied && block->choice && has_moved_case(plan, block->choice))
				block->table = place_table(plan, first, block->choice);
	}
	if (!plan->jump_tables.count)
		return;

	AUTO_FREE uint8_t *zeros = memory_zeroed(plan->jump_tables_end - start, 1);

	append_section(copy, &(struct new_section){
				     .name = LAYOUT_TABLES_SECTION,
				     .type = SHT_PROGBITS,
				     .flags = SHF_ALLOC,
				     .alignment = TABLE_ALIGNMENT,
				     .bytes = {zeros, plan->jump_tables_end - start},
			     });
}

void jump_tables_write(const struct plan *plan, struct appender *copy)
{
	vector_for_each (table, &plan->jump_tables) {
		const struct table_switch *choice = table->choice;
		size_t size = switch_entry_size(choice);
		uint8_t *entries = append_bytes_at(copy, table->address, choice->case_count * size);

		for (uint32_t i = 0; i < choice->case_count; i++) {
			const struct hot_block *block = plan_moved_case(plan, &choice->cases[i]);

			store_unsigned(entries + i * size, size, false,
				       (block ? block->copy_address : choice->cases[i].target) -
					       choice->anchor);
		}
	}
}

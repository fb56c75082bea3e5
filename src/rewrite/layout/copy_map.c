/* Records which block each copy is, so that a profile of the new file can serve the old one. */
#include "rewrite/layout/plan.h"
#include "rewrite/profile/shapes.h"

static void add_function(struct copy_map *map, const struct plan *plan, const struct hot_function *function)
{
	vector_push(&map->functions,
		    (struct copied_function){function->start, shape_of(plan->binary, function->fde)});
	vector_for_each (index, &function->order) {
		const struct hot_block *block = &function->blocks.items[*index];

		vector_push(&map->blocks,
			    (struct copied_block){block->start, block->last, block->copy_address,
						  block->last_copy, block->is_inverted});
	}
}

void copy_map_append(const struct plan *plan, struct appender *copy)
{
	CLEANUP(copy_map_deinit) struct copy_map map = {.code = plan->assembler.address};
	CLEANUP(buffer_deinit) struct buffer bytes = {0};

	/* Nothing could find it. */
	if (!plan->binary->image->sections.count)
		return;
	vector_for_each (function, &plan->order)
		add_function(&map, plan, *function);
	copy_map_encode(&bytes, &map);
	/* It is loaded only so that strip keeps it. */
	append_section(copy, &(struct new_section){
				     .name = COPY_MAP_SECTION,
				     .type = SHT_PROGBITS,
				     .flags = SHF_ALLOC,
				     .alignment = 8,
				     .bytes = buffer_span(&bytes),
			     });
}

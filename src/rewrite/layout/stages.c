/* The stages that `optimize` and `instrument` share. */
#include "rewrite/layout/plan.h"

enum {
	MAX_FUNCTION_SIZE = 8 << 20,
	/* Bounds on the size of a block's copy, in bytes. An address takes up to four instructions. */
	GROWTH_OF_ADDRESS = 12,
	GROWTH_OF_ENDING = 12,
	GROWTH_OF_LOOKUP = 64,
	GROWTH_OF_COUNTERS = 112,
	SEGMENT_GAP = 1 << 17, /* on any machine */
};

void plan_init(struct plan *plan, const struct optimize_request *request, const struct appender *copy)
{
	*plan = (struct plan){
		.binary = request->binary,
		.mover = image_abi(request->binary->image)->mover,
		.symbols = request->symbols,
		.profile = request->profile,
		.study = binary_study(request->binary),
		.first_new_address = append_next_address(copy, SHF_ALLOC | SHF_EXECINSTR, CODE_ALIGNMENT),
	};
	pointers_load(&plan->pointers, plan->binary->image);
	hazards_find(plan, request);
	counts_prepare(plan);
}

void plan_add_function(struct plan *plan, const struct cfi_fde *fde, double weight)
{
	bool is_too_large = fde->end - fde->start > MAX_FUNCTION_SIZE;

	*vector_add(&plan->functions) = (struct hot_function){
		.start = fde->start,
		.fde = fde,
		.code = binary_code_of(plan->binary, fde),
		.reason = is_too_large ? REASON_UNWIND_ENTRY
				       : plan->fde_reasons[fde - plan->binary->table.fdes.items],
		.weight = weight,
	};
}

void plan_study_functions(struct plan *plan, bool may_copy_cold_blocks)
{
	VECTOR(struct insn) insns = {0};
	CLEANUP(unwinding_deinit) struct unwinding unwinding = {0};

	vector_for_each (function, &plan->functions) {
		struct span code = function->code;

		if (function->reason)
			continue;
		insns.count = 0;
		for (size_t at = 0; at < code.size; at += vector_last(&insns)->length)
			plan->binary->machine->decode(code.data + at, code.size - at, function->start + at,
						      vector_add(&insns));
		function->reason = hazards_of_function(plan, function, insns.items, insns.count, &unwinding);
		if (function->reason)
			continue;
		blocks_split(plan, function, insns.items, insns.count, &unwinding);
		counts_assign(plan, function);
		patches_find_places(plan, function, insns.items);
		pins_find(plan, function, insns.items);
		if (!may_copy_cold_blocks)
			cold_blocks_join(plan, function);
	}
	vector_deinit(&insns);
}

static uint64_t largest_size(const struct plan *plan, const struct hot_block *block)
{
	return block->end - block->start + (uint64_t)GROWTH_OF_ADDRESS * block->growing_insns +
	       GROWTH_OF_ENDING + (block->choice ? GROWTH_OF_LOOKUP : 0) +
	       (plan->counting ? GROWTH_OF_COUNTERS : 0);
}

static uint64_t largest_code_size(const struct plan *plan)
{
	uint64_t size = 0;

	vector_for_each (function, &plan->functions)
		vector_for_each (index, &function->order)
			size += largest_size(plan, &function->blocks.items[*index]);
	return size;
}

static uint64_t largest_tables_size(const struct plan *plan)
{
	uint64_t size = SEGMENT_GAP;

	vector_for_each (function, &plan->functions)
		vector_for_each (block, &function->blocks)
			size += block->is_copied && block->choice
					? block->choice->case_count * sizeof(uint64_t)
					: 0;
	return size;
}

static bool is_within_reach(const struct plan *plan, const struct hot_function *function, uint64_t code_end)
{
	uint64_t reach = plan->mover->reach;

	vector_for_each (block, &function->blocks)
		if (block->is_copied &&
		    ((flow_is_direct(block->flow) && code_end - block->target >= reach) ||
		     (block->choice && (code_end - block->choice->base >= reach ||
					(block->choice->sum && code_end - block->choice->anchor >= reach)))))
			return false;
	return code_end - function->start < reach;
}

static void keep_copied_blocks(struct hot_function *function)
{
	size_t kept = 0;

	vector_for_each (index, &function->order)
		if (function->blocks.items[*index].is_copied)
			function->order.items[kept++] = *index;
	function->order.count = kept;
}

void plan_settle(struct plan *plan, uint64_t extra_bytes)
{
	uint64_t code_end =
		plan->first_new_address + extra_bytes + largest_tables_size(plan) + largest_code_size(plan);

	vector_for_each (function, &plan->functions)
		if (function->order.count && !is_within_reach(plan, function, code_end))
			hot_function_leave_alone(function, REASON_TOO_FAR);
	patches_drop_unreached(plan);
	vector_for_each (function, &plan->functions)
		keep_copied_blocks(function);
}

void plan_emit(struct plan *plan, struct appender *copy, size_t lead)
{
	jump_tables_place(plan, copy);

	uint64_t address = append_next_address(copy, SHF_ALLOC | SHF_EXECINSTR, CODE_ALIGNMENT) + lead;

	plan->assembler = (struct assembler){
		.mover = plan->mover, .address = address, .limit = address + largest_code_size(plan)};
	emit_code(plan);
}

bool plan_write(const struct plan *plan, struct appender *copy, const char *section, struct span code,
		struct error *error)
{
	size_t index = append_section(copy, &(struct new_section){
						    .name = section,
						    .type = SHT_PROGBITS,
						    .flags = SHF_ALLOC | SHF_EXECINSTR,
						    .alignment = CODE_ALIGNMENT,
						    .bytes = code,
					    });

	jump_tables_write(plan, copy);
	patches_write(plan, copy);
	if (!tables_append(plan, copy, error))
		return false;
	names_append(plan, copy, index);
	return true;
}

void plan_deinit(struct plan *plan)
{
	vector_for_each (function, &plan->functions) {
		vector_deinit(&function->blocks);
		vector_deinit(&function->order);
	}
	pointers_deinit(&plan->pointers);
	memory_free(plan->fde_reasons);
	vector_deinit(&plan->probes);
	vector_deinit(&plan->arrivals.list);
	vector_deinit(&plan->functions);
	vector_deinit(&plan->order);
	vector_deinit(&plan->jump_tables);
	assembler_deinit(&plan->assembler);
}

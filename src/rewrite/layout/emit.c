/* Makes the list of edits for each function's copy, and has it assembled. */
#include "base/memory.h"
#include "rewrite/layout/plan.h"

/* The times that its test is taken are counted in a stub after the function's blocks. */
struct counted_branch {
	uint32_t test;
	const struct hot_block *block;
};

struct emitter {
	struct plan *plan;
	struct assembler *assembler;
	struct hot_function *function;
	VECTOR(struct counted_branch) counted;
	struct buffer scratch;
	struct arena inserted; /* the bytes of the function's EDIT_INSERTs */
};

static uint32_t next_edit(const struct emitter *emitter)
{
	return emitter->assembler->edits.count;
}

static void put(struct emitter *emitter, struct edit edit)
{
	edit.label = NO_LABEL;
	vector_push(&emitter->assembler->edits, edit);
}

static void put_jump(struct emitter *emitter, uint64_t origin, uint64_t target)
{
	put(emitter,
	    (struct edit){.kind = EDIT_BRANCH, .origin = origin, .target = target, .ends_path = true});
}

/* Inserts what the mover has written to the scratch buffer. */
static void put_scratch(struct emitter *emitter, uint64_t origin, bool ends_path)
{
	struct span bytes = buffer_span(&emitter->scratch);

	bytes.data = arena_copy(&emitter->inserted, bytes.data, bytes.size, 1);
	emitter->scratch.bytes.count = 0;
	put(emitter,
	    (struct edit){.kind = EDIT_INSERT, .origin = origin, .bytes = bytes, .ends_path = ends_path});
}

/* `place` is the old instruction before which the counter runs. */
static void put_counter(struct emitter *emitter, const struct hot_block *block, bool is_taken,
			uint64_t origin, uint64_t place)
{
	const struct counting *counting = emitter->plan->counting;

	if (!counting)
		return;
	put(emitter, (struct edit){
			     .kind = EDIT_COUNT,
			     .origin = origin,
			     .target = counting->address_of(counting, block, is_taken),
			     .keeps_flags = counting->needs_flags(counting, emitter->function, place),
		     });
}

static void put_lookup(struct emitter *emitter, const struct hot_block *block, const struct insn *load)
{
	const struct mover *mover = emitter->plan->mover;
	const struct table_switch *choice = block->choice;

	mover->compare_index(&emitter->scratch, load, choice->case_count);
	put_scratch(emitter, load->address, false);
	put(emitter, (struct edit){.kind = EDIT_BRANCH,
				   .origin = load->address,
				   .target = load->address,
				   .stays_old = true,
				   .bytes = mover->test_above_or_equal});
	mover->load_entry(&emitter->scratch, load, switch_entry_size(choice),
			  (int64_t)(block->table - choice->base));
	if (choice->form == SWITCH_POINTERS)
		mover->add(&emitter->scratch, load->dst, choice->anchor_register, load->dst);
	put_scratch(emitter, load->address, load->address == choice->jump);
}

/* For any instruction but a direct jump or branch. */
static void put_instruction(struct emitter *emitter, const struct hot_block *block, const struct insn *insn,
			    struct span bytes)
{
	const struct table_switch *choice = block->table ? block->choice : NULL;
	struct edit edit = {
		.kind = insn->attributes & INSN_PC_RELATIVE ? EDIT_MOVE : EDIT_COPY,
		.origin = insn->address,
		.bytes = bytes,
		.ends_path = insn->flow == FLOW_RETURN || insn->flow == FLOW_INDIRECT_JUMP,
	};

	if (insn->flow == FLOW_CALL) {
		edit.kind = EDIT_CALL;
		edit.target = block->target;
	}
	if (choice && insn->address == choice->load) {
		put_lookup(emitter, block, insn);
	} else if (choice && insn->address == choice->sum) {
		emitter->plan->mover->add(&emitter->scratch, insn->dst, choice->anchor_register,
					  choice->entry_register);
		put_scratch(emitter, insn->address, false);
	} else if (!insn_is_idle(insn) || (block->keeps_pad && insn->pad && insn->address == block->start)) {
		put(emitter, edit);
	}
}

static bool stays_in_copy(const struct emitter *emitter, uint64_t address)
{
	const struct hot_block *block = hot_function_block_at(emitter->function, address);

	return block && block->is_copied;
}

/* With neither successor next, the test goes to the hotter one, unless that is likely to be out of its reach.
 */
static bool should_invert(const struct emitter *emitter, const struct hot_block *block, uint64_t next)
{
	bool target_is_hotter = block->taken > block->fallen;

	if (next == block->end || emitter->plan->counting)
		return false;
	return next == block->target ||
	       target_is_hotter != stays_in_copy(emitter, target_is_hotter ? block->target : block->end);
}

static void put_two_ways(struct emitter *emitter, struct hot_block *block, struct span test, uint64_t next)
{
	bool inverts = should_invert(emitter, block, next);
	uint64_t other = inverts ? block->target : block->end;

	block->last_edit = next_edit(emitter);
	if (emitter->plan->counting)
		vector_push(&emitter->counted, (struct counted_branch){next_edit(emitter), block});
	put(emitter, (struct edit){.kind = EDIT_BRANCH,
				   .origin = block->last,
				   .target = inverts ? block->end : block->target,
				   .bytes = test,
				   .inverts = inverts});
	if (other != next)
		put_jump(emitter, block->last, other);
}

/* `next` is the old address of the block that will follow directly, or 0. */
static void put_block(struct emitter *emitter, struct hot_block *block, uint64_t next)
{
	const struct plan *plan = emitter->plan;
	uint64_t counted =
		plan->counting ? plan->counting->place_in(plan->counting, emitter->function, block) : 0;
	struct insn insn = {0};
	struct span bytes = {0};

	block->first_edit = next_edit(emitter);
	for (uint64_t address = hot_block_copy_start(block); address < block->end;
	     address = insn_end(&insn)) {
		bytes = binary_decode(plan->binary, address, &insn);
		if (address == block->patch)
			block->patch_edit = next_edit(emitter);
		if (address == counted)
			put_counter(emitter, block, false, address, address);
		if (insn.flow != FLOW_BRANCH && insn.flow != FLOW_JUMP)
			put_instruction(emitter, block, &insn, bytes);
	}
	if (counted == block->end)
		put_counter(emitter, block, false, block->end, block->end);
	if (block->flow == FLOW_BRANCH) {
		put_two_ways(emitter, block, bytes, next);
		return;
	}
	if (block->flow == FLOW_JUMP && block->target != next)
		put_jump(emitter, block->last, block->target);
	block->last_edit = next_edit(emitter) > block->first_edit ? next_edit(emitter) - 1 : NO_LABEL;
	/* The verifier lets old code be entered past an idle instruction only after a nop. */
	if (insn_is_idle(&insn) && !block[1].is_copied)
		put(emitter,
		    (struct edit){.kind = EDIT_INSERT, .origin = block->last, .bytes = plan->mover->nop});
	if (hot_block_can_fall(block) && block->end != next)
		put_jump(emitter, block->end, block->end);
}

/* Until now each branch and call names an old address. */
static void lead_to_copy(const struct emitter *emitter, struct edit *edit)
{
	const struct hot_block *block = plan_block_starting_at(emitter->plan, edit->target);

	if (!block || !block->is_copied || edit->stays_old)
		return;
	if (hot_function_holds(emitter->function, block->start))
		edit->label = block->first_edit;
	else if (block->copy_address)
		edit->target = block->copy_address;
	else
		edit->is_late = true;
}

static void put_counting_stubs(struct emitter *emitter)
{
	vector_for_each (branch, &emitter->counted) {
		struct edit *test = &emitter->assembler->edits.items[branch->test];
		uint64_t target = test->target;

		test->label = next_edit(emitter);
		put_counter(emitter, branch->block, true, branch->block->last, target);
		put_jump(emitter, branch->block->last, target);
	}
	emitter->counted.count = 0;
}

static void note_addresses(struct hot_block *block, const struct edit *edits)
{
	block->copy_address = edits[block->first_edit].address;
	block->patch_target = edits[block->patch_edit].address;
	if (block->last_edit == NO_LABEL)
		return;

	const struct edit *last = &edits[block->last_edit];

	block->last_copy = last->address;
	block->is_inverted = last->inverts != (last->form == BRANCH_OVER_JUMP);
}

static void put_function(struct emitter *emitter, struct hot_function *function)
{
	struct assembler *assembler = emitter->assembler;
	struct hot_block *blocks = function->blocks.items;

	emitter->function = function;
	assembler->edits.count = 0;
	arena_reset(&emitter->inserted);
	vector_for_each (index, &function->order)
		put_block(emitter, &blocks[*index],
			  index == vector_last(&function->order) ? 0 : blocks[index[1]].start);
	put_counting_stubs(emitter);
	vector_for_each (edit, &assembler->edits)
		if ((edit->kind == EDIT_BRANCH || edit->kind == EDIT_CALL) && edit->label == NO_LABEL)
			lead_to_copy(emitter, edit);

	assembler_add_function(assembler, function->start, function->fde->end);
	function->copy_start = vector_last(&assembler->copies.functions)->start;
	function->copy_end = vector_last(&assembler->copies.functions)->end;
	vector_for_each (index, &function->order)
		note_addresses(&blocks[*index], assembler->edits.items);
}

static uint64_t copy_of_block(const void *plan, uint64_t start)
{
	return plan_block_starting_at(plan, start)->copy_address;
}

void emit_code(struct plan *plan)
{
	struct emitter emitter = {.plan = plan, .assembler = &plan->assembler};

	vector_for_each (function, &plan->order)
		put_function(&emitter, *function);
	assembler_finish(&plan->assembler, copy_of_block, plan);
	vector_deinit(&emitter.counted);
	buffer_deinit(&emitter.scratch);
	arena_deinit(&emitter.inserted);
}

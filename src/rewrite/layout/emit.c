/*
 * Writes the new code in one pass. Every address is final when its word is written; only branch
 * offsets are filled in afterwards. A conditional branch that might not reach its target goes through
 * a stub, which waits for a place that control does not fall into.
 */
#include "base/memory.h"
#include "rewrite/layout/plan.h"

enum {
	/* Words that a block's end can grow by: a second branch and a stub, or a nop and a branch. */
	ENDING_GROWTH = 2,
};

/* A branch to an old address, or to the copy of the block there. */
struct reference {
	size_t word;
	uint64_t target;
};

struct emitter {
	struct plan *plan;
	const struct encoder *encoder;
	VECTOR(struct reference) references;
	VECTOR(struct reference) stubs; /* the conditional branches that wait for one */
	uint64_t stub_deadline;         /* the first address that some of those cannot reach */

	struct hot_function *function;
	size_t position;     /* in its order */
	uint64_t *bounds;    /* for each position, at most how many bytes come before it */
	uint32_t *positions; /* of each copied block */
};

static uint64_t address_of(const struct plan *plan, size_t word)
{
	return plan->code_address + word * WORD_SIZE;
}

static uint64_t here(const struct emitter *emitter)
{
	return address_of(emitter->plan, emitter->plan->words.count);
}

static void put(struct emitter *emitter, uint32_t word, uint64_t origin)
{
	vector_push(&emitter->plan->words, word);
	vector_push(&emitter->plan->origins, origin);
}

static void put_branch(struct emitter *emitter, uint32_t word, uint64_t origin, uint64_t target)
{
	vector_push(&emitter->references, (struct reference){emitter->plan->words.count, target});
	put(emitter, word, origin);
}

static void put_jump(struct emitter *emitter, uint64_t origin, uint64_t target)
{
	put_branch(emitter, emitter->encoder->jump, origin, target);
}

static const struct hot_block *copied_block_at(const struct plan *plan, uint64_t address)
{
	const struct hot_block *block = plan_block_starting_at(plan, address);

	return block && block->is_copied ? block : NULL;
}

static bool surely_reaches(const struct emitter *emitter, uint32_t word, uint64_t target)
{
	const struct hot_block *block = copied_block_at(emitter->plan, target);
	int64_t reach = emitter->encoder->reach(word);

	if (!block || block->copy_address)
		return within_reach(here(emitter), block ? block->copy_address : target, reach);
	if (!hot_function_holds(emitter->function, target))
		return false;

	uint32_t position = emitter->positions[block - emitter->function->blocks.items];
	uint64_t distance = emitter->bounds[position] - emitter->bounds[emitter->position];

	return distance + emitter->stubs.count * WORD_SIZE < (uint64_t)reach;
}

static void put_conditional(struct emitter *emitter, uint32_t word, uint64_t origin, uint64_t target)
{
	if (surely_reaches(emitter, word, target)) {
		put_branch(emitter, word, origin, target);
		return;
	}
	emitter->stub_deadline = MIN(emitter->stub_deadline, here(emitter) + emitter->encoder->reach(word));
	vector_push(&emitter->stubs, (struct reference){emitter->plan->words.count, target});
	put(emitter, word, origin);
}

static void put_stubs(struct emitter *emitter)
{
	struct plan *plan = emitter->plan;

	vector_for_each (stub, &emitter->stubs) {
		uint32_t *branch = &plan->words.items[stub->word];

		*branch = plan->encoder->retarget(*branch, address_of(plan, stub->word), here(emitter));
		put_jump(emitter, plan->origins.items[stub->word], stub->target);
	}
	emitter->stubs.count = 0;
	emitter->stub_deadline = UINT64_MAX;
}

static bool is_idle(const struct plan *plan, uint32_t word)
{
	return plan->binary->recognizer->is_idle(word);
}

/* Words that were neighbours before stay so. */
static bool needs_separation(const struct plan *plan, uint32_t word, uint64_t origin)
{
	return plan->words.count && *vector_last(&plan->origins) != origin - WORD_SIZE &&
	       plan->encoder->must_separate(*vector_last(&plan->words), word);
}

static void put_nop(struct emitter *emitter, uint64_t origin)
{
	put(emitter, emitter->plan->binary->recognizer->nop, origin);
}

static void put_instruction(struct emitter *emitter, uint64_t origin)
{
	uint32_t word = hot_function_word(emitter->function, origin);
	uint32_t words[MAX_COPY_WORDS];

	if (is_idle(emitter->plan, word))
		return;
	if (needs_separation(emitter->plan, word, origin))
		put_nop(emitter, origin);

	size_t count = emitter->encoder->copy(word, origin, here(emitter), words);

	for (size_t i = 0; i < count; i++)
		put(emitter, words[i], origin);
}

/* With neither successor next, the test goes to one that it reaches, or else to the colder one. */
static void put_two_ways(struct emitter *emitter, const struct hot_block *block, uint64_t next)
{
	uint64_t origin = block->end - WORD_SIZE;
	uint32_t word = hot_function_word(emitter->function, origin);
	bool inverts = next == block->target && next != block->end;

	if (next != block->target && next != block->end) {
		bool target_is_hotter = block->taken > block->fallen;
		bool reaches_hotter =
			surely_reaches(emitter, word, target_is_hotter ? block->target : block->end);

		inverts = target_is_hotter != reaches_hotter;
	}

	uint64_t other = inverts ? block->target : block->end;

	put_conditional(emitter, inverts ? emitter->encoder->invert(word) : word, origin,
			inverts ? block->end : block->target);
	if (other != next)
		put_jump(emitter, origin, other);
}

/* `next` is the old address of the block that will follow directly, or 0. */
static void put_block(struct emitter *emitter, struct hot_block *block, uint64_t next)
{
	uint64_t last = block->end - WORD_SIZE;

	block->copy_address = here(emitter);
	for (uint64_t address = block->start; address < last; address += WORD_SIZE)
		put_instruction(emitter, address);
	if (block->flow == FLOW_BRANCH) {
		put_two_ways(emitter, block, next);
		return;
	}
	if (block->flow == FLOW_CALL || (block->flow == FLOW_JUMP && block->target != next))
		put_branch(emitter, hot_function_word(emitter->function, last), last, block->target);
	else if (block->flow != FLOW_JUMP)
		put_instruction(emitter, last);
	/* The verifier lets old code be entered past an idle word only after a nop. */
	if (is_idle(emitter->plan, hot_function_word(emitter->function, last)) && !block[1].is_copied)
		put_nop(emitter, last);
	if (hot_block_can_fall(block) && block->end != next)
		put_jump(emitter, block->end, block->end);
}

uint64_t emit_largest_size(const struct plan *plan, const struct hot_function *function,
			   const struct hot_block *block)
{
	size_t words = hot_block_words(block) + ENDING_GROWTH;

	for (uint64_t address = block->start; address < block->end; address += WORD_SIZE)
		words += plan->encoder->growth(hot_function_word(function, address));
	return words * WORD_SIZE;
}

static struct hot_block *block_at_position(const struct emitter *emitter, size_t position)
{
	return &emitter->function->blocks.items[emitter->function->order.items[position]];
}

/* Whether control can fall from the block at `position` into the one after it. */
static bool runs_on(const struct emitter *emitter, size_t position)
{
	const struct hot_block *block = block_at_position(emitter, position);

	if (position + 1 == emitter->function->order.count)
		return false;

	uint64_t next = block_at_position(emitter, position + 1)->start;

	return (hot_block_can_fall(block) && block->end == next) ||
	       (hot_block_branches(block) && block->target == next);
}

/*
 * Whether the waiting stubs, and one that the current block may add, must come right after it. They
 * wait for the next gap between blocks if they can, and at least for the next block.
 */
static bool stubs_are_due(const struct emitter *emitter)
{
	size_t position = emitter->position;
	size_t last = position + 1;

	if (last == emitter->function->order.count)
		return true;
	while (!runs_on(emitter, position) && runs_on(emitter, last))
		last++;

	const struct hot_block *block = block_at_position(emitter, position);
	uint32_t ending = hot_function_word(emitter->function, block->end - WORD_SIZE);
	uint64_t own_deadline =
		block->flow == FLOW_BRANCH ? here(emitter) + emitter->encoder->reach(ending) : UINT64_MAX;
	uint64_t ahead = emitter->bounds[last + 1] - emitter->bounds[position];

	return here(emitter) + ahead + emitter->stubs.count * WORD_SIZE >=
	       MIN(emitter->stub_deadline, own_deadline);
}

static void put_function(struct emitter *emitter, struct hot_function *function)
{
	size_t count = function->order.count;
	AUTO_FREE uint64_t *bounds = memory_zeroed(count + 1, sizeof *bounds);
	AUTO_FREE uint32_t *positions = memory_zeroed(function->blocks.count, sizeof *positions);

	emitter->function = function;
	emitter->bounds = bounds;
	emitter->positions = positions;
	for (uint32_t i = 0; i < count; i++) {
		positions[function->order.items[i]] = i;
		bounds[i + 1] =
			bounds[i] + emit_largest_size(emitter->plan, function, block_at_position(emitter, i));
	}
	function->copy_start = here(emitter);
	for (size_t i = 0; i < count; i++) {
		emitter->position = i;

		bool makes_room = stubs_are_due(emitter);

		put_block(emitter, block_at_position(emitter, i),
			  makes_room ? 0 : block_at_position(emitter, i + 1)->start);
		if (makes_room)
			put_stubs(emitter);
	}
	function->copy_end = here(emitter);
}

void emit_code(struct plan *plan)
{
	struct emitter emitter = {.plan = plan, .encoder = plan->encoder, .stub_deadline = UINT64_MAX};

	vector_for_each (function, &plan->order)
		put_function(&emitter, *function);
	vector_for_each (reference, &emitter.references) {
		const struct hot_block *block = copied_block_at(plan, reference->target);
		uint32_t *word = &plan->words.items[reference->word];

		*word = plan->encoder->retarget(*word, address_of(plan, reference->word),
						block ? block->copy_address : reference->target);
	}
	vector_deinit(&emitter.references);
	vector_deinit(&emitter.stubs);
}

static void patch_block(const struct plan *plan, const struct hot_function *function,
			const struct hot_block *block, struct appender *copy)
{
	uint64_t address = block->start;
	uint64_t target = block->copy_address;

	for (unsigned i = 0; i < block->pad_count; i++, address += WORD_SIZE)
		target += is_idle(plan, hot_function_word(function, address)) ? 0 : WORD_SIZE;
	store_unsigned(append_bytes_at(copy, address, WORD_SIZE), WORD_SIZE, false,
		       plan->encoder->retarget(plan->encoder->jump, address, target));
}

void emit_patches(const struct plan *plan, struct appender *copy)
{
	vector_for_each (function, &plan->functions)
		vector_for_each (block, &function->blocks)
			if (block->is_patched)
				patch_block(plan, function, block, copy);
}

/* Finds the instruction that copies the guard into the frame. */
#include "analysis/canary/words.h"
#include "analysis/outlined.h"

enum {
	MOST_ATTEMPTS = 16,     /* each scans the function */
	LONGEST_PROLOGUE = 256, /* instructions, with those of its outlined routines */
};

/* A word that is loaded, and then stored in the frame. */
struct copy {
	const struct graph *graph; /* that holds the load */
	const struct insn *load;
	struct canary slot;
};

struct copy_search {
	const struct object *object;
	const struct frame_analysis *frames;
	/* Tells whether the copy is the one that is looked for. */
	bool (*accepts)(const struct copy_search *search, const struct copy *copy);
	const void *context;
	struct canary *found;
};

static const struct insn *load_in_block(const struct insn *first, const struct insn *store, unsigned reg)
{
	const struct insn *limit = store - MIN(store - first, MOST_STEPS_BACK);

	for (const struct insn *insn = store; insn-- != limit && !insn_is_call(insn);) {
		if (regset_has(insn->writes, reg))
			return insn->op == OP_LOAD && insn->dst == reg && insn->width == CANARY_SIZE ? insn
												     : NULL;
	}
	return NULL;
}

/* `sites`, unless it is NULL, has the function's own instruction whose frame holds at each of the graph's. */
static bool find_copy_in_block(const struct copy_search *search, const struct graph *graph,
			       const struct block *block, const struct insn *const *sites)
{
	const struct insn *first = block_first(graph, block);

	for (const struct insn *insn = first; insn < first + block->count; insn++) {
		if (insn->op != OP_STORE || insn->width != CANARY_SIZE)
			continue;

		const struct insn *site = sites ? sites[insn - graph->insns] : insn;
		const struct frame *frame = frame_before(search->frames, site);

		if (!frame_value_is_stack(frame_register(frame, insn->memory.base)))
			continue;
		for (unsigned position = 0; position < insn->memory.size; position += CANARY_SIZE) {
			unsigned reg = position ? insn->src2 : insn->src;
			/* Most stores to the frame save the caller's registers. */
			bool is_save = !sites && frame_register(frame, reg).base >= FRAME_RETURN_ADDRESS;
			const struct insn *load = is_save ? NULL : load_in_block(first, insn, reg);

			if (!load)
				continue;

			struct copy copy = {graph, load, word_slot(frame, (struct word){insn, position})};
			/* An outlined routine stores its caller's canary. */
			bool is_callers =
				copy.slot.address.base == FRAME_CFA && copy.slot.address.offset >= 0;

			if (is_callers || !search->accepts(search, &copy))
				continue;
			*search->found = copy.slot;
			search->found->store = site;
			search->found->guard = word_variable(search->object, graph, copy.load).address;
			return true;
		}
	}
	return false;
}

/* Looks at a block with its outlined routines written out in it. */
static bool find_outlined_copy(const struct copy_search *search, const struct block *block)
{
	const struct graph *graph = search->frames->graph;
	const struct machine *machine = search->object->machine;
	struct arena *arena = search->frames->function->arena;
	struct insn *insns = arena_allocate(arena, LONGEST_PROLOGUE + LONGEST_OUTLINED, sizeof *insns);
	const struct insn *sites[LONGEST_PROLOGUE + LONGEST_OUTLINED];
	enum block_exit exits[LONGEST_PROLOGUE + LONGEST_OUTLINED] = {0};
	regset bases = regset_of(machine->stack_pointer) | regset_of(machine->frame_pointer);
	uint32_t count = 0;
	struct outlined outlined;
	struct graph flat;

	for (const struct insn *insn = block_first(graph, block);
	     insn <= block_last(graph, block) && count < LONGEST_PROLOGUE; insn++) {
		const struct insn *site = insn;

		if (insn == block_last(graph, block) || !outlined_read(search->object, insn, &outlined) ||
		    !outlined.count) {
			sites[count] = insn;
			insns[count++] = *insn;
			continue;
		}
		for (unsigned i = 0; i < outlined.count; i++) {
			sites[count] = site;
			insns[count++] = outlined.insns[i];
			site = outlined.insns[i].writes & bases ? insn + 1 : site;
		}
	}
	exits[count - 1] = BLOCK_DIES;
	graph_build(&flat, insns, exits, count, NULL, 0, arena);
	return find_copy_in_block(search, &flat, flat.blocks, sites);
}

/* Finds the first copy that is accepted. */
static bool find_copy(const struct copy_search *search)
{
	const struct graph *graph = search->frames->graph;
	uint32_t copy = OP_BIT(OP_LOAD) | OP_BIT(OP_STORE);

	for (const struct block *block = graph->blocks; block < graph->blocks + graph->block_count; block++)
		if ((block->ops & copy) == copy && find_copy_in_block(search, graph, block, NULL))
			return true;
	return graph->blocks[0].has_call && search->frames->function->calls_outlined &&
	       find_outlined_copy(search, graph->blocks);
}

static bool copies_known_guard(const struct copy_search *search, const struct copy *copy)
{
	return word_is_known_guard(search->object, copy->graph, copy->load);
}

static bool copies_unnamed_variable(const struct copy_search *search, const struct copy *copy)
{
	struct variable variable = word_variable(search->object, copy->graph, copy->load);

	return variable.address && !variable_name(search->object, variable);
}

/* A comparison whose mismatch leads straight to a call that never returns. */
struct fatal_comparison {
	struct comparison comparison;
	bool is_named; /* the call is to __stack_chk_fail */
};

static bool copies_compared_word(const struct copy_search *search, const struct copy *copy)
{
	const struct fatal_comparison *fatal = search->context;
	const struct word *sides = fatal->comparison.sides;
	bool first_is_slot = word_is_canary(search->frames, &copy->slot, sides[0]);
	const struct insn *reload = sides[first_is_slot].insn;

	if (first_is_slot == word_is_canary(search->frames, &copy->slot, sides[1]) || !reload)
		return false;
	if (fatal->is_named)
		return true;

	/* The second load's address may have been computed too far back to be seen. */
	uint64_t again = word_variable(search->object, search->frames->graph, reload).address;

	return (!again || again == word_variable(search->object, copy->graph, copy->load).address) &&
	       copies_unnamed_variable(search, copy);
}

static bool find_fatal_comparison(const struct object *object, const struct graph *graph,
				  const struct edge *edge, struct fatal_comparison *fatal)
{
	const struct block *block = &graph->blocks[edge->to];

	if (edge_condition(graph, edge) != COND_NOT_EQUAL ||
	    !find_comparison(graph, &graph->blocks[edge->from], &fatal->comparison) ||
	    !fatal->comparison.sides[0].insn || !fatal->comparison.sides[1].insn)
		return false;

	const char *name = callee_name_of_call(object, graph, block_last(graph, block));

	fatal->is_named = name && string_starts_with(name, "__stack_chk_fail");
	/* A file that needs other modules has names for what it takes from them. */
	return fatal->is_named || (!name && !object->needs_other_files);
}

static bool find_by_comparison(const struct object *object, const struct frame_analysis *frames,
			       struct canary *canary)
{
	const struct graph *graph = frames->graph;
	unsigned attempts_left = MOST_ATTEMPTS;

	for (const struct block *block = graph->blocks; block < graph->blocks + graph->block_count; block++) {
		if (block->exit != BLOCK_DIES || !insn_is_call(block_last(graph, block)))
			continue;
		for (uint32_t i = 0; i < block->predecessor_count && attempts_left > 0; i++) {
			struct fatal_comparison fatal;

			if (!find_fatal_comparison(object, graph, block_predecessor(graph, block, i), &fatal))
				continue;
			if (find_copy(&(struct copy_search){object, frames, copies_compared_word, &fatal,
							    canary}))
				return true;
			attempts_left--;
		}
	}
	return false;
}

bool canary_find(const struct object *object, const struct frame_analysis *frames, struct canary *canary)
{
	return find_copy(&(struct copy_search){object, frames, copies_known_guard, NULL, canary}) ||
	       find_by_comparison(object, frames, canary);
}

bool canary_find_suspect(const struct object *object, const struct frame_analysis *frames,
			 struct canary *canary)
{
	const struct copy_search search = {object, frames, copies_unnamed_variable, NULL, canary};

	return !object->needs_other_files && !object->machine->canary_thread_offset && find_copy(&search);
}

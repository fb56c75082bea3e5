#include "program/frame/canary.h"

#include "flow/search.h"
#include "program/callees.h"
#include "program/frame/outlined.h"

enum {
	CANARY_SIZE = 8,
	MOST_STEPS_BACK = 512, /* schedulers move the loads far up in long blocks */
	MOST_ADDRESS_STEPS = 4,
	MOST_ATTEMPTS = 16, /* each scans the function */
};

/* One of the words that an instruction reads from memory. */
struct word {
	const struct insn *insn; /* NULL if the value is not from memory */
	unsigned position;       /* 8 for the second of a pair */
};

/* The last instruction before `use` that writes `reg`, along one path. */
static const struct insn *definition(const struct graph *graph, const struct insn *use, unsigned reg)
{
	for (unsigned steps = 0; steps < MOST_STEPS_BACK && (use = search_previous(graph, use)); steps++) {
		if (regset_has(use->writes, reg))
			return use;
	}
	return NULL;
}

static bool is_plain_copy(const struct insn *insn)
{
	return insn->op == OP_COPY && insn->width == CANARY_SIZE && !insn->shift && !insn->extend;
}

static struct word loaded_word(const struct graph *graph, const struct insn *use, unsigned reg)
{
	if (reg == REG_MEMORY)
		return (struct word){use, 0};

	const struct insn *load = reg < REG_GENERAL_COUNT ? definition(graph, use, reg) : NULL;

	if (load && is_plain_copy(load)) {
		reg = load->src;
		load = definition(graph, load, reg);
	}
	if (!load || load->op != OP_LOAD || load->width != CANARY_SIZE ||
	    (load->dst != reg && load->dst2 != reg))
		return (struct word){0};
	return (struct word){load, load->dst == reg ? 0 : CANARY_SIZE};
}

/* The guard */

/* A variable at a fixed address. A variable of another module has only a name. */
struct variable {
	uint64_t address;
	const char *name;
};

static struct variable variable_accessed(const struct program *program, const struct graph *graph,
					 const struct insn *access, unsigned steps_left);

static struct variable variable_in_slot(const struct program *program, uint64_t slot)
{
	const struct pointer *pointer = pointers_at(&program->pointers, slot);
	struct variable variable = {.name = pointer ? pointer->name : NULL};

	if (!pointers_read(&program->pointers, program->image, slot, &variable.address))
		variable.address = 0;
	return variable;
}

static struct variable variable_in_register(const struct program *program, const struct graph *graph,
					    const struct insn *use, unsigned reg, unsigned steps_left)
{
	const struct insn *insn = steps_left > 0 ? definition(graph, use, reg) : NULL;
	struct variable variable = {0};

	if (!insn || insn->dst != reg)
		return variable;
	if (insn->op == OP_ADDRESS || insn->op == OP_CONSTANT) {
		variable.address = insn_target(insn);
	} else if (is_plain_copy(insn) || (insn->op == OP_ADD && insn->src2 == REG_NONE)) {
		variable = variable_in_register(program, graph, insn, insn->src, steps_left - 1);
		variable.address += variable.address ? (uint64_t)insn->immediate : 0;
	} else if (insn->op == OP_LOAD) {
		uint64_t slot = variable_accessed(program, graph, insn, steps_left - 1).address;

		variable = slot ? variable_in_slot(program, slot) : variable;
	}
	return variable;
}

static struct variable variable_accessed(const struct program *program, const struct graph *graph,
					 const struct insn *access, unsigned steps_left)
{
	const struct memory_access *memory = &access->memory;

	if (memory->index != REG_NONE || memory->base == REG_THREAD ||
	    memory->base == program->machine->stack_pointer)
		return (struct variable){0};
	if (memory->base == REG_NONE)
		return (struct variable){.address = (uint64_t)memory->offset};

	struct variable variable = variable_in_register(program, graph, access, memory->base, steps_left);

	if (memory->offset == 0)
		return variable;
	return (struct variable){.address =
					 variable.address ? variable.address + (uint64_t)memory->offset : 0};
}

static const char *variable_name(const struct program *program, struct variable variable)
{
	if (variable.name || !variable.address)
		return variable.name;

	const struct pointer *pointer = pointers_at(&program->pointers, variable.address);
	const struct symbol *symbol = symbols_at(&program->symbols, variable.address);

	if (pointer && pointer->kind == POINTER_COPY)
		return pointer->name;
	return symbol ? symbol->name
		      : pointers_import_at(&program->pointers, program->image, variable.address);
}

static bool reads_known_guard(const struct program *program, const struct graph *graph,
			      const struct insn *load)
{
	if (load->memory.base == REG_THREAD)
		return load->memory.index == REG_NONE &&
		       load->memory.offset == program->machine->canary_thread_offset;

	const char *name =
		variable_name(program, variable_accessed(program, graph, load, MOST_ADDRESS_STEPS));

	return name && string_starts_with(name, "__stack_chk_guard");
}

/* The comparison */

struct comparison {
	struct word sides[2];
};

static const struct insn *flags_definition(const struct graph *graph, const struct insn *use)
{
	for (unsigned steps = 0; steps < MOST_STEPS_BACK && (use = search_previous(graph, use)); steps++) {
		if (insn_is_call(use))
			return NULL;
		if (use->attributes & INSN_WRITES_FLAGS)
			return use;
	}
	return NULL;
}

static bool tests_for_zero(const struct insn *insn)
{
	if (insn->op == OP_AND)
		return insn->src == insn->src2;
	return insn->src2 == REG_NONE && insn->compared == 0 &&
	       (insn->flow == FLOW_BRANCH || insn->immediate == 0);
}

static bool branches_on_equality(const struct insn *insn)
{
	return insn->flow == FLOW_BRANCH &&
	       (insn->condition == COND_EQUAL || insn->condition == COND_NOT_EQUAL);
}

/* Whether the block ends in a branch on the equality of two words. */
static bool find_comparison(const struct graph *graph, const struct block *block,
			    struct comparison *comparison)
{
	const struct insn *insn = block_last(graph, block);

	if (!branches_on_equality(insn))
		return false;
	if (insn->attributes & INSN_READS_FLAGS)
		insn = flags_definition(graph, insn);
	if (insn && tests_for_zero(insn))
		insn = definition(graph, insn, insn->src);
	if (!insn || insn->width != CANARY_SIZE || insn->src2 == REG_NONE || insn->shift || insn->extend)
		return false;
	if (insn->op != OP_SUB && insn->op != OP_XOR && insn != block_last(graph, block))
		return false;
	*comparison = (struct comparison){
		{loaded_word(graph, insn, insn->src), loaded_word(graph, insn, insn->src2)}};
	return true;
}

static struct canary slot_of(const struct frame_analysis *frames, struct word word)
{
	struct frame_value address = frame_address(frame_before(frames, word.insn), word.insn);

	return (struct canary){word.insn, frame_value_add(address, word.position, 0), word.insn->memory.base,
			       word.insn->memory.offset + word.position};
}

static bool is_canary(const struct frame_analysis *frames, const struct canary *canary, struct word word)
{
	if (!word.insn)
		return false;

	struct canary slot = slot_of(frames, word);

	if (frame_value_is_place(slot.address) && slot.address.base == canary->address.base)
		return frame_value_equal(slot.address, canary->address);
	/* Where the address is not known, it has to be written the same way. */
	return slot.base == canary->base && slot.offset == canary->offset;
}

struct test_parts {
	bool reads_slot;
	bool compares;
};

static void note_part(struct test_parts *seen, const struct frame *frame, const struct insn *insn,
		      const struct canary *canary)
{
	struct frame_value address = frame_address(frame, insn);

	seen->compares |= insn->op == OP_SUB && insn->attributes & INSN_WRITES_FLAGS;
	seen->reads_slot |= insn->memory.kind & ACCESS_READ && frame_value_is_place(address) &&
			    (frame_value_equal(address, canary->address) ||
			     (insn->dst2 != REG_NONE &&
			      frame_value_equal(frame_value_add(address, CANARY_SIZE, 0), canary->address)));
}

/* Clang's -Oz moves any part of the loads and the comparison into a shared routine. */
static bool is_tested_out_of_line(const struct program *program, const struct frame_analysis *frames,
				  const struct canary *canary, const struct block *block)
{
	const struct insn *insn = block_last(frames->graph, block);
	struct test_parts seen = {0};
	struct outlined outlined;
	bool calls = false;

	for (unsigned steps = 0; steps < LONGEST_OUTLINED && !(seen.reads_slot && seen.compares); steps++) {
		insn = search_previous(frames->graph, insn);
		if (!insn || (insn->flow != FLOW_NEXT && insn->flow != FLOW_CALL))
			return false;

		const struct frame *frame = frame_before(frames, insn);

		if (insn->flow == FLOW_CALL &&
		    (!outlined_read(program, insn, &outlined) || outlined.ends_in_call))
			return false;
		for (unsigned i = 0; insn->flow == FLOW_CALL && i < outlined.count; i++)
			note_part(&seen, frame, &outlined.insns[i], canary);
		calls |= insn->flow == FLOW_CALL;
		note_part(&seen, frame, insn, canary);
	}
	return calls && seen.reads_slot && seen.compares;
}

bool canary_is_tested(const struct program *program, const struct frame_analysis *frames,
		      const struct canary *canary, const struct block *block)
{
	struct comparison comparison;

	if (find_comparison(frames->graph, block, &comparison) &&
	    is_canary(frames, canary, comparison.sides[0]) != is_canary(frames, canary, comparison.sides[1]))
		return true;
	return branches_on_equality(block_last(frames->graph, block)) &&
	       is_tested_out_of_line(program, frames, canary, block);
}

/* The store */

/* Tells whether a copy from `load` to `slot` is the one that is looked for. */
typedef bool copy_filter(const struct program *program, const struct frame_analysis *frames,
			 const struct insn *load, const struct canary *slot, const void *context);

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

static bool find_copy_in_block(const struct program *program, const struct frame_analysis *frames,
			       const struct block *block, copy_filter *accepts, const void *context,
			       struct canary *canary)
{
	const struct insn *first = block_first(frames->graph, block);

	for (const struct insn *insn = first; insn < first + block->count; insn++) {
		if (insn->op != OP_STORE || insn->width != CANARY_SIZE ||
		    !frame_value_is_stack(frame_register(frame_before(frames, insn), insn->memory.base)))
			continue;
		for (unsigned position = 0; position < insn->memory.size; position += CANARY_SIZE) {
			unsigned reg = position ? insn->src2 : insn->src;
			/* Most stores to the frame save the caller's registers. */
			bool is_save =
				frame_register(frame_before(frames, insn), reg).base >= FRAME_RETURN_ADDRESS;
			const struct insn *load = is_save ? NULL : load_in_block(first, insn, reg);

			if (!load)
				continue;
			*canary = slot_of(frames, (struct word){insn, position});
			if (accepts(program, frames, load, canary, context))
				return true;
		}
	}
	return false;
}

/* Finds the first copy of a word into the frame that `accepts` agrees to. */
static bool find_copy(const struct program *program, const struct frame_analysis *frames,
		      copy_filter *accepts, const void *context, struct canary *canary)
{
	const struct graph *graph = frames->graph;
	uint32_t copy = OP_BIT(OP_LOAD) | OP_BIT(OP_STORE);

	for (const struct block *block = graph->blocks; block < graph->blocks + graph->block_count; block++) {
		if ((block->ops & copy) == copy &&
		    find_copy_in_block(program, frames, block, accepts, context, canary))
			return true;
	}
	return false;
}

static bool copies_known_guard(const struct program *program, const struct frame_analysis *frames,
			       const struct insn *load, const struct canary *slot, const void *context)
{
	(void)slot;
	(void)context;
	return reads_known_guard(program, frames->graph, load);
}

/* A comparison whose mismatch leads straight to a call that never returns. */
struct fatal_comparison {
	struct comparison comparison;
	bool is_named; /* the call is to __stack_chk_fail */
};

static bool copies_compared_word(const struct program *program, const struct frame_analysis *frames,
				 const struct insn *load, const struct canary *slot, const void *context)
{
	const struct fatal_comparison *fatal = context;
	const struct word *sides = fatal->comparison.sides;
	bool first_is_slot = is_canary(frames, slot, sides[0]);
	const struct insn *reload = sides[first_is_slot].insn;

	if (first_is_slot == is_canary(frames, slot, sides[1]) || !reload)
		return false;
	if (fatal->is_named)
		return true;

	/* The second load's address may have been computed too far back to be seen. */
	struct variable guard = variable_accessed(program, frames->graph, load, MOST_ADDRESS_STEPS);
	struct variable again = variable_accessed(program, frames->graph, reload, MOST_ADDRESS_STEPS);

	return guard.address && (!again.address || again.address == guard.address) &&
	       !variable_name(program, guard);
}

static bool find_fatal_comparison(const struct program *program, const struct graph *graph,
				  const struct edge *edge, struct fatal_comparison *fatal)
{
	const struct block *block = &graph->blocks[edge->to];

	if (edge_condition(graph, edge) != COND_NOT_EQUAL ||
	    !find_comparison(graph, &graph->blocks[edge->from], &fatal->comparison) ||
	    !fatal->comparison.sides[0].insn || !fatal->comparison.sides[1].insn)
		return false;

	const char *name = callee_name_of_call(program, graph, block_last(graph, block));

	fatal->is_named = name && string_starts_with(name, "__stack_chk_fail");
	/* A file that needs other modules has names for what it takes from them. */
	return fatal->is_named || (!name && !image_dynamic_value(program->image, DT_NEEDED));
}

static bool find_by_comparison(const struct program *program, const struct frame_analysis *frames,
			       struct canary *canary)
{
	const struct graph *graph = frames->graph;
	unsigned attempts_left = MOST_ATTEMPTS;

	for (const struct block *block = graph->blocks; block < graph->blocks + graph->block_count; block++) {
		if (block->exit != BLOCK_DIES || !insn_is_call(block_last(graph, block)))
			continue;
		for (uint32_t i = 0; i < block->predecessor_count && attempts_left > 0; i++) {
			struct fatal_comparison fatal;

			if (!find_fatal_comparison(program, graph, block_predecessor(graph, block, i),
						   &fatal))
				continue;
			if (find_copy(program, frames, copies_compared_word, &fatal, canary))
				return true;
			attempts_left--;
		}
	}
	return false;
}

bool canary_find(const struct program *program, const struct frame_analysis *frames, struct canary *canary)
{
	return find_copy(program, frames, copies_known_guard, NULL, canary) ||
	       find_by_comparison(program, frames, canary);
}

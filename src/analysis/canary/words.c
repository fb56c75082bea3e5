#include "analysis/canary/words.h"

#include "flow/search.h"

enum {
	MOST_ADDRESS_STEPS = 4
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

static struct variable variable_accessed(const struct object *object, const struct graph *graph,
					 const struct insn *access, unsigned steps_left);

static struct variable variable_in_slot(const struct object *object, uint64_t slot)
{
	struct variable variable = {.name = object_slot(object, slot).name};

	if (!object_read_pointer(object, slot, &variable.address))
		variable.address = 0;
	return variable;
}

static struct variable variable_in_register(const struct object *object, const struct graph *graph,
					    const struct insn *use, unsigned reg, unsigned steps_left)
{
	const struct insn *insn = steps_left > 0 ? definition(graph, use, reg) : NULL;
	struct variable variable = {0};

	if (!insn || insn->dst != reg)
		return variable;
	if (insn->op == OP_ADDRESS || insn->op == OP_CONSTANT) {
		variable.address = insn_target(insn);
	} else if (is_plain_copy(insn) || (insn->op == OP_ADD && insn->src2 == REG_NONE)) {
		variable = variable_in_register(object, graph, insn, insn->src, steps_left - 1);
		variable.address += variable.address ? (uint64_t)insn->immediate : 0;
	} else if (insn->op == OP_LOAD) {
		uint64_t slot = variable_accessed(object, graph, insn, steps_left - 1).address;

		variable = slot ? variable_in_slot(object, slot) : variable;
	}
	return variable;
}

static struct variable variable_accessed(const struct object *object, const struct graph *graph,
					 const struct insn *access, unsigned steps_left)
{
	const struct memory_access *memory = &access->memory;

	if (memory->index != REG_NONE || memory->base == REG_THREAD ||
	    memory->base == object->machine->stack_pointer)
		return (struct variable){0};
	if (memory->base == REG_NONE)
		return (struct variable){.address = (uint64_t)memory->offset};

	struct variable variable = variable_in_register(object, graph, access, memory->base, steps_left);

	if (memory->offset == 0)
		return variable;
	return (struct variable){.address =
					 variable.address ? variable.address + (uint64_t)memory->offset : 0};
}

struct variable word_variable(const struct object *object, const struct graph *graph, const struct insn *load)
{
	return variable_accessed(object, graph, load, MOST_ADDRESS_STEPS);
}

const char *variable_name(const struct object *object, struct variable variable)
{
	if (variable.name || !variable.address)
		return variable.name;

	struct slot slot = object_slot(object, variable.address);
	const char *name = slot.kind == SLOT_COPY ? slot.name : object_name_at(object, variable.address);

	return name ? name : object_import_at(object, variable.address);
}

bool word_is_known_guard(const struct object *object, const struct graph *graph, const struct insn *load)
{
	if (load->memory.base == REG_THREAD)
		return load->memory.index == REG_NONE &&
		       load->memory.offset == object->machine->canary_thread_offset;

	const char *name = variable_name(object, word_variable(object, graph, load));

	return name && string_starts_with(name, "__stack_chk_guard");
}

/* The comparison */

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

bool branches_on_equality(const struct insn *insn)
{
	return insn->flow == FLOW_BRANCH &&
	       (insn->condition == COND_EQUAL || insn->condition == COND_NOT_EQUAL);
}

bool find_comparison(const struct graph *graph, const struct block *block, struct comparison *comparison)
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

struct canary word_slot(const struct frame *frame, struct word word)
{
	struct frame_value address = frame_address(frame, word.insn);

	return (struct canary){word.insn, frame_value_add(address, word.position, 0), word.insn->memory.base,
			       word.insn->memory.offset + word.position, 0};
}

bool word_is_canary(const struct frame_analysis *frames, const struct canary *canary, struct word word)
{
	if (!word.insn)
		return false;

	struct canary slot = word_slot(frame_before(frames, word.insn), word);

	if (frame_value_is_place(slot.address) && slot.address.base == canary->address.base)
		return frame_value_equal(slot.address, canary->address);
	/* Where the address is not known, it has to be written the same way. */
	return slot.base == canary->base && slot.offset == canary->offset;
}

#include "discover/resolvers/values.h"

enum {
	DEEPEST_CHAIN = 8,     /* of instructions that pass a value on */
	LONGEST_EPILOGUE = 16, /* instructions that move the stack pointer */
	FARTHEST_SPILL = 4096, /* instructions from a store to its reload */
	FARTHEST_BASE = 16,    /* instructions from the making of a slot's base to the access */
	FARTHEST_COMPARE = 64, /* instructions from a comparison to its branch */
	FARTHEST_GUARD = 6,    /* blocks from a bounds check to the jump */
	MOST_GUARD_BLOCKS = 256,
	INSNS_PER_STEP = 8, /* of the search's budget, for a plain scan */
};

static void find_definitions(struct values *values, const struct insn *use, unsigned reg,
			     struct search_results *found)
{
	/* Code that uses a register after a call knows that the callee keeps it, unless it is the result. */
	regset results = values->object->machine->results;

	search_definitions(&values->search, use, reg, results & -results, found);
}

const struct insn *values_only_definition(struct values *values, const struct insn *use, unsigned reg)
{
	struct search_results found;

	find_definitions(values, use, reg, &found);
	return found.count == 1 && !found.at_boundary && !found.incomplete ? found.insns[0] : NULL;
}

static bool is_stack_slot(const struct machine *machine, const struct memory_access *memory)
{
	return memory->index == REG_NONE && memory->writeback == REG_NONE &&
	       (memory->base == machine->stack_pointer || memory->base == machine->frame_pointer);
}

/*
 * The slot of an access, counted from the stack pointer or the frame pointer. One that is too far from both
 * takes two steps:
 *
 *	sub x1, x29, #0x4000
 *	ldr x1, [x1, #0x3740]
 */
static bool find_stack_slot(const struct values *values, const struct insn *access,
			    struct memory_access *slot)
{
	const struct machine *machine = values->object->machine;
	const struct insn *insn = access;

	*slot = access->memory;
	for (unsigned steps = 0; steps < FARTHEST_BASE && !is_stack_slot(machine, slot); steps++) {
		insn = search_previous(values->search.graph, insn);
		if (!insn || insn_is_call(insn))
			return false;
		if (!regset_has(insn->writes, slot->base))
			continue;
		if ((insn->op != OP_ADD && insn->op != OP_SUB) || insn->src2 != REG_NONE ||
		    (uint64_t)insn->immediate < ADDRESS_PAGE_SIZE)
			return false;
		slot->base = insn->src;
		slot->offset += insn->op == OP_ADD ? insn->immediate : -insn->immediate;
	}
	return is_stack_slot(machine, slot);
}

const struct insn *values_spill(struct values *values, const struct insn *load, unsigned loaded,
				unsigned *stored)
{
	const struct insn *insn = load;
	struct memory_access wanted;
	struct memory_access slot;

	if (!find_stack_slot(values, load, &wanted))
		return NULL;
	if (load->op == OP_LOAD && loaded == load->dst2)
		wanted.offset += load->width;
	for (unsigned steps = 0; steps < FARTHEST_SPILL && values->search.steps_left-- > 0; steps++) {
		insn = search_previous(values->search.graph, insn);
		if (!insn)
			return NULL;
		if (insn->op != OP_STORE || !find_stack_slot(values, insn, &slot) || slot.base != wanted.base)
			continue;
		if (slot.offset == wanted.offset ||
		    (insn->src2 != REG_NONE && slot.offset + insn->width == wanted.offset)) {
			*stored = slot.offset == wanted.offset ? insn->src : insn->src2;
			return *stored < REG_GENERAL_COUNT ? insn : NULL;
		}
	}
	return NULL;
}

/* Whether no other instruction stores to the same slot. A far slot has too many names to be sure. */
static bool is_only_store(struct values *values, const struct insn *spill)
{
	const struct graph *graph = values->search.graph;

	if (!is_stack_slot(values->object->machine, &spill->memory))
		return false;
	values->search.steps_left -= graph->insn_count / INSNS_PER_STEP;
	for (const struct insn *insn = graph->insns; insn < graph->insns + graph->insn_count; insn++)
		if (insn != spill && (insn->memory.kind & ACCESS_WRITE) &&
		    insn->memory.base == spill->memory.base && insn->memory.offset == spill->memory.offset)
			return false;
	return true;
}

struct query {
	unsigned depth;
	bool needs_proof; /* that it is the same on every path */
};

static bool find_constant(struct values *values, const struct insn *use, unsigned reg, struct query query,
			  uint64_t *constant);

static bool loaded_constant(struct values *values, const struct insn *load, unsigned reg, struct query query,
			    uint64_t *constant)
{
	const struct object *object = values->object;
	unsigned stored;
	const struct insn *spill = values_spill(values, load, reg, &stored);
	uint64_t slot = 0;

	if (spill)
		return (!query.needs_proof || is_only_store(values, spill)) &&
		       find_constant(values, spill, stored, query, constant);
	if (load->dst != reg || load->memory.index != REG_NONE || load->memory.size != object->pointer_size ||
	    (load->memory.base != REG_NONE && !find_constant(values, load, load->memory.base, query, &slot)))
		return false;
	slot += (uint64_t)load->memory.offset;
	return (!query.needs_proof || object_is_read_only(object, slot, slot)) &&
	       object_read_pointer(object, slot, constant);
}

static bool defined_constant(struct values *values, const struct insn *insn, unsigned reg, struct query query,
			     uint64_t *constant)
{
	bool is_sum = insn->op == OP_ADD || insn->op == OP_SUB;
	uint64_t operand = 0;

	if (insn->op == OP_LOAD)
		return loaded_constant(values, insn, reg, query, constant);
	if (insn->dst != reg)
		return false;
	if (insn->op == OP_ADDRESS || insn->op == OP_CONSTANT) {
		*constant = (uint64_t)insn->immediate;
		return true;
	}
	/* The large code model adds two registers. But an index may start out as a constant too. */
	if (is_sum && insn->src2 != REG_NONE) {
		query.needs_proof = true;
		if (!find_constant(values, insn, insn->src2, query, &operand))
			return false;
	}
	if (!(is_sum || insn->op == OP_INSERT || (insn->op == OP_COPY && insn->shift == 0)) ||
	    !find_constant(values, insn, insn->src, query, constant))
		return false;
	operand = (extend_value(operand, insn->extend) << insn->shift) + (uint64_t)insn->immediate;
	if (is_sum)
		*constant += insn->op == OP_ADD ? operand : -operand;
	else if (insn->op == OP_INSERT)
		*constant = (*constant & ~((uint64_t)UINT16_MAX << insn->shift)) | (uint64_t)insn->immediate
											   << insn->shift;
	return true;
}

static bool find_constant(struct values *values, const struct insn *use, unsigned reg, struct query query,
			  uint64_t *constant)
{
	struct search_results found;

	if (query.depth++ == DEEPEST_CHAIN || reg >= REG_GENERAL_COUNT)
		return false;
	find_definitions(values, use, reg, &found);
	if (query.needs_proof && (found.count != 1 || found.at_boundary || found.incomplete))
		return false;
	for (uint32_t i = 0; i < found.count; i++)
		if (found.insns[i] != use && defined_constant(values, found.insns[i], reg, query, constant))
			return true;
	return false;
}

bool values_constant(struct values *values, const struct insn *use, unsigned reg, uint64_t *constant)
{
	return find_constant(values, use, reg, (struct query){0}, constant);
}

bool values_proven_constant(struct values *values, const struct insn *use, unsigned reg, uint64_t *constant)
{
	return find_constant(values, use, reg, (struct query){.needs_proof = true}, constant);
}

bool values_is_on_other_stack(struct values *values, const struct insn *use)
{
	const struct machine *machine = values->object->machine;
	unsigned reg = machine->stack_pointer;
	uint64_t constant;

	for (unsigned depth = 0; depth < LONGEST_EPILOGUE; depth++) {
		struct search_results found;

		find_definitions(values, use, reg, &found);
		if (found.count == 0)
			return reg != machine->stack_pointer;
		use = found.insns[0];
		if (use->memory.kind && use->memory.writeback == reg) {
			reg = use->memory.base;
		} else if (use->op == OP_LOAD) {
			return !is_stack_slot(machine, &use->memory);
		} else if (use->op == OP_ADD && use->src2 != REG_NONE) {
			return !values_constant(values, use, use->src2, &constant);
		} else if (use->op == OP_COPY || use->op == OP_ADD || use->op == OP_SUB ||
			   use->op == OP_AND) {
			reg = use->src;
		} else {
			return use->op == OP_XOR; /* the C library scrambles the pointers in a jmp_buf */
		}
		if (reg >= REG_GENERAL_COUNT)
			return false;
	}
	return false;
}

/* Names a value by where it was made, so that a copy of it compares equal. */
struct origin {
	const struct insn *maker; /* NULL for an argument */
	unsigned reg;             /* REG_MEMORY when the value is what `maker` reads from memory */
	uint64_t addend;
	uint64_t largest;         /* by the masks and widths on the way */
	const struct insn *merge; /* if several instructions make it: the use that they all reach */
};

static uint64_t largest_of_width(enum insn_extend extend)
{
	if (extend == EXTEND_U8)
		return UINT8_MAX;
	return extend == EXTEND_U16 ? UINT16_MAX : UINT64_MAX;
}

static void limit_origin(struct origin *origin, uint64_t largest)
{
	if (origin->addend == 0)
		origin->largest = MIN(origin->largest, largest);
}

/* Takes the origin back across its maker; returns the register to go on with, or REG_NONE. */
static unsigned step_back(struct origin *origin)
{
	const struct insn *insn = origin->maker;
	uint64_t immediate = (uint64_t)insn->immediate;

	if (insn->op == OP_LOAD) {
		limit_origin(origin, insn->memory.size == 1 ? UINT8_MAX : UINT64_MAX);
		return REG_MEMORY;
	}
	if (insn->op == OP_COPY) {
		limit_origin(origin, largest_of_width(insn->extend));
		return insn->src;
	}
	if (insn->op == OP_ADD && insn->src == REG_NONE && immediate == 0)
		return insn->src2; /* scaled by the size of an entry */
	if (insn->src2 != REG_NONE)
		return REG_NONE;
	if (insn->op == OP_ADD || insn->op == OP_SUB) {
		origin->addend += insn->op == OP_ADD ? immediate : -immediate;
		return insn->src;
	}
	if (insn->op == OP_AND || insn->op == OP_SHIFT_RIGHT)
		limit_origin(origin, immediate);

	bool only_narrows = immediate == UINT8_MAX || immediate == UINT16_MAX || immediate == UINT32_MAX;

	return insn->op == OP_AND && only_narrows ? insn->src : REG_NONE;
}

static struct origin find_origin(struct values *values, const struct insn *use, unsigned reg)
{
	struct origin origin = {use, reg, 0, UINT64_MAX, NULL};
	unsigned loaded = reg;

	for (unsigned depth = 0; depth < DEEPEST_CHAIN; depth++) {
		struct search_results found;

		if (origin.reg == REG_MEMORY) {
			const struct insn *spill = values_spill(values, origin.maker, loaded, &origin.reg);

			if (!spill)
				return (struct origin){origin.maker, REG_MEMORY, origin.addend,
						       origin.largest, NULL};
			origin.maker = spill;
		}
		find_definitions(values, origin.maker, origin.reg, &found);
		origin.merge = found.count + found.at_boundary > 1 ? origin.maker : NULL;
		origin.maker = found.count ? found.insns[0] : NULL;
		if (found.count != 1 || found.at_boundary)
			break;

		unsigned source = step_back(&origin);

		if (source == REG_NONE)
			break;
		loaded = origin.reg;
		origin.reg = source;
	}
	return origin;
}

static bool is_same_value(const struct origin *left, const struct origin *right)
{
	if (left->reg != right->reg || (uint32_t)left->addend != (uint32_t)right->addend)
		return false;
	if (left->reg != REG_MEMORY || !left->maker || !right->maker)
		return left->maker == right->maker;

	const struct memory_access *first = &left->maker->memory;
	const struct memory_access *second = &right->maker->memory;

	return first->base == second->base && first->index == second->index &&
	       first->offset == second->offset;
}

struct guard_search {
	struct values *values;
	struct origin index;
	unsigned blocks_left;
};

static const struct insn *find_comparison(const struct graph *graph, const struct insn *insn)
{
	for (unsigned steps = 0; insn && steps < FARTHEST_COMPARE; steps++) {
		if (insn->attributes & INSN_WRITES_FLAGS)
			return insn->op == OP_SUB ? insn : NULL;
		insn = search_previous(graph, insn);
	}
	return NULL;
}

/* A compiler may copy a bounds check, with the instruction that makes the index, onto each path. */
static bool compares_one_source(struct guard_search *guards, const struct insn *compare)
{
	const struct origin *index = &guards->index;
	struct search_results compared;
	struct search_results sources;
	uint32_t shared = 0;

	if (!index->merge || index->addend || compare->src != index->reg)
		return false;
	find_definitions(guards->values, compare, index->reg, &compared);
	find_definitions(guards->values, index->merge, index->reg, &sources);
	for (uint32_t i = 0; i < compared.count; i++)
		for (uint32_t j = 0; j < sources.count; j++)
			shared += compared.insns[i] == sources.insns[j];
	return shared == compared.count && !compared.incomplete;
}

/* How many values the index can have if the edge's branch checks it; else 0. */
static uint64_t count_on_edge(struct guard_search *guards, const struct edge *edge)
{
	const struct graph *graph = guards->values->search.graph;
	const struct insn *branch = block_last(graph, &graph->blocks[edge->from]);
	enum insn_condition condition = edge_condition(graph, edge);

	if (condition != COND_BELOW && condition != COND_BELOW_OR_EQUAL)
		return 0;

	const struct insn *compare =
		branch->attributes & INSN_READS_FLAGS ? find_comparison(graph, branch) : branch;

	if (!compare)
		return 0;

	uint64_t limit = compare == branch ? branch->compared : (uint64_t)compare->immediate;

	if (compare->src2 != REG_NONE && !values_constant(guards->values, compare, compare->src2, &limit))
		return 0;
	if (compare->width < sizeof limit)
		limit &= (UINT64_C(1) << (8 * compare->width)) - 1;

	uint64_t count = limit + (condition == COND_BELOW_OR_EQUAL);
	struct origin compared = find_origin(guards->values, compare, compare->src);
	const struct insn *maker = compared.maker;

	if (is_same_value(&guards->index, &compared) || compares_one_source(guards, compare))
		return count;
	/* A limit too large for the comparison is scaled down, along with the index. */
	if (!maker || maker->op != OP_SHIFT_RIGHT || compared.addend || count > UINT32_MAX ||
	    maker->shift >= 32)
		return 0;
	compared = find_origin(guards->values, maker, maker->src);
	return is_same_value(&guards->index, &compared) ? count << maker->shift : 0;
}

/* The largest count that a check allows on the way into the block; 0 if some way has no check. */
static uint64_t count_at_block(struct guard_search *guards, const struct block *block, unsigned depth)
{
	const struct graph *graph = guards->values->search.graph;
	uint64_t largest = 0;

	if (depth == FARTHEST_GUARD || block == graph->blocks)
		return 0;
	for (uint32_t i = 0; i < block->predecessor_count; i++) {
		const struct edge *edge = block_predecessor(graph, block, i);

		if (guards->blocks_left == 0)
			return 0;
		guards->blocks_left--;

		uint64_t count = count_on_edge(guards, edge);

		if (count == 0)
			count = count_at_block(guards, &graph->blocks[edge->from], depth + 1);
		if (count == 0)
			return 0;
		largest = MAX(largest, count);
	}
	return largest;
}

/* A hardened switch clamps its index: `cmp x16, #last; csel x16, x16, xzr, ls`. 0 if `maker` does not. */
static uint64_t count_of_clamp(struct values *values, const struct insn *maker)
{
	if (!maker || maker->op != OP_SELECT || maker->condition != COND_BELOW_OR_EQUAL ||
	    maker->src2 != REG_NONE)
		return 0;

	const struct insn *compare = find_comparison(values->search.graph, maker);

	if (!compare || compare->src != maker->src)
		return 0;

	uint64_t last = (uint64_t)compare->immediate;

	return compare->src2 == REG_NONE || values_constant(values, compare, compare->src2, &last) ? last + 1
												   : 0;
}

struct index_bound values_index_bound(struct values *values, const struct insn *use, unsigned reg,
				      const struct insn *jump)
{
	struct guard_search guards = {values, find_origin(values, use, reg), MOST_GUARD_BLOCKS};
	uint64_t clamped = guards.index.addend ? 0 : count_of_clamp(values, guards.index.maker);
	uint64_t checked =
		clamped ? clamped : count_at_block(&guards, graph_block_of(values->search.graph, jump), 0);
	uint64_t masked = guards.index.largest == UINT64_MAX ? UINT64_MAX : guards.index.largest + 1;

	return (struct index_bound){checked ? MIN(checked, masked) : masked, checked != 0};
}

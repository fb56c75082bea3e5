#include "discover/resolvers/table_idioms.h"

#include "discover/callees.h"

enum {
	LONGEST_LEAD_IN = 8, /* instructions before an outlined routine that may make the table's address */
	MOST_ADDITIONS = 10, /* of constants to an entry's address */
};

struct match {
	struct jump_table *table;
	struct values *values;
	const struct insn *jump;
};

static bool accept_table(struct match *match, uint64_t address, const struct insn *use, unsigned index)
{
	uint64_t first_byte;

	match->table->address = address;
	if (!object_read(match->values->object, address, 1, &first_byte))
		return false;
	match->table->bound = values_index_bound(match->values, use, index, match->jump);
	return true;
}

/* One of two registers that `use` adds is the table's address, and the other is the index. */
static bool match_sum(struct match *match, const struct insn *use, unsigned base, unsigned index,
		      unsigned shift, uint64_t offset)
{
	uint64_t address = 0;

	if ((base == REG_NONE || values_constant(match->values, use, base, &address)) &&
	    accept_table(match, address + offset, use, index))
		return true;
	return shift == 0 && base != REG_NONE && values_constant(match->values, use, index, &address) &&
	       accept_table(match, address + offset, use, base);
}

static bool match_access(struct match *match, const struct insn *load)
{
	const struct memory_access *memory = &load->memory;
	uint64_t offset = (uint64_t)memory->offset;

	match->table->entry_size = (uint8_t)memory->size;
	if (memory->size == 0 || memory->size > sizeof(uint64_t) || !powerof2(memory->size))
		return false;
	if (memory->index != REG_NONE)
		return (memory->shift == 0 || 1U << memory->shift == memory->size) &&
		       match_sum(match, load, memory->base, memory->index, memory->shift, offset);

	/* A compiler that knows the index may still read the table. */
	if (memory->base == REG_NONE && !match->table->holds_pointers) {
		match->table->address = offset;
		match->table->bound = (struct index_bound){1, true};
		return true;
	}

	/* Unoptimised code works out the entry's address first. */
	const struct insn *sum = values_only_definition(match->values, load, memory->base);

	if (!sum || sum->op != OP_ADD)
		return false;
	/* A copy that `optimize` made adds the distance to its own table after the index. */
	for (unsigned i = 0; i < MOST_ADDITIONS && sum->src2 == REG_NONE; i++) {
		const struct insn *earlier = values_only_definition(match->values, sum, sum->src);

		if (!earlier || earlier->op != OP_ADD || earlier->dst != sum->dst ||
		    match->values->object->machine->has_address_constants)
			break;
		offset += (uint64_t)sum->immediate;
		sum = earlier;
	}
	if (sum->src2 == REG_NONE)
		return !match->values->object->is_relocated &&
		       accept_table(match, offset + (uint64_t)sum->immediate, sum, sum->src);
	return (sum->shift == 0 || 1U << sum->shift == memory->size) &&
	       match_sum(match, sum, sum->src, sum->src2, sum->shift, offset + (uint64_t)sum->immediate);
}

static bool add_conversion(struct jump_table *table, enum insn_extend extend, unsigned shift, unsigned width)
{
	if (table->conversion_count == MOST_ENTRY_CONVERSIONS)
		return false;
	table->conversions[table->conversion_count++] =
		(struct conversion){extend, (uint8_t)shift, (uint8_t)width};
	return true;
}

/* Whether operand `reg` of `use` is a table's entry, perhaps widened and scaled. */
static bool match_entry(struct match *match, const struct insn *use, unsigned reg)
{
	if (reg == REG_MEMORY)
		return match_access(match, use);

	const struct insn *insn = values_only_definition(match->values, use, reg);

	if (!insn || insn->dst != reg)
		return false;
	if (insn->op == OP_LOAD)
		return add_conversion(match->table, insn->extend, 0, sizeof(uint64_t)) &&
		       match_access(match, insn);
	return insn->op == OP_COPY && add_conversion(match->table, insn->extend, insn->shift, insn->width) &&
	       match_entry(match, insn, insn->src);
}

static bool match_offset_table(struct match *match, const struct insn *sum)
{
	struct jump_table *table = match->table;

	if (values_constant(match->values, sum, sum->src, &table->anchor)) {
		table->subtracts = sum->op == OP_SUB;
		add_conversion(table, sum->extend, sum->shift, sizeof(uint64_t));
		if (match_entry(match, sum, sum->src2))
			return true;
	}
	*table = (struct jump_table){0};
	return sum->op == OP_ADD && sum->shift == 0 &&
	       values_constant(match->values, sum, sum->src2, &table->anchor) &&
	       match_entry(match, sum, sum->src);
}

/* Assembly jumps straight into rows of code that all have the same size. */
static bool match_rows(struct match *match, const struct insn *sum)
{
	struct jump_table *table = match->table;

	*table = (struct jump_table){.subtracts = sum->op == OP_SUB};
	if (sum->shift < 2 || !values_constant(match->values, sum, sum->src, &table->anchor))
		return false;

	/* An address scales by 8 at most, so the index of longer rows is doubled first. */
	const struct insn *scale = values_only_definition(match->values, sum, sum->src2);
	bool doubles = scale && scale->op == OP_ADD && scale->src == scale->src2 && scale->shift == 0 &&
		       scale->immediate == 0;

	add_conversion(table, EXTEND_NONE, sum->shift + doubles, sizeof(uint64_t));
	table->bound = doubles ? values_index_bound(match->values, scale, scale->src, match->jump)
			       : values_index_bound(match->values, sum, sum->src2, match->jump);
	return true;
}

bool jump_table_match(struct jump_table *table, struct values *values, const struct insn *jump,
		      const struct insn *definition)
{
	struct match match = {table, values, jump};

	*table = (struct jump_table){0};
	for (unsigned copies = 0; definition->op == OP_COPY && copies < MOST_ENTRY_CONVERSIONS; copies++) {
		definition = values_only_definition(values, definition, definition->src);
		if (!definition)
			return false;
	}
	if (definition == jump || definition->op == OP_LOAD) {
		table->holds_pointers = true;
		return definition->memory.size == values->object->pointer_size &&
		       match_access(&match, definition);
	}
	if ((definition->op != OP_ADD && definition->op != OP_SUB) || definition->src2 == REG_NONE ||
	    !(match_offset_table(&match, definition) || match_rows(&match, definition)))
		return false;
	table->anchor += (uint64_t)definition->immediate;
	return true;
}

bool jump_table_match_outlined(struct jump_table *table, const struct values *values, const struct insn *jump,
			       struct arena *arena)
{
	const struct graph *graph = values->search.graph;
	const struct insn *first = block_first(graph, graph_block_of(graph, jump));
	const struct insn *call = jump - 1;

	if (jump == first || call->flow != FLOW_CALL || jump->target_reg >= REG_GENERAL_COUNT)
		return false;

	/* A graph of one block, with the routine written out in it. */
	struct insn *insns = arena_allocate(arena, LONGEST_LEAD_IN + LONGEST_STRAIGHT_CALLEE, sizeof *insns);
	enum block_exit exits[LONGEST_LEAD_IN + LONGEST_STRAIGHT_CALLEE] = {0};
	size_t before = (size_t)MIN(call - first, LONGEST_LEAD_IN);
	size_t length =
		callee_read_straight(values->object, insn_target(call), 1 << FLOW_RETURN, insns + before);
	struct values flat_values = {.object = values->object};
	struct graph flat;

	if (length == 0)
		return false;
	memcpy(insns, call - before, before * sizeof *insns);

	struct insn *last = &insns[before + length - 1];

	*last = *jump;
	exits[last - insns] = BLOCK_IS_LOST;
	graph_build(&flat, insns, exits, (uint32_t)(before + length), NULL, 0, arena);
	search_init(&flat_values.search, &flat, arena);

	const struct insn *definition = values_only_definition(&flat_values, last, last->target_reg);

	return definition && jump_table_match(table, &flat_values, last, definition);
}

bool jump_table_target(const struct jump_table *table, const struct object *object, uint64_t index,
		       uint64_t *target)
{
	uint64_t address = table->address + index * table->entry_size;
	uint64_t entry = index;

	if (table->holds_pointers)
		return object_read_pointer(object, address, target);
	if (table->entry_size && !object_read(object, address, table->entry_size, &entry))
		return false;
	for (unsigned i = table->conversion_count; i-- > 0;) {
		const struct conversion *conversion = &table->conversions[i];

		entry = extend_value(entry, conversion->extend) << conversion->shift;
		if (conversion->width < sizeof entry)
			entry = (uint32_t)entry;
	}
	*target = table->subtracts ? table->anchor - entry : table->anchor + entry;
	return true;
}

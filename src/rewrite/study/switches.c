#include "rewrite/study/switches.h"

#include "discover/build.h"
#include "flow/search.h"
#include "rewrite/study/fate.h"

enum {
	MOST_CASES = 4095, /* that an instruction can compare with, on any machine */
	DEEPEST_CHAIN = 4, /* of instructions that make an address */
	MOST_CASES_IN_FUNCTION = 1 << 18,
};

struct switch_reader {
	struct switch_finder *finder;
	const struct cfi_fde *fde;
	const struct graph *graph;
	struct search search;
	size_t cases_read;

	/* Of the jump at hand. */
	const struct insn *jump, *sum, *load;
	struct table_switch choice;
};

/* Whether every path gives `reg` the same address before `use`. Several may each make it anew. */
static bool holds_address(struct switch_reader *reader, const struct insn *use, unsigned reg, unsigned depth,
			  uint64_t *address)
{
	struct search_results found;

	if (reg >= REG_GENERAL_COUNT || depth == DEEPEST_CHAIN)
		return false;
	/* Code that uses a register after a call knows that the callee keeps it, unless it is a result. */
	search_definitions(&reader->search, use, reg, reader->finder->binary->machine->results, &found);
	for (uint32_t i = 0; i < found.count; i++) {
		const struct insn *maker = found.insns[i];
		bool passes_on = maker->width == sizeof *address && maker->src2 == REG_NONE &&
				 !maker->shift && !maker->extend &&
				 (maker->op == OP_ADD || maker->op == OP_COPY);
		uint64_t value = 0;

		if (maker->dst != reg ||
		    (passes_on ? !holds_address(reader, maker, maker->src, depth + 1, &value)
			       : maker->op != OP_ADDRESS && maker->op != OP_CONSTANT))
			return false;
		value += (uint64_t)maker->immediate;
		if (i > 0 && value != *address)
			return false;
		*address = value;
	}
	return found.count && !found.at_boundary && !found.incomplete;
}

/* The instruction of the same block that gives `use` this register, if nothing else reads what it gives. */
static const struct insn *private_source(const struct switch_reader *reader, const struct insn *use,
					 unsigned reg)
{
	const struct insn *first = block_first(reader->graph, graph_block_of(reader->graph, use));

	for (const struct insn *insn = use; insn-- > first && insn->flow == FLOW_NEXT;) {
		if (regset_has(insn->writes, reg))
			return insn->dst == reg && insn->writes == regset_of(reg) ? insn : NULL;
		if (regset_has(insn->reads, reg))
			break;
	}
	return NULL;
}

static bool match_sum(struct switch_reader *reader, const struct insn *sum, unsigned anchor, unsigned entry)
{
	reader->sum = sum;
	reader->load = private_source(reader, sum, entry);
	reader->choice.anchor_register = anchor;
	return anchor != entry && reader->load && reader->load->op == OP_LOAD &&
	       reader->load->memory.size <= 4 &&
	       holds_address(reader, sum, anchor, 0, &reader->choice.anchor);
}

/* Finds the load and the sum that the jump's target comes from. */
static bool match_target(struct switch_reader *reader)
{
	const struct insn *jump = reader->jump;
	const struct insn *source =
		jump->target_reg == REG_MEMORY ? jump : private_source(reader, jump, jump->target_reg);

	if (!source || insn_authenticates(jump))
		return false;
	if (source == jump || source->op == OP_LOAD) {
		reader->load = source;
		return source->memory.size == sizeof(uint64_t);
	}
	if (source->op != OP_ADD || source->width != sizeof(uint64_t) || source->immediate ||
	    source->src >= REG_GENERAL_COUNT || source->src2 >= REG_GENERAL_COUNT)
		return false;
	return match_sum(reader, source, source->src, source->src2) ||
	       (!source->shift && !source->extend && match_sum(reader, source, source->src2, source->src));
}

static bool match_load(struct switch_reader *reader)
{
	const struct memory_access *memory = &reader->load->memory;
	struct table_switch *choice = &reader->choice;

	if (memory->kind != ACCESS_READ || memory->index >= REG_GENERAL_COUNT ||
	    memory->writeback != REG_NONE || 1U << memory->shift != memory->size ||
	    (memory->base != REG_NONE &&
	     !holds_address(reader, reader->load, memory->base, 0, &choice->base)))
		return false;
	choice->entry_register = reader->load == reader->jump ? REG_NONE : reader->load->dst;
	if (reader->sum) {
		choice->form = SWITCH_OFFSETS;
	} else if (reader->finder->binary->image->header.e_type == ET_EXEC) {
		choice->form = SWITCH_FIXED;
	} else {
		choice->form = SWITCH_POINTERS;
		choice->anchor = choice->base;
		choice->anchor_register = memory->base;
		return memory->base != REG_NONE && choice->entry_register != REG_NONE &&
		       choice->entry_register != memory->base;
	}
	return true;
}

/* The test of the index changes the flags, and the entry differs from the old one. */
static bool leaves_no_trace(const struct switch_reader *reader)
{
	const struct insn *after = reader->sum ? reader->sum : reader->jump;

	for (const struct insn *insn = reader->load; insn <= reader->jump; insn++)
		if ((insn->attributes & INSN_READS_FLAGS) ||
		    (insn > after && insn < reader->jump &&
		     regset_has(insn->reads, reader->choice.entry_register)))
			return false;
	return true;
}

static bool read_target(const struct switch_reader *reader, uint64_t slot, uint64_t *target)
{
	const struct object *object = &reader->finder->object;
	const struct insn *load = reader->load;
	uint64_t entry;

	if (!object_is_read_only(object, slot, slot + load->memory.size - 1))
		return false;
	if (!reader->sum)
		return object_read_pointer(object, slot, target);
	if (!object_read(object, slot, load->memory.size, &entry))
		return false;
	entry = extend_value(extend_value(entry, load->extend), reader->sum->extend);
	*target = reader->choice.anchor + (entry << reader->sum->shift);
	return true;
}

static void find_successors(const struct switch_reader *reader, struct map *successors)
{
	const struct block *block = graph_block_of(reader->graph, reader->jump);

	for (uint32_t i = 0; i < block->successor_count; i++)
		map_insert(successors,
			   edge_target(reader->graph, block_successor(reader->graph, block, i))->address);
	/* Clang points the cases that cannot happen at the end of the function. */
	map_insert(successors, reader->fde->end);
}

/*
 * A computed goto can keep its target, or the difference of two labels, and compare it later. A compiler's
 * own table of offsets counts from itself or is scaled, which no source can ask for.
 */
static bool is_out_of_sight(const struct switch_reader *reader)
{
	return reader->sum && (reader->sum->shift ||
			       reader->choice.anchor == reader->choice.base + reader->load->memory.offset);
}

static bool may_differ(const struct switch_reader *reader, uint64_t target, unsigned reg)
{
	const struct binary *binary = reader->finder->binary;

	if (reg >= REG_GENERAL_COUNT)
		return true;
	return is_out_of_sight(reader) ? !register_is_read(binary, target, reg)
				       : register_is_dead(binary, target, reg);
}

/* Takes the entries up to the first that is no case. False if one would notice the new table. */
static bool read_cases(struct switch_reader *reader, size_t most)
{
	const struct binary *binary = reader->finder->binary;
	struct table_switch *choice = &reader->choice;
	struct switch_case *cases = arena_new(&reader->finder->arena, struct switch_case, most);
	CLEANUP(map_deinit) struct map successors = {0};
	uint64_t slot = choice->base + reader->load->memory.offset;
	unsigned through = reader->jump->target_reg;
	unsigned entry = choice->entry_register == through ? REG_NONE : choice->entry_register;
	uint64_t target;

	find_successors(reader, &successors);
	choice->cases = cases;
	reader->cases_read += most;
	for (;
	     choice->case_count < most && read_target(reader, slot, &target) && map_find(&successors, target);
	     slot += reader->load->memory.size) {
		bool is_real = target != reader->fde->end;

		if (is_real && (flags_are_read(binary, target) || !may_differ(reader, target, entry)))
			return false;
		cases[choice->case_count++] =
			(struct switch_case){target, is_real && may_differ(reader, target, through)};
	}
	return choice->case_count > 0;
}

static bool read_switch(struct switch_reader *reader, const struct table_jump *table)
{
	reader->jump = &reader->graph->insns[table->insn];
	reader->sum = NULL;
	reader->choice = (struct table_switch){.jump = reader->jump->address};
	if (!match_target(reader) || !match_load(reader) || !leaves_no_trace(reader) ||
	    reader->load->address < reader->fde->start || reader->jump->address >= reader->fde->end ||
	    reader->choice.base + reader->load->memory.offset != table->table)
		return false;
	reader->choice.load = reader->load->address;
	reader->choice.sum = reader->sum ? reader->sum->address : 0;
	return reader->cases_read < MOST_CASES_IN_FUNCTION &&
	       read_cases(reader, MIN(table->size / reader->load->memory.size, MOST_CASES));
}

static void list_targets(struct switch_reader *reader, struct function_switches *result)
{
	const struct graph *graph = reader->graph;
	CLEANUP(map_deinit) struct map seen = {0};
	uint64_t *targets = arena_new(&reader->finder->arena, uint64_t, graph->block_count);

	result->targets = targets;
	for (const struct edge *edge = graph->successors; edge < graph->successors + graph->edge_count;
	     edge++)
		if (edge->kind == EDGE_INDIRECT && (*map_insert(&seen, edge->to))++ == 0)
			targets[result->target_count++] = edge_target(graph, edge)->address;
	sorted_sort(targets, result->target_count, sizeof *targets);
}

static void read_function(struct switch_finder *finder, const struct cfi_fde *fde,
			  struct function_switches *result)
{
	const struct start *start = object_start_at(&finder->object, fde->start);
	/* A part is entered at any place, with whatever its owner has put in the registers. */
	const struct function *function =
		start && !start->claims_part ? function_build(finder->tracer, fde->start, false) : NULL;

	if (!function)
		return;

	struct switch_reader reader = {.finder = finder, .fde = fde, .graph = function_graph(function)};
	struct table_switch *switches =
		arena_new(&finder->arena, struct table_switch, function->table_jumps.count);

	list_targets(&reader, result);
	/* A missing path could bring another table. */
	if (function->incomplete || function->holes.count)
		return;
	search_init(&reader.search, reader.graph, function->arena);
	vector_for_each (table, &function->table_jumps)
		if (read_switch(&reader, table))
			switches[result->count++] = reader.choice;
	sorted_sort(switches, result->count, sizeof *switches);
	result->switches = switches;
}

static void open_finder(struct switch_finder *finder)
{
	object_load(&finder->object, finder->binary->image, finder->binary->machine);
	program_init(&finder->program, &finder->object, true);
	vector_for_each (start, &finder->object.starts)
		if (!start->claims_part && code_at(&finder->object.code, start->address).size)
			address_set_add(&finder->program.entries, start->address);
	finder->tracer = tracer_create(&finder->program);
}

static bool has_indirect_jump(const struct binary *binary, const struct cfi_fde *fde)
{
	struct span code = binary_code_of(binary, fde);
	struct insn_outline insn;

	for (size_t at = 0; at < code.size; at += insn.length) {
		insn = binary->machine->outline(code.data + at, code.size - at, fde->start + at);
		if (insn.flow == FLOW_INDIRECT_JUMP)
			return true;
	}
	return false;
}

const struct function_switches *switches_find(struct switch_finder *finder, const struct cfi_fde *fde)
{
	uint64_t *known = map_insert(&finder->found, fde - finder->binary->table.fdes.items);

	if (!*known) {
		struct function_switches *result = arena_new(&finder->arena, struct function_switches, 1);

		*known = (uintptr_t)result;
		if (has_indirect_jump(finder->binary, fde)) {
			if (!finder->tracer)
				open_finder(finder);
			read_function(finder, fde, result);
		}
	}
	return (const struct function_switches *)(uintptr_t)*known;
}

void switch_finder_deinit(struct switch_finder *finder)
{
	if (finder->tracer) {
		tracer_destroy(finder->tracer);
		program_deinit(&finder->program);
		object_deinit(&finder->object);
	}
	map_deinit(&finder->found);
	arena_deinit(&finder->arena);
}

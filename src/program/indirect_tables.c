/* Gives indirect jumps their edges from jump tables. */
#include "program/builder.h"

#include "program/jump_table.h"

enum {
	MOST_ENTRIES = 1 << 20,
	MOST_ENTRIES_AT_ONCE = 1 << 22, /* in the tables of all the jumps that one round examines */
	MOST_GUESSED_ENTRIES = 1 << 15,
	LONGEST_ALIGNMENT = 64,
	SEARCH_STEPS_PER_WORK = 16,
	MOST_ENTRIES_WITHOUT_PAD = 2, /* in a row, in a table of unknown length whose first entry has one */
};

struct table_reader {
	struct function_builder *builder;
	struct values values;
	struct map targets; /* of the jump at hand */
	VECTOR(struct pending_edge) edges;
	uint64_t entries_read;
};

static void add_target(struct table_reader *reader, struct open_jump *jump, uint64_t target,
		       enum edge_kind kind)
{
	uint64_t *seen = map_insert(&reader->targets, target);
	struct pending_edge edge = {target, jump->insn, kind, jump->state};

	if (*seen)
		return;
	*seen = true;
	if (kind == EDGE_GUESSED) {
		vector_push(&reader->builder->guesses, edge);
	} else {
		vector_push(&reader->edges, edge);
	}
}

static bool is_inner_address(const struct function_builder *builder, uint64_t target)
{
	return code_at(&builder->program->code, target).size && builder_may_own(builder, target) &&
	       (builder->extent.covering || !address_set_has(&builder->program->entries, target));
}

/* Clang points the cases that cannot happen at the end of the function. */
static bool is_unreachable_case(const struct function_builder *builder, uint64_t target)
{
	return builder->extent.covering && target == builder->extent.covering->end &&
	       !builder_may_own(builder, target);
}

/* The copy that a rewriter makes of a switch still has the table of the original. */
static bool is_within_other_function(const struct function_builder *builder, uint64_t target)
{
	const struct program *program = builder->program;

	return program_start_covering(program, target) && !address_set_has(&program->entries, target) &&
	       !image_is_relocatable(program->image) && code_at(&program->code, target).size &&
	       image_region_at(program->image, target) !=
		       image_region_at(program->image, builder->function.address);
}

/* Tells a switch from a table of functions, and from a bounds check that was taken for the table's. */
static bool is_whole_switch(const struct function_builder *builder, const struct jump_table *table)
{
	const struct program *program = builder->program;
	bool has_inner_target = false;
	uint64_t target;

	if (table->bound.count > MOST_ENTRIES)
		return false;
	for (uint64_t i = 0; i < table->bound.count; i++) {
		if (!jump_table_target(table, program, i, &target))
			return false;
		if (is_inner_address(builder, target) || is_within_other_function(builder, target))
			has_inner_target |= target != builder->function.address;
		else if (!is_unreachable_case(builder, target) &&
			 !(code_at(&program->code, target).size && program_start_covering(program, target)))
			return false;
	}
	return has_inner_target;
}

static uint64_t read_whole_table(struct table_reader *reader, struct open_jump *jump,
				 const struct jump_table *table)
{
	uint64_t target;

	for (uint64_t i = 0; i < table->bound.count; i++)
		if (jump_table_target(table, reader->builder->program, i, &target) &&
		    !is_unreachable_case(reader->builder, target))
			add_target(reader, jump, target, EDGE_INDIRECT);
	return table->bound.count;
}

static bool is_trap(const struct program *program, uint64_t address)
{
	struct insn insn;

	return program_decode(program, address, &insn) && insn.flow == FLOW_TRAP;
}

/* The code that takes an address may not have been reached yet, so this looks for the bytes of each lea. */
static void find_taken_addresses(struct function_builder *builder)
{
	enum {
		LEA_OPCODE = 0x8d,
		LEA_LENGTH = 6, /* from the opcode on */
		MODRM_FORM = 0xc7,
		MODRM_PC_RELATIVE = 0x05,
		BYTES_PER_WORK = 16,
	};
	const uint8_t *code = builder->bytes.data;
	uint64_t size = MIN(builder->bytes.size, builder->extent.limit - builder->function.address);

	builder->work_done += (int64_t)size / BYTES_PER_WORK;
	for (uint64_t i = 0; i + LEA_LENGTH <= size; i++) {
		if (code[i] != LEA_OPCODE || (code[i + 1] & MODRM_FORM) != MODRM_PC_RELATIVE)
			continue;

		uint64_t offset = extend_value(load_unsigned(code + i + 2, 4, false), EXTEND_S32);

		vector_push(&builder->taken_addresses, builder->function.address + i + LEA_LENGTH + offset);
	}
	vector_push(&builder->taken_addresses, UINT64_MAX);
	sorted_sort(SORTED(&builder->taken_addresses));
}

/* On x86-64 a function's tables of offsets lie side by side, and it takes each one's address with a lea. */
static uint64_t entries_before_next_table(struct function_builder *builder, const struct jump_table *table)
{
	if (builder->machine != &machine_x86_64 || !builder->extent.covering || !table->entry_size ||
	    table->anchor != table->address)
		return UINT64_MAX;
	if (builder->taken_addresses.count == 0)
		find_taken_addresses(builder);

	size_t next = sorted_count_below(SORTED(&builder->taken_addresses), table->address + 1);

	return (builder->taken_addresses.items[next] - table->address) / table->entry_size;
}

/* No table records its length, so this reads on while the entries lead into the function. */
static uint64_t read_open_table(struct table_reader *reader, struct open_jump *jump,
				const struct jump_table *table)
{
	struct function_builder *builder = reader->builder;
	const struct program *program = builder->program;
	uint64_t room = entries_before_next_table(builder, table);
	uint64_t most = MIN(MIN(table->bound.count, MOST_GUESSED_ENTRIES), room);
	unsigned without_pad = 0;
	bool expects_pads = false;
	uint64_t count = 0;
	uint64_t target;

	for (; count < most && jump_table_target(table, program, count, &target); count++) {
		if (is_unreachable_case(builder, target))
			continue;
		if (!is_inner_address(builder, target) || target == builder->function.address)
			break;
		if (is_trap(program, target) && count > 0 && table->entry_size == 0)
			continue; /* a row that is not in use */

		unsigned pad = program_pad_at(program, target);

		/* Without a size, the functions that follow look like this one's own code. */
		if (!builder->extent.covering && table->holds_pointers && !jump->in_frame &&
		    pad != (LANDS_JUMP | LANDS_LINKER_JUMP))
			break;
		expects_pads |= count == 0 && (pad & LANDS_JUMP);
		without_pad = pad & LANDS_JUMP ? 0 : without_pad + 1;
		if (expects_pads && without_pad > MOST_ENTRIES_WITHOUT_PAD)
			break;

		bool is_relocated =
			table->holds_pointers && builder->extent.covering &&
			pointers_at(&program->pointers, table->address + count * table->entry_size);

		add_target(reader, jump, target,
			   (count == 0 && table->entry_size) || is_relocated ? EDGE_INDIRECT : EDGE_GUESSED);
	}
	return count;
}

/* Returns whether the table is known to its end. */
static bool read_table(struct table_reader *reader, struct open_jump *jump, const struct jump_table *table)
{
	struct function_builder *builder = reader->builder;
	bool is_whole = table->bound.is_checked && is_whole_switch(builder, table);
	uint64_t count =
		is_whole ? read_whole_table(reader, jump, table) : read_open_table(reader, jump, table);

	builder->work_done += (int64_t)count;
	reader->entries_read += count;
	if (count == 0)
		return false;
	jump->has_table = true;
	vector_push(&builder->table_jumps, (struct table_jump){
						   .insn = jump->insn,
						   .table = table->address,
						   .size = count * table->entry_size,
						   .bounded = count == table->bound.count,
					   });
	return is_whole;
}

static void examine_jump(struct table_reader *reader, struct open_jump *jump)
{
	const struct insn *insn = &reader->builder->graph.insns[jump->insn];
	struct search_results definitions = {.insns = {insn}, .count = 1};
	struct jump_table table;

	if (insn->target_reg != REG_MEMORY)
		search_definitions(&reader->values.search, insn, insn->target_reg,
				   reader->builder->machine->results, &definitions);
	map_clear(&reader->targets);
	jump->is_settled = definitions.count && !definitions.incomplete && !definitions.at_boundary;
	for (uint32_t i = 0; i < definitions.count; i++)
		if (!jump_table_match(&table, &reader->values, insn, definitions.insns[i]) ||
		    !read_table(reader, jump, &table))
			jump->is_settled = false;
	if (!jump->has_table && jump->state.stack.sp == STACK_UNKNOWN)
		jump->switches_stack = values_is_on_other_stack(&reader->values, insn);
}

static void open_reader(struct table_reader *reader, struct function_builder *builder)
{
	*reader = (struct table_reader){.builder = builder, .values = {.program = builder->program}};
	builder_update_graph(builder);
	search_init(&reader->values.search, &builder->graph, &builder->graph_arena);
}

/* Tracing moves the instructions, so it must wait until the graph has been read. */
static bool close_reader(struct table_reader *reader)
{
	bool found = reader->edges.count > 0;

	if (reader->builder)
		reader->builder->work_done +=
			search_steps_taken(&reader->values.search) / SEARCH_STEPS_PER_WORK;

	vector_for_each (edge, &reader->edges)
		trace_edge(reader->builder, *edge);
	vector_deinit(&reader->edges);
	map_deinit(&reader->targets);
	return found;
}

bool indirect_follow_tables(struct function_builder *builder)
{
	struct table_reader reader;

	if (builder->examined_jumps == builder->jumps.count)
		return false;
	open_reader(&reader, builder);
	for (; builder->examined_jumps < builder->jumps.count; builder->examined_jumps++) {
		if (reader.entries_read > MOST_ENTRIES_AT_ONCE)
			builder_give_up(builder, "too many indirect jumps in one function");
		else
			examine_jump(&reader, &builder->jumps.items[builder->examined_jumps]);
	}
	return close_reader(&reader);
}

static bool lacks_table(const struct open_jump *jump)
{
	return jump->in_frame && !jump->has_table && !jump->switches_stack;
}

/* A jump may have been met before the code that loads its table's address. */
static bool retry_tables(struct function_builder *builder)
{
	struct table_reader reader = {0};
	size_t tables_before = builder->table_jumps.count;

	for (size_t i = 0; i < builder->examined_jumps && reader.entries_read <= MOST_ENTRIES_AT_ONCE; i++) {
		if (!lacks_table(&builder->jumps.items[i]))
			continue;
		if (!reader.builder)
			open_reader(&reader, builder);
		examine_jump(&reader, &builder->jumps.items[i]);
	}
	close_reader(&reader);
	return builder->table_jumps.count > tables_before;
}

/* The first code after a run that nothing reaches is where an unknown entry most likely points. */
static void collect_leftover_starts(struct function_builder *builder, size_t first_run, struct map *starts)
{
	for (size_t i = first_run; i < builder->runs.count; i++) {
		uint64_t end = builder->runs.items[i].end;
		uint64_t start = builder_leftover_after(builder, end);
		struct insn insn;

		/* A case may itself start with a nop, but not within one. */
		for (uint64_t address = end; start && address <= start && address - end < LONGEST_ALIGNMENT &&
					     program_decode(builder->program, address, &insn);
		     address = insn_end(&insn))
			*map_insert(starts, address) = true;
	}
}

static bool is_plausible(struct function_builder *builder, const struct pending_edge *guess,
			 const struct map *leftovers)
{
	uint32_t known = builder_find(builder, guess->to);

	if (!unwind_view_same_frame(&builder->unwind, builder->insns.items[guess->from].address, guess->to))
		return false;
	/* Without a size, a pad far from the known code is as likely to be another function's. */
	if ((known != NO_INSN || program_start_covering(builder->program, guess->to)) &&
	    (program_pad_at(builder->program, guess->to) & LANDS_JUMP))
		return true;
	if (known != NO_INSN)
		return builder->function.fde && builder->reached_by.items[known];
	return map_find(leftovers, guess->to) != NULL;
}

bool indirect_follow_guesses(struct function_builder *builder)
{
	struct map leftovers = {0};
	size_t runs_seen = 0;
	size_t kept = 0;

	/* In address order, each case that is accepted shows where the next can start. */
	sorted_sort(SORTED(&builder->guesses));
	vector_for_each (guess, &builder->guesses) {
		collect_leftover_starts(builder, runs_seen, &leftovers);
		runs_seen = builder->runs.count;
		if (is_plausible(builder, guess, &leftovers))
			trace_edge(builder, *guess);
		else
			builder->guesses.items[kept++] = *guess;
	}
	map_deinit(&leftovers);

	bool found = kept < builder->guesses.count;

	builder->guesses.count = kept;
	return found || retry_tables(builder);
}

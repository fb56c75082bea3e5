/* Gives indirect jumps their edges from jump tables. */
#include "discover/resolvers/resolvers.h"
#include "discover/resolvers/table_idioms.h"

enum {
	MOST_ENTRIES = 1 << 20,
	MOST_ENTRIES_AT_ONCE = 1 << 22, /* in the tables of all the jumps that one round examines */
	MOST_GUESSED_ENTRIES = 1 << 15,
	MOST_UNUSED_ENTRIES = 4,
	MOST_MASKED_ROWS = 128,
	SCANNED_BYTES_PER_WORK = 16,
	SEARCH_STEPS_PER_WORK = 16,
	MOST_ENTRIES_WITHOUT_PAD = 2, /* in a row, in a table of unknown length whose first entry has one */
};

struct table_reader {
	struct tracer *tracer;
	struct values values;
	struct map targets; /* of the jump at hand */
	VECTOR(struct pending_edge) edges;
	uint64_t entries_read;
};

static void add_target(struct table_reader *reader, struct open_jump *jump, const struct jump_table *table,
		       uint64_t target, enum evidence evidence)
{
	struct tracer *tracer = reader->tracer;
	uint64_t *seen = map_insert(&reader->targets, target);
	struct pending_edge edge = jump_edge(jump, target, evidence);

	/* Whatever follows a table of bytes or halves leads into the function too. */
	edge.is_likely = table->entry_size == 0 || table->entry_size >= sizeof(uint32_t);
	if (!*seen && evidence == EVIDENCE_GUESS)
		tracer_push(tracer, &tracer->open.guesses, edge);
	else if (!*seen)
		tracer_push(tracer, &reader->edges, edge);
	*seen = true;
}

static bool is_inner_address(const struct tracer *tracer, uint64_t target)
{
	return code_at(tracer->program->code, target).size && tracer_may_own(tracer, target) &&
	       (tracer->extent.covering || !address_set_has(&tracer->program->entries, target));
}

/* Clang points the cases that cannot happen at the end of the function. A copy's table keeps that address. */
static bool is_unreachable_case(const struct tracer *tracer, uint64_t target)
{
	const struct start *function = tracer->extent.covering;

	if (function && function->copy_of)
		function = object_start_at(tracer->object, function->copy_of);
	return function && target == function->end && !tracer_may_own(tracer, target);
}

/* A jump to a row that traps ends the program, whatever else is true of it. */
static bool is_unused_row(const struct tracer *tracer, const struct jump_table *table, uint64_t target)
{
	return table->entry_size == 0 && code_outline(tracer->program->code, target).flow == FLOW_TRAP;
}

/* The copy that a rewriter makes of a switch still has the table of the original. */
static bool is_within_other_function(const struct tracer *tracer, uint64_t target)
{
	const struct object *object = tracer->object;

	return object_extent(object, target).covering &&
	       !address_set_has(&tracer->program->entries, target) && code_at(&object->code, target).size &&
	       object_loads_apart(object, target, tracer->function.address);
}

/* Tells a switch from a table of functions, and from a bounds check that was taken for the table's. */
static bool is_whole_switch(const struct tracer *tracer, const struct jump_table *table)
{
	const struct object *object = tracer->object;
	bool has_inner_target = false;
	uint64_t target;

	if (table->bound.count > MOST_ENTRIES)
		return false;
	for (uint64_t i = 0; i < table->bound.count; i++) {
		if (!jump_table_target(table, object, i, &target))
			return false;
		if (is_inner_address(tracer, target) || is_within_other_function(tracer, target))
			has_inner_target |= target != tracer->function.address;
		else if (!is_unreachable_case(tracer, target) &&
			 !(code_at(&object->code, target).size && object_extent(object, target).covering))
			return false;
	}
	return has_inner_target;
}

static uint64_t read_whole_table(struct table_reader *reader, struct open_jump *jump,
				 const struct jump_table *table)
{
	uint64_t target;

	for (uint64_t i = 0; i < table->bound.count; i++)
		if (jump_table_target(table, reader->tracer->object, i, &target) &&
		    !is_unreachable_case(reader->tracer, target) &&
		    !is_unused_row(reader->tracer, table, target))
			add_target(reader, jump, table, target, EVIDENCE_TABLE);
	return table->bound.count;
}

static void add_taken_address(void *context, uint64_t address)
{
	struct tracer *tracer = context;

	tracer_push(tracer, &tracer->open.taken_addresses, address);
}

/* A function's tables of offsets lie side by side, and it takes each one's address, perhaps further on. */
static uint64_t entries_before_next_table(struct tracer *tracer, const struct jump_table *table)
{
	uint64_t address = tracer->function.address;
	struct span code = code_at(tracer->program->code, address);

	if (!tracer->machine->scan_addresses || !tracer->extent.covering || !table->entry_size ||
	    table->anchor != table->address)
		return UINT64_MAX;
	if (tracer->open.taken_addresses.count == 0) {
		code.size = MIN(code.size, tracer->extent.limit - address);
		tracer->open.work_done += (int64_t)code.size / SCANNED_BYTES_PER_WORK;
		tracer->machine->scan_addresses(code.data, code.size, address, add_taken_address, tracer);
		add_taken_address(tracer, UINT64_MAX);
		sorted_sort(SORTED(&tracer->open.taken_addresses));
	}

	size_t next = sorted_count_below(SORTED(&tracer->open.taken_addresses), table->address + 1);

	return (tracer->open.taken_addresses.items[next] - table->address) / table->entry_size;
}

/* Assembly leaves out the first entries of a table of offsets if its index is never that small. */
static bool may_be_left_out(const struct jump_table *table, uint64_t index)
{
	return index < MOST_UNUSED_ENTRIES && table->entry_size && !table->holds_pointers;
}

/* With block sections, a case that cannot happen is an empty part, where any code may start. */
static bool may_be_empty_part(const struct object *object, uint64_t target, uint64_t room)
{
	return room != UINT64_MAX && code_at(&object->code, target).size;
}

/* Whether an entry belongs to a table of unknown length by more than its look. */
static bool is_sure_entry(const struct tracer *tracer, const struct jump_table *table, uint64_t index)
{
	if (index == 0 && table->entry_size)
		return true;
	return table->holds_pointers && tracer->extent.covering &&
	       object_slot(tracer->object, table->address + index * table->entry_size).kind;
}

struct pad_watch {
	bool first_had_pad;
	unsigned without_pad; /* entries in a row */
};

/* A table that began with a landing pad ends where its targets stop having them. */
static bool pads_have_ended(struct pad_watch *watch, uint64_t index, unsigned pad)
{
	watch->first_had_pad |= index == 0 && (pad & LANDS_JUMP);
	watch->without_pad = pad & LANDS_JUMP ? 0 : watch->without_pad + 1;
	return watch->first_had_pad && watch->without_pad > MOST_ENTRIES_WITHOUT_PAD;
}

/* No table records its length, so this reads on while the entries lead into the function. */
static uint64_t read_open_table(struct table_reader *reader, struct open_jump *jump,
				const struct jump_table *table)
{
	struct tracer *tracer = reader->tracer;
	const struct object *object = tracer->object;
	uint64_t room = entries_before_next_table(tracer, table);
	uint64_t most = MIN(MIN(table->bound.count, MOST_GUESSED_ENTRIES), room);
	struct pad_watch pads = {0};
	bool has_parts = tracer->function.parts.count > 0;
	/* Without a size, the functions that follow look like this one's own code. */
	bool may_lead_to_functions = !tracer->extent.covering && table->holds_pointers && !jump->in_frame;
	uint64_t unused = 0;
	uint64_t count = 0;
	uint64_t target;

	for (; count < most && jump_table_target(table, object, count, &target); count++) {
		if (is_unreachable_case(tracer, target))
			continue;

		bool leads_out = !is_inner_address(tracer, target) || target == tracer->function.address;

		if (leads_out && count == unused && may_be_left_out(table, count)) {
			unused++;
			continue;
		}
		if (leads_out && count > unused && has_parts && may_be_empty_part(object, target, room))
			continue;
		if (leads_out)
			break;
		if (count > 0 && is_unused_row(tracer, table, target))
			continue;

		unsigned pad = code_pad_at(&object->code, target);

		has_parts |= !tracer_is_in_main_part(tracer, target);
		if (may_lead_to_functions && pad != (LANDS_JUMP | LANDS_LINKER_JUMP))
			break;
		if (pads_have_ended(&pads, count, pad))
			break;
		add_target(reader, jump, table, target,
			   is_sure_entry(tracer, table, count) ? EVIDENCE_TABLE : EVIDENCE_GUESS);
	}
	return count == unused ? 0 : count;
}

/* Returns whether the table is known to its end. */
static bool read_table(struct table_reader *reader, struct open_jump *jump, const struct jump_table *table)
{
	struct tracer *tracer = reader->tracer;
	/* A compiler may make a table shorter than its mask allows. Assembly has a row for each value. */
	bool is_masked_rows = table->entry_size == 0 && table->bound.count <= MOST_MASKED_ROWS;
	bool is_whole = (table->bound.is_checked || is_masked_rows) && is_whole_switch(tracer, table);
	uint64_t count =
		is_whole ? read_whole_table(reader, jump, table) : read_open_table(reader, jump, table);

	tracer->open.work_done += (int64_t)count;
	reader->entries_read += count;
	jump->may_have_more_targets |= !is_whole && !table->holds_pointers;
	if (count == 0)
		return false;
	jump->has_table = true;
	tracer_push(tracer, &tracer->function.table_jumps,
		    (struct table_jump){
			    .insn = jump->insn,
			    .table = table->address,
			    .size = count * table->entry_size,
			    .bounded = count == table->bound.count,
		    });
	return is_whole;
}

/* Whether the jump's target is an argument or comes from memory, as that of a tail call does. */
static bool is_pointer(const struct tracer *tracer, const struct insn *jump,
		       const struct search_results *definitions)
{
	for (uint32_t i = 0; i < definitions->count; i++)
		if (definitions->insns[i]->op == OP_ADDRESS || definitions->insns[i]->op == OP_ADD)
			return false;
	return !definitions->at_boundary ||
	       regset_has(tracer->machine->arguments | tracer->machine->linker_registers, jump->target_reg) ||
	       jump->target_reg == tracer->machine->link_register;
}

static void examine_jump(struct table_reader *reader, struct open_jump *jump)
{
	const struct insn *insn = tracer_insn(reader->tracer, jump->insn);
	struct search_results definitions = {.insns = {insn}, .count = 1};
	struct jump_table table;

	if (insn->target_reg != REG_MEMORY)
		search_definitions(&reader->values.search, insn, insn->target_reg,
				   reader->tracer->machine->results, &definitions);
	map_clear(&reader->targets);
	jump->is_from_caller = definitions.at_boundary;
	jump->is_settled = definitions.count && !definitions.incomplete && !definitions.at_boundary;
	jump->adds_only_offsets = jump->is_settled;
	for (uint32_t i = 0; i < definitions.count; i++) {
		bool is_table = jump_table_match(&table, &reader->values, insn, definitions.insns[i]);

		jump->is_settled &= is_table && read_table(reader, jump, &table);
		jump->adds_only_offsets &= is_table && !table.holds_pointers;
	}
	if (!jump->has_table &&
	    jump_table_match_outlined(&table, &reader->values, insn, &reader->tracer->arena))
		read_table(reader, jump, &table);
	jump->may_have_more_targets |= !reader->tracer->extent.covering && !jump->has_table &&
				       !is_pointer(reader->tracer, insn, &definitions);
	if (!jump->has_table && jump->position.stack.sp == STACK_UNKNOWN)
		jump->switches_stack = values_is_on_other_stack(&reader->values, insn);
}

static void open_reader(struct table_reader *reader, struct tracer *tracer)
{
	const struct graph *graph = store_graph(&tracer->store);

	*reader = (struct table_reader){.tracer = tracer, .values = {.object = tracer->object}};
	search_init(&reader->values.search, graph, &tracer->store.graph_arena);
}

/* Tracing moves the instructions, so it must wait until the graph has been read. */
static bool close_reader(struct table_reader *reader)
{
	bool found = reader->edges.count > 0;

	reader->tracer->open.work_done += search_steps_taken(&reader->values.search) / SEARCH_STEPS_PER_WORK;

	vector_for_each (edge, &reader->edges)
		trace_edge(reader->tracer, *edge);
	map_deinit(&reader->targets);
	return found;
}

bool resolve_tables(struct tracer *tracer)
{
	struct table_reader reader;

	if (!has_new_jump(tracer))
		return false;
	open_reader(&reader, tracer);
	for (; tracer->open.examined_jumps < tracer->open.jumps.count; tracer->open.examined_jumps++) {
		if (reader.entries_read > MOST_ENTRIES_AT_ONCE)
			tracer_give_up(tracer, "too many indirect jumps in one function");
		else
			examine_jump(&reader, &tracer->open.jumps.items[tracer->open.examined_jumps]);
	}
	return close_reader(&reader);
}

/* A jump may have been met before the code that loads its table's address. */
bool resolve_late_tables(struct tracer *tracer)
{
	struct table_reader reader;
	size_t tables_before = tracer->function.table_jumps.count;

	if (!has_unexplained_jump(tracer))
		return false;
	open_reader(&reader, tracer);
	vector_for_each (jump, &tracer->open.jumps)
		if (jump_is_unexplained(jump) && reader.entries_read <= MOST_ENTRIES_AT_ONCE)
			examine_jump(&reader, jump);
	close_reader(&reader);
	return tracer->function.table_jumps.count > tables_before;
}

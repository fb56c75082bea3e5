#include "program/builder.h"

#include "base/memory.h"
#include "program/callees.h"
#include "program/stretch.h"

enum {
	LARGEST_WINDOW = 1 << 22,         /* positions, for a function with a size */
	LARGEST_GUESSED_WINDOW = 1 << 16, /* for one without */
	WORK_PER_INSN = 128,              /* bounds the rounds of finding indirect targets */
	SPARE_WORK = 1 << 20,
};

struct function_builder *function_builder_create(const struct program *program)
{
	struct function_builder *builder = memory_zeroed(1, sizeof *builder);

	builder->program = program;
	builder->machine = program->machine;
	builder->unwind.program = program;
	builder->returns.program = program;
	paths_init(&builder->paths, program->machine);
	builder->decoder = decode_cache_create(program->machine, stretch_mark, builder);
	return builder;
}

void function_builder_destroy(struct function_builder *builder)
{
	if (!builder)
		return;
	arena_deinit(&builder->arena);
	arena_deinit(&builder->graph_arena);
	unwind_view_deinit(&builder->unwind);
	return_finder_deinit(&builder->returns);
	memory_free(builder->decoder);
	paths_deinit(&builder->paths);
	vector_deinit(&builder->insns);
	vector_deinit(&builder->exits);
	vector_deinit(&builder->reached_by);
	memory_free(builder->window);
	map_deinit(&builder->far_insns);
	map_deinit(&builder->entered);
	map_deinit(&builder->callee_writes);
	vector_deinit(&builder->links);
	vector_deinit(&builder->runs);
	vector_deinit(&builder->new_callees);
	vector_deinit(&builder->pending);
	vector_deinit(&builder->landing_pads);
	vector_deinit(&builder->dead_ends);
	vector_deinit(&builder->trusted_calls);
	vector_deinit(&builder->guesses);
	vector_deinit(&builder->jumps);
	vector_deinit(&builder->table_jumps);
	vector_deinit(&builder->taken_addresses);
	vector_deinit(&builder->labels);
	map_deinit(&builder->label_set);
	memory_free(builder);
}

struct arena *function_builder_arena(struct function_builder *builder)
{
	return &builder->arena;
}

/* Only the part of the window that the last function used needs clearing. */
static void clear_window(struct function_builder *builder)
{
	unsigned shift = builder->program->code.alignment_shift;
	uint64_t used = 0;

	vector_for_each (run, &builder->runs)
		if (run->end > builder->function.address &&
		    run->start < builder->function.address + builder->window_bytes)
			used = MAX(used, MIN(run->end - builder->function.address, builder->window_bytes));
	if (used)
		memset(builder->window, 0, (((used - 1) >> shift) + 1) * sizeof *builder->window);
}

static void size_window(struct function_builder *builder)
{
	unsigned shift = builder->program->code.alignment_shift;
	uint64_t largest = builder->extent.covering ? LARGEST_WINDOW : LARGEST_GUESSED_WINDOW;

	builder->window_bytes = MIN(builder->extent.limit - builder->function.address, largest << shift);

	size_t needed = (builder->window_bytes >> shift) + 1;

	if (needed > builder->window_capacity) {
		uint32_t *window = memory_zeroed(2 * needed, sizeof *window);

		memory_free(builder->window);
		builder->window = window;
		builder->window_capacity = 2 * needed;
	}
}

static void forget_last_function(struct function_builder *builder)
{
	clear_window(builder);
	arena_reset(&builder->arena);
	paths_reset(&builder->paths);
	map_clear(&builder->far_insns);
	map_clear(&builder->entered);
	map_clear(&builder->label_set);
	if (builder->insns.count) {
		memset(builder->exits.items, BLOCK_STAYS, builder->insns.count);
		memset(builder->reached_by.items, 0, builder->insns.count);
	}
	builder->insns.count = 0;
	builder->links.count = 0;
	builder->runs.count = 0;
	builder->new_callees.count = 0;
	builder->dead_ends.count = 0;
	builder->trusted_calls.count = 0;
	builder->guesses.count = 0;
	builder->jumps.count = 0;
	builder->table_jumps.count = 0;
	builder->taken_addresses.count = 0;
	builder->labels.count = 0;
	builder->examined_jumps = 0;
	builder->reaches_return = false;
	builder->graph_link_count = SIZE_MAX;
	builder->work_done = 0;
}

static void start_function(struct function_builder *builder, uint64_t address, unsigned flags)
{
	struct extent extent = program_extent(builder->program, address);
	const struct start *covering = extent.covering;

	builder->extent = extent;
	builder->function = (struct function){
		.builder = builder,
		.address = address,
		.end = covering ? extent.limit : 0,
		.fde = covering ? covering->fde : NULL,
		.flags = flags | (extent.start ? extent.start->flags : 0) |
			 (covering ? covering->flags & START_GO : 0),
	};
	if (!builder->function.fde)
		builder->function.fde = cfi_table_find(&builder->program->unwind, address);
	size_window(builder);
	unwind_view_reset(&builder->unwind, builder->function.fde);
}

bool builder_may_own(const struct function_builder *builder, uint64_t address)
{
	if (builder_is_in_main_part(builder, address))
		return true;

	struct extent extent = program_extent(builder->program, address);
	const struct start *covering = extent.covering;

	if (map_find(&builder->entered, extent.limit))
		return true;
	return covering && (covering == builder->extent.covering || (covering->flags & START_FRAGMENT));
}

void builder_give_up(struct function_builder *builder, const char *reason)
{
	if (!builder->function.incomplete)
		builder->function.incomplete = reason;
}

void builder_update_graph(struct function_builder *builder)
{
	if (builder->graph_link_count == builder->links.count)
		return;
	builder->graph_link_count = builder->links.count;
	arena_reset(&builder->graph_arena);
	graph_build(&builder->graph, builder->insns.items, builder->exits.items,
		    (uint32_t)builder->insns.count, builder->links.items, (uint32_t)builder->links.count,
		    &builder->graph_arena);
}

static bool follow_indirect_jumps(struct function_builder *builder)
{
	return builder->jumps.count && (indirect_follow_tables(builder) || indirect_follow_labels(builder) ||
					indirect_follow_guesses(builder));
}

static void find_indirect_targets(struct function_builder *builder)
{
	while (follow_indirect_jumps(builder) || indirect_adopt_leftovers(builder)) {
		builder->work_done +=
			(int64_t)(builder->insns.count + builder->links.count + builder->guesses.count);
		if (builder->work_done > SPARE_WORK + WORK_PER_INSN * (int64_t)builder->insns.count) {
			builder_give_up(builder, "too many indirect jumps in one function");
			return;
		}
	}
}

/* Saves no_return.h a walk of its own, which would find the same path. */
static void note_if_it_returns(const struct function_builder *builder)
{
	const struct program *program = builder->program;
	const struct function *function = &builder->function;

	if (builder->reaches_return && builder->extent.start && builder->far_insns.count == 0 &&
	    !function->has_indirect_edges && program->patched_jumps.count == 0 &&
	    !address_set_has(&program->not_returning, function->address))
		address_set_add(&program->returning, function->address);
}

static void trace_function(struct function_builder *builder, uint64_t address, unsigned flags,
			   bool doubts_calls)
{
	forget_last_function(builder);
	start_function(builder, address, flags);
	builder->doubts_calls = doubts_calls;
	trace_edge(builder, (struct pending_edge){address, NO_INSN, EDGE_NEXT, PATH_AT_ENTRY});
	note_if_it_returns(builder);
	find_indirect_targets(builder);
}

const struct function *function_build(struct function_builder *builder, uint64_t address, unsigned flags)
{
	struct function *function = &builder->function;

	builder->bytes = code_at(&builder->program->code, address);
	if (builder->bytes.size == 0)
		return NULL;
	trace_function(builder, address, flags, false);
	if (trace_trusted_wrongly(builder))
		trace_function(builder, address, flags, true);
	indirect_finish(builder);
	if (builder->unwind.damaged)
		builder_give_up(builder, "damaged exception table");

	if (builder_fills_main_part(builder)) {
		builder->runs.items[0].end = builder->extent.limit;
		builder->runs.count = 1;
	}
	function->insns = builder->insns.items;
	function->insn_count = (uint32_t)builder->insns.count;
	function->return_form = paths_return_form(&builder->paths);
	function->runs = builder->runs.items;
	function->run_count = builder->runs.count;
	function->new_callees = builder->new_callees.items;
	function->new_callee_count = builder->new_callees.count;
	function->table_jumps = builder->table_jumps.items;
	function->table_jump_count = builder->table_jumps.count;
	return function;
}

const struct graph *function_graph(const struct function *function)
{
	builder_update_graph(function->builder);
	return &function->builder->graph;
}

regset function_call_writes(const struct function *function, const struct insn *call)
{
	struct function_builder *builder = function->builder;

	if (call->flow != FLOW_CALL)
		return callee_writes(builder->program, call);

	const uint64_t *known = map_find(&builder->callee_writes, insn_target(call));

	if (known)
		return *known;
	return *map_insert(&builder->callee_writes, insn_target(call)) =
		       callee_writes(builder->program, call);
}

bool function_is_frameless(const struct function *function)
{
	regset stack_pointer = regset_of(function->builder->machine->stack_pointer);

	for (const struct insn *insn = function->insns; insn < function->insns + function->insn_count; insn++)
		if (insn->flow != FLOW_RETURN &&
		    (((insn->reads | insn->writes) & stack_pointer) || insn_is_call(insn)))
			return false;
	return true;
}

uint64_t function_shape(const struct function *function)
{
	uint64_t shape = 0;

	/*
	 * Stored baselines hold this hash. It takes in only registers, which no linker chooses, and it
	 * is a sum, so that the order in which the code was found plays no part.
	 */
	for (uint32_t i = 0; i < function->insn_count; i++) {
		const struct insn *insn = &function->insns[i];
		uint64_t registers = htole64(insn->reads << 32 | (insn->writes & REGSET_GENERAL));

		if (insn->op != OP_NOP)
			shape += hash_bytes(HASH_SEED, &registers, sizeof registers);
	}
	return shape;
}

#include "discover/build.h"

#include "discover/resolvers/resolvers.h"
#include "discover/transfers.h"

enum {
	LARGEST_WINDOW = 1 << 22,         /* positions, for a function with a size */
	LARGEST_GUESSED_WINDOW = 1 << 16, /* for one without */
	WORK_PER_INSN = 128,              /* bounds the rounds of resolving */
	SPARE_WORK = 1 << 20,
	/* Enough for one function at its limit on edges to be left incomplete, and not the whole file. */
	EDGES_PER_WORK = 4,
	UNWIND_BYTES_PER_WORK = 4,
	RESOLVING_PER_WORK = 16,
};

/* Surest first. When one has found something, the next round starts from the top. */
static resolver *const resolvers[] = {
	resolve_static_keys,   resolve_tables,           resolve_labels,    resolve_guesses,
	resolve_late_tables,   resolve_held_labels,      resolve_handlers,  resolve_go_recovery,
	resolve_resume_points, resolve_padded_leftovers, resolve_dead_ends, resolve_any_leftovers,
	resolve_joining_ends,
};

struct tracer *tracer_create(const struct program *program)
{
	struct tracer *tracer = memory_zeroed(1, sizeof *tracer);

	tracer->program = tracer->returns.program = program;
	tracer->object = tracer->claims.object = program->object;
	tracer->machine = program->machine;
	store_init(&tracer->store, program);
	return tracer;
}

void tracer_destroy(struct tracer *tracer)
{
	if (!tracer)
		return;
	store_deinit(&tracer->store);
	vector_deinit(&tracer->pending);
	vector_deinit(&tracer->computed);
	map_deinit(&tracer->entered);
	map_deinit(&tracer->label_set);
	map_deinit(&tracer->prospects);
	map_deinit(&tracer->callee_writes);
	unwind_claims_deinit(&tracer->claims);
	return_finder_deinit(&tracer->returns);
	arena_deinit(&tracer->arena);
	memory_free(tracer);
}

static void start_function(struct tracer *tracer, uint64_t address, bool is_guessed)
{
	struct extent extent = object_extent(tracer->object, address);
	const struct start *covering = extent.covering;
	uint64_t window = (uint64_t)(covering ? LARGEST_WINDOW : LARGEST_GUESSED_WINDOW)
			  << tracer->program->code->alignment_shift;

	tracer->extent = extent;
	tracer->open = (struct open_ends){0};
	tracer->function = (struct function){
		.program = tracer->program,
		.address = address,
		.start = extent.start,
		.fde = covering && covering->fde ? covering->fde
						 : cfi_table_find(&tracer->object->unwind, address),
		.is_go = covering && covering->is_go,
		.is_guessed = is_guessed,
		.computed = tracer->computed.items,
		.computed_count = tracer->computed.count,
		.arena = &tracer->arena,
		.store = &tracer->store,
		.claims = &tracer->claims,
		.callee_writes = &tracer->callee_writes,
	};
	arena_reset(&tracer->arena);
	map_clear(&tracer->entered);
	map_clear(&tracer->label_set);
	store_reset(&tracer->store,
		    (struct address_range){address, address + MIN(extent.limit - address, window)});
	unwind_claims_reset(&tracer->claims, tracer->function.fde);
}

static bool resolve_once(struct tracer *tracer)
{
	/* Most have nothing to do, and direct calls let the compiler see that. */
#pragma GCC unroll 16
	for (size_t i = 0; i < ARRAY_LENGTH(resolvers); i++)
		if (resolvers[i](tracer))
			return true;
	return false;
}

/* Saves no_return.h a walk of its own, which would find the same path. */
static void note_if_it_returns(const struct tracer *tracer)
{
	const struct program *program = tracer->program;

	if (program->takes_shortcuts && tracer->open.reaches_return && tracer->extent.start &&
	    tracer->store.far_insns.count == 0 && !tracer->function.has_indirect_edges &&
	    !address_set_has(&program->not_returning, tracer->function.address))
		address_set_add(&program->returning, tracer->function.address);
}

static void trace_function(struct tracer *tracer, uint64_t address, bool is_guessed, bool reads_rows)
{
	const struct insn_store *store = &tracer->store;
	struct open_ends *open = &tracer->open;

	start_function(tracer, address, is_guessed);
	tracer->reads_rows = reads_rows;
	trace_edge(tracer, (struct pending_edge){address, NO_INSN, .position = {STACK_AT_ENTRY, false}});
	note_if_it_returns(tracer);
	while (resolve_once(tracer)) {
		open->work_done += (int64_t)(store->insns.count + store->links.count + open->guesses.count);
		if (open->work_done > SPARE_WORK + WORK_PER_INSN * (int64_t)store->insns.count) {
			tracer_give_up(tracer, "too many indirect jumps in one function");
			tracer->function.implausible = true;
			return;
		}
	}
}

/*
 * Labels explain where a jump may go, but not that it goes nowhere else. With return addresses signed in
 * leaves too, a jump can stay in the function and have no frame.
 */
static bool may_leave(const struct open_jump *jump)
{
	return !jump->in_frame && !jump->has_table && !jump->is_settled &&
	       (!jump->position.is_signed || jump->is_from_caller);
}

/* Only a function's size makes sure that a table's missed entry would leave code over. */
static bool may_go_elsewhere(const struct tracer *tracer, const struct open_jump *jump,
			     const struct block *block)
{
	uint64_t address = tracer_insn(tracer, jump->insn)->address;

	/* longjmp and the unwinder go to places that are known from their other end. Go's scheduler goes
	 * anywhere. */
	if (jump->switches_stack
		    ? tracer->function.is_go
		    : block->exit == BLOCK_TAIL_CALLS && jump->position.stack.sp == STACK_UNKNOWN)
		return true;
	return jump->may_have_more_targets && (!tracer->extent.covering || !jump->has_table) &&
	       !sorted_find(SORTED(&tracer->computed), address);
}

/* Decides how each indirect jump leaves the function, if it does. */
static void close_jumps(struct tracer *tracer)
{
	vector_for_each (jump, &tracer->open.jumps) {
		struct graph *graph = store_graph(&tracer->store);
		struct block *block = &graph->blocks[graph->block_of[jump->insn]];

		if (block->successor_count)
			block->exit = may_leave(jump) ? BLOCK_TAIL_CALLS : BLOCK_STAYS;
		else if (jump->switches_stack)
			block->exit = BLOCK_DIES;
		else if (!jump->in_frame)
			block->exit = BLOCK_TAIL_CALLS;
		else
			tracer_give_up(tracer, "indirect jump with unknown targets");
		if (may_go_elsewhere(tracer, jump, block))
			tracer_doubt(tracer, jump->insn, "indirect jump with unknown targets");
		tracer->store.exits.items[jump->insn] = block->exit;
		tracer->function.has_open_tail_call |= block->exit == BLOCK_TAIL_CALLS;
	}
	if (tracer->open.jumps.count)
		graph_list_exits(store_graph(&tracer->store));
}

const struct function *function_build(struct tracer *tracer, uint64_t address, bool is_guessed)
{
	struct function *function = &tracer->function;

	if (code_at(tracer->program->code, address).size == 0)
		return NULL;
	tracer->computed.count = 0;
	tracer->computes_callees = false;
	trace_function(tracer, address, is_guessed, false);
	if (find_computed_branches(tracer))
		trace_function(tracer, address, is_guessed, false);
	if (rows_doubt_a_call(tracer))
		trace_function(tracer, address, is_guessed, true);
	close_jumps(tracer);
	function->computes_callees = tracer->computes_callees;
	if (tracer->claims.damaged)
		tracer_give_up(tracer, "damaged exception table");
	if (tracer_fills_main_part(tracer)) {
		function->runs.items[0].end = tracer->extent.limit;
		function->runs.count = 1;
	}
	return function;
}

int64_t tracer_work(const struct tracer *tracer)
{
	size_t work = tracer->store.insns.count + tracer->store.links.count / EDGES_PER_WORK +
		      tracer->claims.sites.count;

	/* A check may read the function's own rows, whether or not the tracer did. */
	if (tracer->function.fde)
		work += tracer->function.fde->instructions_size / UNWIND_BYTES_PER_WORK;
	vector_for_each (viewed, &tracer->claims.viewed)
		work += viewed->fde->instructions_size / UNWIND_BYTES_PER_WORK;
	return (int64_t)work + tracer->open.work_done / RESOLVING_PER_WORK;
}

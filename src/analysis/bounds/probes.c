#include "analysis/bounds/probes.h"

#include "analysis/bounds/bounds.h"
#include "analysis/outlined.h"
#include "flow/solver.h"

struct probe_state {
	uint32_t block; /* that the state is about to enter */
	bool is_variable;
	bool is_lost; /* sp came from an unknown place */
	const struct insn *allocation;
	uint64_t allocation_size; /* 0 once the stack has been touched after it */
	const struct insn *last_step;
	const struct insn *probe;
	bool has_called;       /* since sp last moved down */
	bool rests_on_callees; /* see struct stack_gap */
	struct bounds bounds;
};

struct prober {
	const struct object *object;
	const struct machine *machine;
	const struct frame_analysis *frames;
	struct probe_client *client;
	bool trusts_saved_sp; /* see struct bounds */
	bool reporting;
};

static struct quantity *stack_pointer(const struct prober *prober, struct probe_state *state)
{
	return &state->bounds.values[prober->machine->stack_pointer];
}

static uint64_t gap_below(struct quantity address)
{
	if (address.range.low == NO_LOW)
		return GAP_UNBOUNDED;
	return address.range.low < 0 ? (uint64_t)-address.range.low : 0;
}

static bool exceeds_guard(const struct prober *prober, const struct probe_state *state, uint64_t gap)
{
	const struct machine *machine = prober->machine;
	uint64_t overshoot = state->bounds.has_allocated ? machine->probe_overshoot : machine->call_push_size;

	return gap > overshoot && gap - overshoot > prober->client->guard_size;
}

static void report(const struct prober *prober, const struct probe_state *state, const struct insn *use,
		   uint64_t size)
{
	struct stack_gap gap = {
		.allocation = state->allocation ? state->allocation : use,
		.probe = state->probe,
		.use = use,
		.size = size,
		.is_variable = state->is_variable || size == GAP_UNBOUNDED,
		.rests_on_callees = use && size == GAP_UNBOUNDED && state->rests_on_callees,
	};

	if (prober->reporting)
		prober->client->gap(prober->client->context, &gap);
}

static void touch(const struct prober *prober, struct probe_state *state, const struct insn *insn,
		  struct quantity address)
{
	int64_t before = stack_pointer(prober, state)->range.low;

	bounds_touch(&state->bounds, prober->machine, address);
	if (stack_pointer(prober, state)->range.low > before) {
		state->probe = insn;
		state->allocation_size = 0;
	}
}

/* Assembly and JIT compilers probe one whole guard below the entry, taking the caller to have touched sp. */
static bool is_first_probe(const struct prober *prober, const struct probe_state *state,
			   const struct insn *insn, uint64_t gap)
{
	return !state->probe && insn->op == OP_STORE && insn->src == REG_ZERO &&
	       gap == prober->client->guard_size + prober->machine->caller_probe_slack;
}

/* After a finding the stack counts as touched, so that one gap is reported once. */
static void use_stack(const struct prober *prober, struct probe_state *state, const struct insn *insn,
		      struct quantity address, bool touches)
{
	struct quantity sp = *stack_pointer(prober, state);
	uint64_t gap = gap_below(address);

	/* An index that leads out of its array, to below sp, is another kind of fault. */
	if (address.symbol != sp.symbol)
		gap = MIN(gap, gap_below(sp));
	if (exceeds_guard(prober, state, gap) && !is_first_probe(prober, state, insn, gap)) {
		report(prober, state, insn, gap);
		touch(prober, state, insn, sp);
	}
	if (touches)
		touch(prober, state, insn, address);
}

static void check_accesses(const struct prober *prober, struct probe_state *state, const struct insn *insn,
			   const struct insn *site)
{
	const struct machine *machine = prober->machine;

	/* An epilogue that takes sp from an unknown place only reads, and so cannot step over a guard. */
	if (state->is_lost && prober->reporting && (insn->memory.kind & ACCESS_WRITE || insn_is_call(insn)))
		prober->client->is_lost = true;
	if (insn->memory.kind) {
		struct quantity address = bounds_address(&state->bounds, machine, insn);

		if (address.is_stack)
			use_stack(prober, state, site, address, !(insn->memory.kind & ACCESS_MAY_SKIP));
	}
	if (insn_is_call(insn)) {
		struct quantity push = quantity_constant(machine->call_push_size);

		use_stack(prober, state, site, quantity_subtract(*stack_pointer(prober, state), push),
			  machine->call_push_size != 0);
	}
}

/* Starts afresh on a stack that nothing is known about. */
static void lose_stack(const struct prober *prober, struct probe_state *state, const struct insn *insn)
{
	*stack_pointer(prober, state) = (struct quantity){
		.symbol = symbol_mix(insn->address, ENTRY_SYMBOL),
		.range = {0, NO_HIGH},
		.is_stack = true,
	};
	state->is_lost = true;
}

static void check_move(const struct prober *prober, struct probe_state *state, const struct insn *insn,
		       struct quantity old)
{
	struct quantity *sp = stack_pointer(prober, state);
	bool is_variable = sp->subtracts && sp->symbol != old.symbol;

	if (!sp->is_stack || (sp->range.low == NO_LOW && old.range.low != NO_LOW && !is_variable)) {
		lose_stack(prober, state, insn);
		return;
	}
	sp->subtracts = false;
	state->is_lost &= sp->symbol != ENTRY_SYMBOL;
	state->rests_on_callees = insn == state->allocation && state->has_called;
	state->has_called = false;
	if (sp->range.low >= old.range.low)
		return;

	uint64_t size =
		sp->range.low == NO_LOW ? GAP_UNBOUNDED : (uint64_t)old.range.low - (uint64_t)sp->range.low;

	size = MIN(size, gap_below(*sp));
	state->last_step = insn;
	if (size > state->allocation_size) {
		state->allocation = insn;
		state->allocation_size = size;
		state->is_variable = is_variable;
	}
	if (is_variable && exceeds_guard(prober, state, size)) {
		report(prober, state, NULL, gap_below(*sp));
		touch(prober, state, insn, *sp);
	}
}

/* Returns the registers that the call preserves. */
static regset enter_callee(const struct prober *prober, struct probe_state *state, const struct insn *call)
{
	unsigned size = frame_probed_size_register(prober->machine, prober->frames->graph, call);

	state->has_called = true;
	if (size < REG_GENERAL_COUNT)
		touch(prober, state, call,
		      quantity_subtract(*stack_pointer(prober, state), state->bounds.values[size]));
	return prober->machine->callee_saved | regset_of(size);
}

/* Findings name `site`, which is the call if `insn` is outlined. */
static void apply(const struct prober *prober, struct probe_state *state, const struct insn *insn,
		  const struct insn *site)
{
	check_accesses(prober, state, insn, site);

	regset preserved = insn_is_call(insn) ? enter_callee(prober, state, insn) : 0;
	struct quantity old = *stack_pointer(prober, state);

	bounds_step(&state->bounds, prober->machine, insn, preserved);
	if (regset_has(insn->writes, prober->machine->stack_pointer))
		check_move(prober, state, site, old);
}

static void step(void *context, void *state, const struct insn *insn)
{
	const struct prober *prober = context;
	struct outlined outlined;

	if (outlined_read(prober->object, insn, &outlined)) {
		for (unsigned i = 0; i < outlined.count; i++) {
			/* Unknown values are named by address, and each call has its own. */
			outlined.insns[i].address = symbol_mix(insn->address, i);
			apply(prober, state, &outlined.insns[i], insn);
		}
		if (!outlined.ends_in_call)
			return;
	}
	if (insn->flow != FLOW_RETURN)
		apply(prober, state, insn, insn);
}

static void start(void *context, void *state_pointer, const struct block *entry)
{
	const struct prober *prober = context;
	struct probe_state *state = state_pointer;

	(void)entry;
	*state = (struct probe_state){0};
	bounds_start(&state->bounds, prober->machine);
	state->bounds.trusts_saved_sp = prober->trusts_saved_sp;
}

static bool ends_in_call(const struct graph *graph, const struct block *block)
{
	const struct insn *insn = block_last(graph, block);

	while (insn->op == OP_NOP && insn != block_first(graph, block))
		insn--;
	return insn_is_call(insn);
}

/*
 * Whether a call falls into the middle of another path's allocation, where the size is in a scratch
 * register. Then the callee is one that never returns, though nothing in the file says so.
 */
static bool falls_into_allocation(const struct prober *prober, const struct edge *edge)
{
	const struct graph *graph = prober->frames->graph;
	const struct block *block = &graph->blocks[edge->to];
	const struct insn *insn = block_first(graph, block);
	unsigned sp = prober->machine->stack_pointer;
	unsigned size = REG_NONE;

	if (edge->kind != EDGE_NEXT || !ends_in_call(graph, &graph->blocks[edge->from]))
		return false;
	if (insn_is_probe(insn) && insn->memory.base == sp)
		size = insn->memory.index;
	else if (block->count > 1 && insn->op == OP_AND && insn->immediate > 0 && insn[1].dst == sp &&
		 insn[1].src2 == insn->dst)
		size = insn->src;
	if (size == REG_NONE || regset_has(prober->machine->callee_saved, size))
		return false;
	for (uint32_t i = 0; i < block->predecessor_count; i++) {
		const struct edge *other = block_predecessor(graph, block, i);

		if (other->kind == EDGE_TAKEN && !edge_closes_loop(graph, other))
			return true;
	}
	return false;
}

static bool refine(void *context, void *state_pointer, const struct edge *edge)
{
	const struct prober *prober = context;
	const struct graph *graph = prober->frames->graph;
	struct probe_state *state = state_pointer;
	enum insn_condition condition = edge_condition(graph, edge);

	if (falls_into_allocation(prober, edge))
		return false;
	state->block = edge->to;
	for (uint32_t i = 0; i < state->bounds.value_count; i++)
		state->bounds.values[i].growth = 0;
	if (condition != COND_OTHER)
		bounds_assume(&state->bounds, prober->machine, block_last(graph, &graph->blocks[edge->from]),
			      condition);
	return true;
}

static bool join(void *context, void *into_pointer, const void *from_pointer, unsigned loop_rounds)
{
	const struct prober *prober = context;
	struct probe_state *into = into_pointer;
	const struct probe_state *from = from_pointer;
	unsigned sp = prober->machine->stack_pointer;
	bool was_lost = into->is_lost;

	/* Merging with the block's own earlier state would only lose what its symbols relate. */
	if (from->block != 0 && prober->frames->graph->blocks[from->block].predecessor_count == 1) {
		*into = *from;
		return true;
	}
	if (from->bounds.values[sp].range.low < into->bounds.values[sp].range.low) {
		memcpy(into, from, offsetof(struct probe_state, bounds));
		if (loop_rounds > 1 && from->last_step) /* the gap grows with each round */
			into->allocation = from->last_step;
	}
	into->is_lost = was_lost || from->is_lost;
	return bounds_join(&into->bounds, &from->bounds, prober->machine, from->block, loop_rounds != 0) ||
	       into->is_lost != was_lost;
}

static const struct domain domain = {
	.state_size = sizeof(struct probe_state),
	.start = start,
	.step = step,
	.join = join,
	.refine = refine,
};

static void visit_nothing(void *context, const void *state, const struct insn *insn)
{
	(void)context;
	(void)state;
	(void)insn;
}

static bool fits_in_guard(const struct machine *machine, const struct frame_analysis *frames,
			  uint64_t guard_size)
{
	/* Offsets count from above the pushed return address, which leaves room for that of a callee. */
	return frames->is_fixed &&
	       (uint64_t)(machine->caller_probe_slack - (int64_t)frames->lowest_offset) <= guard_size;
}

static bool reloads_sp(const struct machine *machine, const struct graph *graph)
{
	regset loaded = 0;

	for (uint32_t i = 0; i < graph->insn_count; i++) {
		const struct insn *insn = &graph->insns[i];

		if (insn->dst == machine->stack_pointer &&
		    (insn->op == OP_LOAD || (insn->op == OP_COPY && regset_has(loaded, insn->src))))
			return true;
		loaded &= ~insn->writes;
		if (insn->op == OP_LOAD)
			loaded |= regset_of(insn->dst) | regset_of(insn->dst2);
		/* A frame pointer was loaded for the caller, by an epilogue that lies before this code. */
		loaded &= ~regset_of(machine->frame_pointer);
	}
	return false;
}

static bool find_gaps(const struct frame_analysis *frames, struct probe_client *client, bool trusts_saved_sp,
		      struct arena *arena)
{
	const struct program *program = frames->function->program;
	struct prober prober = {program->object, program->machine, frames, client, trusts_saved_sp, false};
	struct solution solution;

	if (!solve(&solution, frames->graph, &domain, &prober, arena))
		return false;
	prober.reporting = true;
	solution_replay(&solution, visit_nothing, NULL);
	return true;
}

struct gap_count {
	unsigned count;
	struct probe_client *client; /* that is told of each gap too, or NULL */
};

static void count_gap(void *context, const struct stack_gap *gap)
{
	struct gap_count *gaps = context;

	gaps->count++;
	if (gaps->client)
		gaps->client->gap(gaps->client->context, gap);
}

/*
 * The code does not say whether a saved sp is the address of the lowest local too. The gaps that exist
 * either way are reported, and the others leave the function undecided.
 */
static bool find_gaps_both_ways(const struct frame_analysis *frames, struct probe_client *client,
				struct arena *arena)
{
	struct gap_count sure = {.client = client};
	struct gap_count possible = {0};
	struct probe_client trusting = {.guard_size = client->guard_size, .context = &sure, .gap = count_gap};
	struct probe_client wary = {.guard_size = client->guard_size, .context = &possible, .gap = count_gap};

	if (!find_gaps(frames, &wary, false, arena))
		return false;
	client->is_lost = wary.is_lost;
	if (possible.count && !find_gaps(frames, &trusting, true, arena))
		return false;
	client->rests_on_saved_sp = possible.count > sure.count;
	return true;
}

bool probes_find_gaps(const struct frame_analysis *frames, struct probe_client *client, struct arena *arena)
{
	const struct program *program = frames->function->program;

	if (program->takes_shortcuts && fits_in_guard(program->machine, frames, client->guard_size))
		return true;
	return reloads_sp(program->machine, frames->graph) ? find_gaps_both_ways(frames, client, arena)
							   : find_gaps(frames, client, false, arena);
}

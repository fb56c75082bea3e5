/* Solves the frame analysis. The solver's state is just a pointer to a frame. */
#include "analysis/frame/tracker.h"
#include "flow/solver.h"

enum {
	MOST_FRAME_BYTES = 128 << 20
};

struct frame *frame_at_call(const struct machine *machine, struct arena *arena)
{
	struct frame *frame = arena_new(arena, struct frame, 1);
	struct frame_slot *slot = arena_new(arena, struct frame_slot, 1);
	struct frame_value sp = {.base = FRAME_CFA, .offset = -machine->call_push_size};

	frame->known = machine->callee_saved | regset_of(machine->link_register);
	frame->intact = machine->callee_saved & ~regset_of(machine->stack_pointer);
	regset_for_each (reg, frame->intact & REGSET_GENERAL)
		frame->registers[reg] = frame_entry_value(reg);
	frame->registers[machine->stack_pointer] = sp;
	*slot = (struct frame_slot){sp, {.base = FRAME_RETURN_ADDRESS}};
	frame->slots = slot;
	frame->lowest_slot = machine->link_register == REG_NONE ? sp.offset : INT32_MAX;
	frame->highest_slot = machine->link_register == REG_NONE ? sp.offset : INT32_MIN;
	if (machine->link_register == REG_NONE)
		frame->slot_count = 1;
	else
		frame->registers[machine->link_register] = slot->value;
	return frame;
}

static void start(void *context, void *state, const struct block *block __attribute__((unused)))
{
	*(const struct frame **)state = ((const struct tracker *)context)->entry;
}

/* Most uses of a known register just load or store a local, away from every slot. */
static bool only_uses_local(const struct frame_analysis *analysis, const struct frame *frame,
			    const struct insn *insn)
{
	const struct memory_access *memory = &insn->memory;

	if (memory->base >= REG_GENERAL_COUNT || insn->writes & frame->known ||
	    (insn->reads & frame->known) != regset_of(memory->base) || insn->src == memory->base ||
	    insn->src2 == memory->base || memory->kind & ACCESS_SCALED)
		return false;

	struct frame_value base = frame->registers[memory->base];
	int64_t offset = base.offset + memory->offset;

	return base.base == FRAME_CFA && offset >= analysis->lowest_offset &&
	       !frame_has_slots_near(frame, offset, offset + memory->size);
}

/* A call changes only scratch registers, and what lies below sp. */
static bool is_harmless_call(const struct tracker *tracker, const struct frame *frame)
{
	const struct machine *machine = tracker->machine;

	return !(frame->known & ~machine->callee_saved) &&
	       frame->registers[machine->stack_pointer].offset <= frame->lowest_slot;
}

static void take_short_step(struct tracker *tracker, const struct insn *insn)
{
	if (insn_is_call(insn)) {
		if (!is_harmless_call(tracker, tracker->frame))
			tracker_step(tracker, insn);
	} else if (!(insn->reads & tracker->frame->known)) {
		tracker_forget_registers(tracker, insn->writes);
	} else if (!only_uses_local(tracker->analysis, tracker->frame, insn)) {
		tracker_step(tracker, insn);
	}
}

/* Gives the frame after the instruction. */
static const struct frame *step(struct tracker *tracker, const struct frame *frame, const struct insn *insn)
{
	if ((insn->memory.kind & ACCESS_READ) && frame_depth_below_stack(tracker->machine, frame, insn) > 0)
		tracker->analysis->reads_below_stack = true;
	tracker_begin(tracker, frame);
	if (tracker->skips_steps)
		take_short_step(tracker, insn);
	else
		tracker_step(tracker, insn);
	return tracker->frame;
}

/* The registers that an instruction must use to matter. A call that writes a link register counts by that. */
static regset watched_registers(const struct tracker *tracker, const struct frame *frame)
{
	bool watches_calls = tracker->skips_steps && !is_harmless_call(tracker, frame);

	return frame->known | (watches_calls ? regset_of(tracker->machine->link_register) : 0);
}

static void step_block(void *context, void *state, const struct block *block)
{
	struct tracker *tracker = context;
	const struct frame *frame = *(const struct frame **)state;
	const struct frame **before = &tracker->analysis->before[block->first];
	const struct insn *insn = block_first(tracker->analysis->graph, block);
	bool sees_all_calls = tracker->machine->link_register == REG_NONE || !tracker->skips_steps;
	regset watched = watched_registers(tracker, frame);

	for (const struct insn *end = insn + block->count; insn != end; insn++) {
		*before++ = frame;
		if (!((insn->reads | insn->writes) & watched) && !tracker->thorough &&
		    !(sees_all_calls && insn_is_call(insn)))
			continue;
		frame = step(tracker, frame, insn);
		watched = watched_registers(tracker, frame);
	}
	*(const struct frame **)state = frame;
}

static struct frame_value join_values(struct frame_value left, struct frame_value right)
{
	if (frame_value_equal(left, right))
		return left;
	if (frame_value_is_stack(left) && frame_value_is_stack(right))
		return (struct frame_value){.base = FRAME_MIXED};
	if (left.base == FRAME_RETURN_ADDRESS && right.base == FRAME_RETURN_ADDRESS)
		return (struct frame_value){.base = FRAME_RETURN_ADDRESS, .signing = FRAME_MAYBE_SIGNED};
	return (struct frame_value){0};
}

static void join_slots(struct tracker *tracker, const struct frame *into, const struct frame *from)
{
	struct frame_slot kept[MOST_FRAME_SLOTS];
	uint32_t count = 0;
	bool changed = false;

	for (uint32_t i = 0; i < into->slot_count; i++) {
		struct frame_slot slot = into->slots[i];
		struct frame_value value = join_values(slot.value, frame_load(from, slot.address));

		changed |= !frame_value_equal(value, slot.value);
		if (value.base != FRAME_UNKNOWN)
			kept[count++] = (struct frame_slot){slot.address, value};
	}
	if (changed)
		tracker_set_slots(tracker, kept, count);
}

static bool join(void *context, void *into_state, const void *from_state, unsigned loop_rounds)
{
	struct tracker *tracker = context;
	const struct frame *into = *(const struct frame **)into_state;
	const struct frame *from = *(const struct frame *const *)from_state;

	(void)loop_rounds;
	if (into == from)
		return false;
	tracker_begin(tracker, into);
	tracker_forget_registers(tracker, ~from->known);
	regset_for_each (reg, into->known & from->known & ~(into->intact & from->intact) & REGSET_GENERAL) {
		if (!frame_value_equal(into->registers[reg], from->registers[reg]))
			tracker_set_register(tracker, reg,
					     join_values(into->registers[reg], from->registers[reg]));
	}
	if (into->slots != from->slots || into->slot_count > from->slot_count)
		join_slots(tracker, into, from);
	tracker_add_untraced(tracker, from->untraced);
	*(const struct frame **)into_state = tracker->frame;
	return tracker->frame != into;
}

/* The register that the block's branch compares with sp, or REG_NONE. */
static unsigned compared_with_stack_pointer(const struct graph *graph, const struct block *block, unsigned sp)
{
	regset written = 0;

	if (!(block_last(graph, block)->attributes & INSN_READS_FLAGS))
		return REG_NONE;
	for (const struct insn *insn = block_last(graph, block); insn-- != block_first(graph, block);) {
		written |= insn->writes;
		if (!(insn->attributes & INSN_WRITES_FLAGS))
			continue;
		if (insn->op != OP_SUB || insn->shift || insn->extend || insn->reads & written)
			return REG_NONE;
		if (insn->src == sp)
			return insn->src2;
		return insn->src2 == sp ? insn->src : REG_NONE;
	}
	return REG_NONE;
}

/* Whether the block that tests a short loop, or the loop's other block, writes the register. */
static bool loop_moves(const struct graph *graph, const struct block *test, unsigned reg)
{
	regset writes = test->writes;

	for (uint32_t i = 0; i < test->predecessor_count; i++)
		if (edge_closes_loop(graph, block_predecessor(graph, test, i)))
			writes |= graph->blocks[block_predecessor(graph, test, i)->from].writes;
	for (uint32_t i = 0; i < test->successor_count; i++)
		if (edge_closes_loop(graph, block_successor(graph, test, i)))
			writes |= graph->blocks[block_successor(graph, test, i)->to].writes;
	return regset_has(writes, reg);
}

/* A probe loop ends when sp equals its target. */
static void leave_probe_loop(struct tracker *tracker, const struct edge *edge)
{
	const struct graph *graph = tracker->analysis->graph;
	unsigned sp = tracker->machine->stack_pointer;
	unsigned other = compared_with_stack_pointer(graph, &graph->blocks[edge->from], sp);
	struct frame_value target = frame_register(tracker->frame, other);

	if (frame_value_is_place(target) && loop_moves(graph, &graph->blocks[edge->from], sp))
		tracker_set_register(tracker, sp, target);
}

static void enter_landing_pad(struct tracker *tracker, const struct edge *edge)
{
	unsigned sp = tracker->machine->stack_pointer;

	tracker_set_register(
		tracker, sp,
		frame_value_add(tracker->frame->registers[sp], tracker->pushed_arguments[edge->from], 0));
}

static bool refine(void *context, void *state, const struct edge *edge)
{
	struct tracker *tracker = context;
	const struct frame **frame = state;

	tracker_begin(tracker, *frame);
	if (edge->kind == EDGE_EXCEPTION && tracker->pushed_arguments)
		enter_landing_pad(tracker, edge);
	else if (edge_condition(tracker->analysis->graph, edge) == COND_EQUAL)
		leave_probe_loop(tracker, edge);
	*frame = tracker->frame;
	return true;
}

static const struct domain plain_domain = {
	.state_size = sizeof(struct frame *),
	.start = start,
	.join = join,
	.step_block = step_block,
};

static const struct domain refining_domain = {
	.state_size = sizeof(struct frame *),
	.start = start,
	.join = join,
	.step_block = step_block,
	.refine = refine,
};

static bool attempt(struct tracker *tracker, const struct domain *domain)
{
	struct solution solution;

	tracker->skips_steps = !tracker->thorough && tracker->function->program->takes_shortcuts;
	tracker->analysis->is_fixed = true;
	tracker->analysis->lowest_offset = tracker->entry->registers[tracker->machine->stack_pointer].offset;
	tracker->analysis->sp_bits = (uint32_t)tracker->analysis->lowest_offset;
	return solve(&solution, tracker->analysis->graph, domain, tracker, tracker->arena) &&
	       tracker->bytes_left >= 0;
}

static struct frame_analysis *analyse(const struct function *function, const struct frame *entry,
				      bool forgets_popped)
{
	const struct program *program = function->program;
	struct arena *arena = function->arena;
	const struct graph *graph = function_graph(function);
	struct frame_analysis *analysis = arena_new(arena, struct frame_analysis, 1);
	struct tracker tracker = {
		.object = program->object,
		.entry = entry,
		.function = function,
		.machine = program->machine,
		.analysis = analysis,
		.arena = arena,
		.bytes_left = MOST_FRAME_BYTES,
		.forgets_popped = forgets_popped,
	};

	analysis->function = function;
	analysis->graph = graph;
	analysis->entry = entry;
	analysis->before = arena_allocate(arena, graph->insn_count, sizeof(struct frame *));
	if (program->machine->pushes_arguments && function->fde && function->fde->lsda)
		tracker.pushed_arguments = find_pushed_arguments(program->object, graph, arena);
	if (!function->calls_outlined) {
		if (!attempt(&tracker, tracker.pushed_arguments ? &refining_domain : &plain_domain))
			return NULL;
		if (analysis->is_fixed)
			return analysis;
	}
	tracker.thorough = true;
	return attempt(&tracker, &refining_domain) ? analysis : NULL;
}

struct frame_analysis *frame_analyse(const struct function *function, const struct frame *entry)
{
	return analyse(function, entry, false);
}

struct frame_analysis *frame_analyse_strictly(const struct frame_analysis *lenient)
{
	return analyse(lenient->function, lenient->entry, true);
}

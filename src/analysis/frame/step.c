/* What one instruction does to a frame. */
#include "analysis/frame/tracker.h"
#include "analysis/outlined.h"

enum {
	SLOTS_KEPT_FOR_SAVES = 24, /* spilled addresses must leave room for the caller's registers */
};

static const struct frame_value unknown = {0};
static const struct frame_value mixed = {.base = FRAME_MIXED};

static bool is_callers(struct frame_value value)
{
	return value.base >= FRAME_RETURN_ADDRESS;
}

static bool is_plain_constant(struct frame_value value)
{
	return value.base == FRAME_CONSTANT && value.scaled == 0;
}

static struct frame_value constant(const struct tracker *tracker, int64_t number)
{
	if (!tracker->thorough)
		return unknown;
	return frame_value_add((struct frame_value){.base = FRAME_CONSTANT}, number, 0);
}

/* Memory */

struct frame_value frame_address(const struct frame *frame, const struct insn *insn)
{
	const struct memory_access *memory = &insn->memory;
	struct frame_value base = frame_register(frame, memory->base);

	if (!memory->kind || !frame_value_is_stack(base))
		return unknown;
	if (memory->index != REG_NONE || memory->kind & ACCESS_SCATTERED)
		return mixed;
	if (memory->kind & ACCESS_SCALED)
		return frame_value_add(base, 0, memory->offset);
	return frame_value_add(base, memory->offset, 0);
}

int64_t frame_depth_below_stack(const struct machine *machine, const struct frame *frame,
				const struct insn *insn)
{
	if (insn->memory.base == machine->stack_pointer && insn->memory.offset >= 0)
		return 0;

	struct frame_value sp = frame->registers[machine->stack_pointer];
	struct frame_value address = frame_address(frame, insn);

	if (!frame_value_is_place(sp) || address.base != sp.base || address.scaled != sp.scaled ||
	    insn->memory.writeback == machine->stack_pointer)
		return 0;
	return (int64_t)sp.offset - address.offset - machine->red_zone;
}

/* Drops the slots that overlap the bytes from `start` to `end`, counted like `place`. */
static void drop_slots(struct tracker *tracker, struct frame_value place, int64_t start, int64_t end)
{
	const struct frame *frame = tracker->frame;
	struct frame_slot kept[MOST_FRAME_SLOTS];
	uint32_t count = 0;

	if (!frame_has_slots_near(frame, start, end))
		return;
	for (uint32_t i = 0; i < frame->slot_count; i++) {
		struct frame_value address = frame->slots[i].address;

		if (address.offset >= end || (int64_t)address.offset + SLOT_SIZE <= start ||
		    address.base != place.base || address.scaled != place.scaled)
			kept[count++] = frame->slots[i];
	}
	if (count != frame->slot_count)
		tracker_set_slots(tracker, kept, count);
}

static void lose_trace(struct tracker *tracker, struct frame_value value)
{
	if (value.base == FRAME_RETURN_ADDRESS)
		tracker_add_untraced(tracker, regset_of(tracker->machine->link_register));
	else if (value.base >= FRAME_ENTRY_VALUE)
		tracker_add_untraced(tracker, regset_of(value.base - FRAME_ENTRY_VALUE));
}

static void save(struct tracker *tracker, struct frame_value address, struct frame_value value)
{
	uint32_t count = tracker->frame->slot_count;

	if (!is_callers(value) && (!tracker->thorough || !frame_value_is_stack(value) ||
				   count >= MOST_FRAME_SLOTS - SLOTS_KEPT_FOR_SAVES))
		return;
	if (frame_value_is_stack(address) && value.base >= FRAME_ENTRY_VALUE)
		tracker->analysis->kept |= regset_of(value.base - FRAME_ENTRY_VALUE);
	if (!frame_value_is_place(address) || count == MOST_FRAME_SLOTS) {
		lose_trace(tracker, value);
		return;
	}
	tracker_add_slot(tracker, (struct frame_slot){address, value});
}

static void write_memory(struct tracker *tracker, const struct insn *insn, struct frame_value address)
{
	const struct frame *before = tracker->frame;
	const struct memory_access *memory = &insn->memory;

	if (frame_value_is_place(address) && !(memory->kind & ACCESS_SCALED) && !insn_is_probe(insn))
		drop_slots(tracker, address, address.offset, (int64_t)address.offset + memory->size);
	if (insn->op != OP_STORE) {
		regset data = insn->reads & ~regset_of(memory->base) & ~regset_of(memory->index);

		regset_for_each (reg, data & before->known)
			lose_trace(tracker, frame_register(before, reg));
	} else if (insn->width >= SLOT_SIZE) {
		save(tracker, address, frame_register(before, insn->src));
		save(tracker, frame_value_add(address, insn->width, 0), frame_register(before, insn->src2));
	}
}

static struct frame_value load(const struct frame *frame, const struct insn *insn, struct frame_value address)
{
	if (insn->width < SLOT_SIZE || !frame_value_is_place(address))
		return unknown;
	return frame_load(frame, address);
}

/* Arithmetic */

/* Frees a base for a new meaning: what was counted from it is now just somewhere on the stack. */
static struct frame_value renew_base(struct tracker *tracker, unsigned base)
{
	const struct frame *frame = tracker->frame;
	struct frame_slot kept[MOST_FRAME_SLOTS];
	uint32_t count = 0;

	for (uint32_t i = 0; i < frame->slot_count; i++) {
		struct frame_slot slot = frame->slots[i];

		if (slot.address.base == base) {
			lose_trace(tracker, slot.value);
			continue;
		}
		if (slot.value.base == base)
			slot.value = mixed;
		kept[count++] = slot;
	}
	if (count != frame->slot_count || memcmp(kept, frame->slots, count * sizeof(*kept)) != 0)
		tracker_set_slots(tracker, kept, count);
	regset_for_each (reg, frame->known & REGSET_GENERAL) {
		if (frame->registers[reg].base == base)
			tracker_set_register(tracker, reg, mixed);
	}
	return (struct frame_value){.base = (uint8_t)base};
}

/* Multiplies a constant; an address or a caller's value survives only a factor of one. */
static struct frame_value times(struct frame_value value, int64_t factor)
{
	if (factor == 1)
		return value;
	if (value.base != FRAME_CONSTANT || factor != (int32_t)factor)
		return unknown;
	return frame_value_add((struct frame_value){.base = FRAME_CONSTANT}, value.offset * factor,
			       value.scaled * factor);
}

static struct frame_value shifted(const struct frame *frame, const struct insn *insn, unsigned reg)
{
	struct frame_value value = frame_register(frame, reg);

	if (insn->extend != EXTEND_NONE &&
	    (!is_plain_constant(value) || extend_value(value.offset, insn->extend) != (uint64_t)value.offset))
		return unknown;
	return insn->shift < 32 ? times(value, (int64_t)1 << insn->shift) : unknown;
}

static struct frame_value operand(const struct frame *frame, const struct insn *insn)
{
	struct frame_value zero = {.base = FRAME_CONSTANT};

	return frame_value_add(insn->src2 == REG_NONE ? zero : shifted(frame, insn, insn->src2),
			       insn->immediate, 0);
}

static struct frame_value sum(struct frame_value left, struct frame_value right)
{
	if (right.base == FRAME_CONSTANT)
		return frame_value_add(left, right.offset, right.scaled);
	if (left.base == FRAME_CONSTANT)
		return frame_value_add(right, left.offset, left.scaled);
	return frame_value_is_stack(left) != frame_value_is_stack(right) ? mixed : unknown;
}

static struct frame_value difference(struct frame_value left, struct frame_value right)
{
	return frame_value_is_stack(right) ? unknown : sum(left, times(right, -1));
}

static struct frame_value masked(struct tracker *tracker, struct frame_value value, struct frame_value mask)
{
	const struct machine *machine = tracker->machine;
	const struct frame_value *registers = tracker->frame->registers;

	if (!frame_value_is_stack(value) || !is_plain_constant(mask) || mask.offset >= 0)
		return unknown;
	/* Aligning a pointer to a local must not take the base away from a realigned frame. */
	if (value.base != FRAME_CFA || registers[machine->stack_pointer].base != FRAME_CFA)
		return mixed;
	return renew_base(tracker, FRAME_ALIGNED);
}

static struct frame_value inserted(const struct tracker *tracker, const struct insn *insn,
				   struct frame_value value)
{
	uint64_t kept = (uint64_t)value.offset & ~((uint64_t)UINT16_MAX << insn->shift);

	if (!is_plain_constant(value))
		return unknown;
	return constant(tracker, (int64_t)(kept | (uint64_t)insn->immediate << insn->shift));
}

static bool uses_pc_modifier(const struct graph *graph, const struct insn *insn)
{
	if (insn->attributes & INSN_PC_MODIFIER)
		return true;
	return insn != graph->insns && insn_end(insn - 1) == insn->address && insn[-1].op == OP_OTHER &&
	       insn[-1].attributes & INSN_PC_MODIFIER;
}

static struct frame_value with_signing(struct frame_value value, unsigned signing)
{
	if (value.base != FRAME_RETURN_ADDRESS)
		return unknown;
	value.signing = (uint8_t)signing;
	return value;
}

/* The new value of `dst`, as if the operation were 64 bits wide. */
static struct frame_value compute(struct tracker *tracker, const struct insn *insn)
{
	const struct frame *frame = tracker->frame;
	struct frame_value source =
		insn->src == REG_NONE ? constant(tracker, 0) : frame_register(frame, insn->src);

	switch (insn->op) {
	case OP_COPY:
		return shifted(frame, insn, insn->src);
	case OP_CONSTANT:
		return constant(tracker, insn->immediate);
	case OP_INSERT:
		return inserted(tracker, insn, source);
	case OP_ADD:
		return sum(source, operand(frame, insn));
	case OP_SUB:
		return difference(source, operand(frame, insn));
	case OP_ADD_SCALED:
		return frame_value_add(source, 0, insn->immediate);
	case OP_AND:
		return masked(tracker, source, operand(frame, insn));
	case OP_MULTIPLY:
		if (source.base == FRAME_CONSTANT && is_plain_constant(operand(frame, insn)))
			return times(source, operand(frame, insn).offset);
		return is_plain_constant(source) ? times(operand(frame, insn), source.offset) : unknown;
	case OP_SIGN:
		return with_signing(frame_register(frame, insn->dst),
				    uses_pc_modifier(tracker->analysis->graph, insn) ? FRAME_SIGNED_WITH_PC
										     : FRAME_SIGNED);
	case OP_AUTHENTICATE:
		/* It must have been reloaded from a place that could not be told. */
		if (insn->dst == tracker->machine->link_register && !regset_has(frame->known, insn->dst))
			tracker_add_untraced(tracker, regset_of(insn->dst));
		return with_signing(frame_register(frame, insn->dst), FRAME_UNSIGNED);
	case OP_STRIP:
		return with_signing(frame_register(frame, insn->dst), FRAME_UNSIGNED);
	default:
		return unknown;
	}
}

static bool steps_by_constant(const struct frame *frame, const struct insn *insn)
{
	if (insn->src != insn->dst)
		return false;
	return insn->op == OP_ADD_SCALED ||
	       ((insn->op == OP_ADD || insn->op == OP_SUB) && operand(frame, insn).base == FRAME_CONSTANT);
}

static void write_result(struct tracker *tracker, const struct insn *insn)
{
	const struct frame *before = tracker->frame;
	struct frame_value value = compute(tracker, insn);

	if (insn->width < SLOT_SIZE && (value.base != FRAME_CONSTANT || value.offset < 0 || value.scaled < 0))
		value = unknown;
	if (insn->dst == tracker->machine->stack_pointer && value.base == FRAME_MIXED &&
	    !steps_by_constant(before, insn))
		value = renew_base(tracker, FRAME_MOVED);
	/* Far locals are reached by adding a constant in a register, which only the thorough attempt knows.
	 */
	if (!tracker->thorough && value.base == FRAME_MIXED &&
	    tracker->analysis->lowest_offset < -tracker->machine->farthest_immediate)
		tracker->analysis->is_fixed = false;
	tracker_set_register(tracker, insn->dst, value);
}

/* Calls */

/*
 * Assembly returns through a scratch register only if it knows that its callees leave that alone:
 *
 *	mov x15, x30
 *	blr x5
 *	ret x15
 *
 * See tests/rewrite/repair/aarch64/parked-return.s.
 */
static bool is_returned_through(const struct graph *graph, unsigned reg)
{
	for (uint32_t i = 0; i < graph->leaving_count; i++) {
		const struct block *block = graph_leaving_block(graph, i);

		if (block->exit == BLOCK_RETURNS && block_last(graph, block)->target_reg == reg)
			return true;
	}
	return false;
}

static regset clobbered_by_call(const struct tracker *tracker, const struct insn *call)
{
	const struct frame *frame = tracker->frame;
	const struct graph *graph = tracker->analysis->graph;
	regset clobbered = frame->known & ~tracker->machine->callee_saved;
	regset parked = 0;

	if (tracker->thorough)
		clobbered &= ~regset_of(frame_probed_size_register(tracker->machine, graph, call));
	/* Outlined code is called with the return address parked in a scratch register. */
	regset_for_each (reg, clobbered)
		parked |= frame_register(frame, reg).base == FRAME_RETURN_ADDRESS ? regset_of(reg) : 0;
	if (!clobbered || !(tracker->thorough || parked))
		return clobbered;

	regset writes = function_call_writes(tracker->function, call);

	regset_for_each (reg, writes == ~(regset)0 ? parked : 0)
		writes &= is_returned_through(graph, reg) ? ~regset_of(reg) : ~(regset)0;
	return clobbered & writes;
}

unsigned frame_probed_size_register(const struct machine *machine, const struct graph *graph,
				    const struct insn *call)
{
	const struct insn *next = call + 1;

	if (call == block_last(graph, graph_block_of(graph, call)) || next->op != OP_SUB ||
	    next->dst != machine->stack_pointer || regset_has(machine->callee_saved, next->src2))
		return REG_NONE;
	/* A callee's result can be a size too. A probe routine gets the size that it gives back. */
	for (const struct insn *insn = call; insn-- != block_first(graph, graph_block_of(graph, call));) {
		if (insn_is_call(insn))
			break;
		if (regset_has(insn->writes, next->src2))
			return next->src2;
	}
	return REG_NONE;
}

/* Returns whether that was all that the call does. */
static bool step_outlined(struct tracker *tracker, const struct insn *call)
{
	struct outlined outlined;

	if (!outlined_read(tracker->object, call, &outlined))
		return false;
	tracker_forget_registers(tracker, call->writes);
	for (unsigned i = 0; i < outlined.count; i++) {
		tracker_begin(tracker, tracker->frame);
		tracker_step(tracker, &outlined.insns[i]);
	}
	return !outlined.ends_in_call;
}

static void step_call(struct tracker *tracker, const struct insn *call)
{
	if (tracker->function->calls_outlined && step_outlined(tracker, call))
		return;

	struct frame_value sp = tracker->frame->registers[tracker->machine->stack_pointer];

	if (tracker->frame->known & ~tracker->machine->callee_saved) {
		tracker_forget_registers(tracker, regset_of(tracker->machine->link_register));
		tracker_forget_registers(tracker, clobbered_by_call(tracker, call));
	}
	if (frame_value_is_place(sp))
		drop_slots(tracker, sp, INT64_MIN, sp.offset);
}

/* The software shadow call stack gets a second copy of the return address, and gives that back. */
static bool step_shadow_stack(struct tracker *tracker, const struct insn *insn)
{
	const struct machine *machine = tracker->machine;
	const struct frame *frame = tracker->frame;

	if (machine->shadow_stack_register == REG_NONE ||
	    insn->memory.writeback != machine->shadow_stack_register)
		return false;
	if (insn->op == OP_STORE && insn->src == machine->link_register &&
	    frame->registers[insn->src].base == FRAME_RETURN_ADDRESS) {
		tracker->shadowed = frame->registers[insn->src];
		/* Only the thorough attempt looks at a load that reads no known register. */
		tracker->analysis->is_fixed &= tracker->thorough;
		return true;
	}
	if (insn->op != OP_LOAD || insn->dst != machine->link_register || insn->dst2 != REG_NONE)
		return false;
	tracker_set_register(tracker, insn->dst, tracker->shadowed);
	return true;
}

/* Returns the registers that it has dealt with. */
static regset step_memory(struct tracker *tracker, const struct insn *insn)
{
	const struct frame *before = tracker->frame;
	const struct memory_access *memory = &insn->memory;
	struct frame_value base = frame_register(before, memory->base);
	struct frame_value address = frame_address(before, insn);
	regset done = regset_of(memory->writeback);

	if (step_shadow_stack(tracker, insn))
		return insn->writes;
	if (address.base == FRAME_CFA)
		tracker->analysis->lowest_offset = MIN(tracker->analysis->lowest_offset, address.offset);
	if (memory->kind & ACCESS_WRITE)
		write_memory(tracker, insn, address);
	if (done) {
		bool follows = frame_value_is_stack(base) && !(memory->kind & ACCESS_STEP_UNKNOWN);

		tracker_set_register(tracker, memory->writeback,
				     follows ? frame_value_add(base, insn->immediate, 0) : unknown);
	}
	if (insn->op != OP_LOAD)
		return done;
	tracker_set_register(tracker, insn->dst, load(before, insn, address));
	if (insn->dst2 != REG_NONE)
		tracker_set_register(tracker, insn->dst2,
				     load(before, insn, frame_value_add(address, insn->width, 0)));
	return done | regset_of(insn->dst) | regset_of(insn->dst2);
}

/* An operation that is not understood, such as xchg, may bring an entry value back to its register. */
static void note_possible_restores(struct tracker *tracker, const struct insn *insn)
{
	regset_for_each (reg,
			 insn->reads & tracker->frame->known & ~tracker->frame->intact & REGSET_GENERAL) {
		struct frame_value value = tracker->frame->registers[reg];

		if (value.base >= FRAME_ENTRY_VALUE)
			tracker->analysis->kept |= insn->writes & regset_of(value.base - FRAME_ENTRY_VALUE);
	}
}

static void forget_popped(struct tracker *tracker, struct frame_value old_sp)
{
	struct frame_value sp = tracker->frame->registers[tracker->machine->stack_pointer];

	if (frame_value_is_place(sp) && (sp.base != old_sp.base || sp.offset > old_sp.offset))
		drop_slots(tracker, sp, sp.base == old_sp.base ? old_sp.offset : INT64_MIN, sp.offset);
}

void tracker_step(struct tracker *tracker, const struct insn *insn)
{
	struct frame_value old_sp = tracker->frame->registers[tracker->machine->stack_pointer];
	regset left = insn->writes;

	if (insn_is_call(insn)) {
		step_call(tracker, insn);
		return;
	}
	if (insn->flow == FLOW_RETURN)
		return;
	if (insn->op == OP_OTHER)
		note_possible_restores(tracker, insn);
	if (insn->memory.kind)
		left &= ~step_memory(tracker, insn);
	if (regset_has(left & REGSET_GENERAL, insn->dst)) {
		write_result(tracker, insn);
		left &= ~regset_of(insn->dst);
	}
	if (left & tracker->frame->known)
		tracker_forget_registers(tracker, left);
	if (tracker->forgets_popped)
		forget_popped(tracker, old_sp);
}

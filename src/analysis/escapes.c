#include "analysis/escapes.h"

enum {
	MOST_COPIES = 32
};

struct escape_search {
	const struct machine *machine;
	/* Compilers guard neither a parameter whose address is taken, nor the copy that a call by value
	 * makes. */
	struct frame_value copies[MOST_COPIES];
	unsigned copy_count;
};

static void add_copy(struct escape_search *search, struct frame_value address)
{
	if (frame_value_is_place(address) && search->copy_count < MOST_COPIES)
		search->copies[search->copy_count++] = address;
}

static void find_copies(struct escape_search *search, const struct frame_analysis *frames)
{
	const struct graph *graph = frames->graph;
	regset parameters = search->machine->arguments;
	regset loaded = 0; /* vectors that hold what was read from memory */

	for (const struct insn *insn = graph->insns; insn < graph->insns + graph->insn_count; insn++) {
		bool copies_parameter = insn->op == OP_COPY && regset_has(parameters, insn->src);

		if (insn->op == OP_STORE) {
			struct frame_value address = frame_address(frame_before(frames, insn), insn);

			if (regset_has(parameters | loaded, insn->src))
				add_copy(search, address);
			if (regset_has(parameters, insn->src2))
				add_copy(search, frame_value_add(address, insn->width, 0));
		}
		parameters &= insn_is_call(insn) ? search->machine->callee_saved : ~insn->writes;
		parameters |= copies_parameter ? regset_of(insn->dst) : 0;
		loaded &= ~insn->writes;
		/* A constant comes from a pool, at an offset from its page. */
		if (insn->op == OP_LOAD && (insn->dst2 != REG_NONE || insn->memory.offset == 0))
			loaded |= insn->writes & ~REGSET_GENERAL;
	}
}

/* What lies above the CFA is the caller's, and the frame pointer itself names no local. */
static bool is_local(const struct escape_search *search, const struct frame *frame, unsigned reg)
{
	struct frame_value value = frame_register(frame, reg);

	if (!frame_value_is_stack(value) || frame_load(frame, value).base >= FRAME_RETURN_ADDRESS)
		return false;
	for (unsigned i = 0; i < search->copy_count; i++)
		if (frame_value_equal(search->copies[i], value))
			return false;
	return value.base != FRAME_CFA || value.offset < -search->machine->call_push_size;
}

static bool passes_local(const struct escape_search *search, const struct frame *frame)
{
	regset_for_each (reg, frame->known & search->machine->arguments)
		if (is_local(search, frame, reg))
			return true;
	return false;
}

/* va_start() stores the address of the arguments on the stack, and those of its own array beside it. */
static bool is_cfa(struct frame_value value)
{
	return frame_value_equal(value, (struct frame_value){.base = FRAME_CFA});
}

static bool writes_through_local(const struct escape_search *search, const struct frame *frame,
				 const struct insn *insn)
{
	struct frame_value address = frame_address(frame, insn);

	/* A loop that probes the stack writes at sp itself. */
	if (address.base == FRAME_MIXED)
		return insn->memory.base != search->machine->stack_pointer || insn->memory.index != REG_NONE;
	if (insn->op == OP_STORE &&
	    (is_cfa(frame_register(frame, insn->src)) || is_cfa(frame_register(frame, insn->src2))))
		return true;
	return !frame_value_is_stack(address) && insn->op == OP_STORE &&
	       (is_local(search, frame, insn->src) || is_local(search, frame, insn->src2));
}

const struct insn *escapes_find(const struct frame_analysis *frames)
{
	struct escape_search search = {.machine = frames->function->program->machine};
	const struct graph *graph = frames->graph;

	find_copies(&search, frames);
	for (const struct insn *insn = graph->insns; insn < graph->insns + graph->insn_count; insn++) {
		const struct frame *frame = frame_before(frames, insn);

		if (insn_is_call(insn) ? passes_local(&search, frame)
				       : (insn->memory.kind & ACCESS_WRITE) &&
						 writes_through_local(&search, frame, insn))
			return insn;
	}
	return NULL;
}

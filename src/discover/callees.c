#include "discover/callees.h"

#include "discover/callee_names.h"
#include "discover/thunks.h"

enum {
	LONGEST_STUB = 8,       /* instructions: a pad, the address in two parts, a load, an authentication */
	LONGEST_SLOT_LOAD = 16, /* instructions from an adrp to the branch */
	LONGEST_CALLEE = 4096,  /* instructions */
	MOST_CALLEE_BRANCHES = 64,
	LONGEST_CONTEXT_SAVE = 16, /* instructions */
	FEWEST_CONTEXT_REGISTERS = 4,
};

static const struct insn *last_write(const struct insn *first, const struct insn *use, unsigned reg)
{
	for (const struct insn *insn = use; insn > first && use - insn < LONGEST_SLOT_LOAD;) {
		insn--;
		/* autia1716 checks the pointer, and leaves it the same. */
		if (regset_has(insn->writes, reg) && insn->op != OP_AUTHENTICATE)
			return insn;
		if (insn_is_call(insn))
			break;
	}
	return NULL;
}

uint64_t callee_slot(const struct insn *first, const struct insn *branch)
{
	const struct insn *load = branch;

	if (branch->target_reg != REG_MEMORY) {
		load = last_write(first, branch, branch->target_reg);
		if (!load || load->op != OP_LOAD || load->dst != branch->target_reg)
			return 0;
	}
	if (load->memory.index != REG_NONE)
		return 0;
	if (load->memory.base == REG_NONE)
		return (uint64_t)load->memory.offset;

	const struct insn *base = last_write(first, load, load->memory.base);

	return base && base->op == OP_ADDRESS ? (uint64_t)base->immediate + (uint64_t)load->memory.offset : 0;
}

bool callee_is_computed(const struct insn *first, const struct insn *branch)
{
	const struct insn *last = last_write(first, branch, branch->target_reg);

	return last && (last->op == OP_ADD || last->op == OP_SUB || last->op == OP_ADDRESS ||
			last->op == OP_CONSTANT || last->op == OP_INSERT);
}

int64_t system_call_number(const struct machine *machine, const struct insn *first, const struct insn *call)
{
	const struct insn *number = last_write(first, call, machine->system_call_register);

	return number && number->op == OP_CONSTANT ? number->immediate : -1;
}

bool system_call_is_final(const struct machine *machine, const struct insn *first, const struct insn *call)
{
	int64_t number = system_call_number(machine, first, call);

	return number == machine->final_system_calls[0] || number == machine->final_system_calls[1] ||
	       number == machine->signal_return_call;
}

bool callee_returns_from_signal(const struct object *object, uint64_t address)
{
	struct insn insns[LONGEST_STUB];

	for (size_t i = 0;
	     i < LONGEST_STUB && code_decode(&object->code, address, &insns[i]) && insns[i].flow == FLOW_NEXT;
	     i++) {
		if (insns[i].op == OP_SYSTEM_CALL)
			return system_call_number(object->machine, insns, &insns[i]) ==
			       object->machine->signal_return_call;
		address = insn_end(&insns[i]);
	}
	return false;
}

uint64_t callee_stub_slot(const struct object *object, uint64_t address)
{
	struct insn insns[LONGEST_STUB];

	for (size_t i = 0; i < LONGEST_STUB && code_decode(&object->code, address, &insns[i]); i++) {
		struct insn *insn = &insns[i];
		struct thunk thunk =
			i ? thunk_entered_by(object, insn->flow, insn_target(insn)) : (struct thunk){0};

		if (thunk.flow == FLOW_INDIRECT_JUMP)
			insn->target_reg = thunk.target_reg;
		if (insn->flow == FLOW_INDIRECT_JUMP || thunk.flow == FLOW_INDIRECT_JUMP) {
			uint64_t slot = callee_slot(insns, insn);

			return object_slot(object, slot).kind ? slot : 0;
		}
		if (insn->flow != FLOW_NEXT || (insn->writes & object->machine->arguments) ||
		    (insn->memory.kind & ACCESS_WRITE))
			break;
		address = insn_end(insn);
	}
	return 0;
}

static const char *slot_name(const struct object *object, uint64_t address)
{
	struct slot slot = object_slot(object, address);

	return slot.name || !slot.kind || slot.kind == SLOT_RESOLVED ? slot.name
								     : object_name_at(object, slot.target);
}

static const char *own_name(const struct object *object, uint64_t address)
{
	const char *name = object_import_at(object, address);

	return name ? name : object_name_at(object, address);
}

const char *callee_name(const struct object *object, uint64_t address)
{
	const char *name = own_name(object, address);

	return name ? name : slot_name(object, callee_stub_slot(object, address));
}

const char *callee_name_of_call(const struct object *object, const struct graph *graph,
				const struct insn *call)
{
	if (flow_is_direct(call->flow))
		return callee_name(object, insn_target(call));
	return slot_name(object, callee_slot(block_first(graph, graph_block_of(graph, call)), call));
}

/* Only the likes of setjmp put their caller's registers where their first argument points. */
static bool saves_context(const struct object *object, uint64_t address)
{
	const struct machine *machine = object->machine;
	regset untouched = machine->callee_saved;
	regset saved = 0;
	struct insn insn;

	for (unsigned i = 0; i < LONGEST_CONTEXT_SAVE && code_decode(&object->code, address, &insn); i++) {
		if ((insn.flow != FLOW_NEXT && insn.flow != FLOW_JUMP && insn.flow != FLOW_CALL) ||
		    (insn.writes & (regset_of(machine->stack_pointer) | regset_of(machine->first_argument))))
			break;
		if (insn.op == OP_STORE && insn.memory.base == machine->first_argument)
			saved |= insn.reads & untouched;
		untouched &= ~insn.writes;
		address = insn.flow == FLOW_JUMP ? insn_target(&insn) : insn_end(&insn);
	}
	return __builtin_popcountll(saved) >= FEWEST_CONTEXT_REGISTERS;
}

size_t callee_read_straight(const struct object *object, uint64_t address, unsigned flows, struct insn *insns)
{
	const struct machine *machine = object->machine;
	const struct code *code = &object->code;
	struct span bytes = code_at(code, address);
	struct insn_outline outline = {.flow = FLOW_NEXT};
	size_t offset = 0;
	size_t count = 0;

	if (machine->straight_length && machine->fixed_length) {
		offset = machine->straight_length(
			bytes.data, MIN(bytes.size, (size_t)LONGEST_STRAIGHT_CALLEE * machine->fixed_length));
		count = offset / machine->fixed_length;
	}
	for (; count < LONGEST_STRAIGHT_CALLEE && outline.flow == FLOW_NEXT && offset < bytes.size; count++) {
		outline = code_outline(code, address + offset);
		if (outline.flow == FLOW_BRANCH) {
			offset = code_skip_assertion(code, address + offset) - address;
			outline = code_outline(code, address + offset);
		}
		offset += outline.length;
	}
	if (!(flows >> outline.flow & 1))
		return 0;
	for (size_t i = 0; i < count; address = insn_end(&insns[i++]))
		if (code_decode(code, address, &insns[i]) && insns[i].flow == FLOW_BRANCH)
			code_decode(code, code_skip_assertion(code, address), &insns[i]);
	return count;
}

bool callee_may_share_frame(const struct object *object, uint64_t callee)
{
	const unsigned flows = 1 << FLOW_RETURN | 1 << FLOW_JUMP | 1 << FLOW_INDIRECT_JUMP;
	struct insn insns[LONGEST_STRAIGHT_CALLEE];
	size_t count =
		object->machine->has_outlined_frames ? callee_read_straight(object, callee, flows, insns) : 0;

	for (size_t i = 0; i < count; i++)
		if ((insns[i].reads | insns[i].writes) & object->machine->callee_saved)
			return true;
	return false;
}

/*
 *	mov %rsi,%rsp
 *	pop %r8
 *	jmp *%r8
 */
static bool returns_by_jump(const struct object *object, uint64_t address)
{
	const struct machine *machine = object->machine;
	struct insn insns[LONGEST_STRAIGHT_CALLEE];
	size_t count = callee_read_straight(object, address, 1 << FLOW_INDIRECT_JUMP, insns);

	if (count == 0)
		return false;

	const struct insn *jump = &insns[count - 1];
	const struct insn *load = last_write(insns, jump, jump->target_reg);

	if (!machine->landing_kind(jump) || (load && (load->op != OP_LOAD || load->memory.index != REG_NONE)))
		return false;
	if (machine->link_register != REG_NONE)
		return jump->target_reg == machine->link_register &&
		       (!load || load->memory.base == machine->stack_pointer);
	return load && load->memory.writeback == machine->stack_pointer;
}

enum comeback_kind callee_comeback(const struct object *object, uint64_t callee, uint64_t slot)
{
	const char *name = slot && !callee ? NULL : own_name(object, callee);

	if (!name)
		name = slot_name(object, slot);
	if (name && callee_name_returns_twice(name))
		return COMES_BACK_SURELY;
	/* A stub only passes the call on. */
	if (slot)
		return COMES_BACK_NEVER;
	if (returns_by_jump(object, callee))
		return COMES_BACK_BY_JUMP;
	return saves_context(object, callee) ? COMES_BACK_PERHAPS : COMES_BACK_NEVER;
}

static bool is_listed(const uint64_t *addresses, size_t count, uint64_t address)
{
	for (size_t i = 0; i < count; i++)
		if (addresses[i] == address)
			return true;
	return false;
}

/* A call with nothing after it in its function never returns, so what it writes does not matter. */
static bool ends_function(const struct object *object, const struct insn *call)
{
	struct extent extent = object_extent(object, call->address);

	return extent.covering &&
	       code_skip_padding(&object->code, insn_end(call), extent.limit) == extent.covering->end;
}

regset callee_writes(const struct object *object, uint64_t callee)
{
	const regset everything = ~(regset)0;
	uint64_t starts[MOST_CALLEE_BRANCHES] = {callee};
	size_t start_count = 1;
	size_t insns_left = LONGEST_CALLEE;
	regset writes = 0;
	struct insn insn;

	if (!callee)
		return everything;
	for (size_t i = 0; i < start_count; i++) {
		uint64_t address = starts[i];

		do {
			if (insns_left-- == 0 || start_count == MOST_CALLEE_BRANCHES ||
			    !code_decode(&object->code, address, &insn))
				return everything;
			if (insn_is_call(&insn) && ends_function(object, &insn))
				break;
			if (insn.flow == FLOW_INDIRECT_JUMP || insn.flow == FLOW_INDIRECT_CALL ||
			    insn.flow == FLOW_UNKNOWN)
				return everything;
			if (flow_is_direct(insn.flow) && !is_listed(starts, start_count, insn_target(&insn)))
				starts[start_count++] = insn_target(&insn);
			writes |= insn.writes;
			address = insn_end(&insn);
		} while (insn.flow == FLOW_NEXT || insn.flow == FLOW_BRANCH || insn.flow == FLOW_CALL);
	}
	return writes;
}

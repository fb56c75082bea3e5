#include "program/callees.h"

enum {
	LONGEST_STUB = 8,       /* instructions: a pad, the address in two parts, a load, an authentication */
	LONGEST_SLOT_LOAD = 16, /* instructions from an adrp to the branch */
	LONGEST_CALLEE = 4096,  /* instructions */
	MOST_CALLEE_BRANCHES = 64,
};

static bool is_direct(const struct insn *insn)
{
	return insn->flow == FLOW_CALL || insn->flow == FLOW_JUMP || insn->flow == FLOW_BRANCH;
}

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

bool system_call_is_final(const struct machine *machine, const struct insn *first, const struct insn *call)
{
	const struct insn *number = last_write(first, call, machine->system_call_register);

	for (size_t i = 0; number && i < ARRAY_LENGTH(machine->final_system_calls); i++)
		if (number->op == OP_CONSTANT && number->immediate == machine->final_system_calls[i])
			return true;
	return false;
}

uint64_t callee_stub_slot(const struct program *program, uint64_t address)
{
	struct insn insns[LONGEST_STUB];

	for (size_t i = 0; i < LONGEST_STUB && program_decode(program, address, &insns[i]); i++) {
		const struct insn *insn = &insns[i];

		if (insn->flow == FLOW_INDIRECT_JUMP) {
			uint64_t slot = callee_slot(insns, insn);

			return pointers_at(&program->pointers, slot) ? slot : 0;
		}
		if (insn->flow != FLOW_NEXT || (insn->writes & program->machine->arguments) ||
		    (insn->memory.kind & ACCESS_WRITE))
			break;
		address = insn_end(insn);
	}
	return 0;
}

static const char *slot_name(const struct program *program, uint64_t slot)
{
	const struct pointer *pointer = slot ? pointers_at(&program->pointers, slot) : NULL;

	if (!pointer)
		return NULL;
	return pointer->name || pointer->kind == POINTER_RESOLVED ? pointer->name
								  : program_name_at(program, pointer->target);
}

const char *callee_name(const struct program *program, uint64_t address)
{
	const char *name = pointers_import_at(&program->pointers, program->image, address);

	if (!name)
		name = program_name_at(program, address);
	return name ? name : slot_name(program, callee_stub_slot(program, address));
}

const char *callee_name_of_call(const struct program *program, const struct graph *graph,
				const struct insn *call)
{
	if (is_direct(call))
		return callee_name(program, insn_target(call));
	return slot_name(program, callee_slot(block_first(graph, graph_block_of(graph, call)), call));
}

static bool is_listed(const uint64_t *addresses, size_t count, uint64_t address)
{
	for (size_t i = 0; i < count; i++)
		if (addresses[i] == address)
			return true;
	return false;
}

/* A call with nothing after it in its function never returns, so what it writes does not matter. */
static bool ends_function(const struct program *program, const struct insn *call)
{
	struct extent extent = program_extent(program, call->address);

	return extent.covering && code_skip_padding(&program->code, program->machine, insn_end(call),
						    extent.limit) == extent.covering->end;
}

regset callee_writes(const struct program *program, const struct insn *call)
{
	const regset everything = ~(regset)0;
	uint64_t starts[MOST_CALLEE_BRANCHES] = {insn_target(call)};
	size_t start_count = 1;
	size_t insns_left = LONGEST_CALLEE;
	regset writes = 0;
	struct insn insn;

	if (call->flow != FLOW_CALL)
		return everything;
	for (size_t i = 0; i < start_count; i++) {
		uint64_t address = starts[i];

		do {
			if (insns_left-- == 0 || start_count == MOST_CALLEE_BRANCHES ||
			    !program_decode(program, address, &insn))
				return everything;
			if (insn_is_call(&insn) && ends_function(program, &insn))
				break;
			if (insn.flow == FLOW_INDIRECT_JUMP || insn.flow == FLOW_INDIRECT_CALL ||
			    insn.flow == FLOW_UNKNOWN)
				return everything;
			if (is_direct(&insn) && !is_listed(starts, start_count, insn_target(&insn)))
				starts[start_count++] = insn_target(&insn);
			writes |= insn.writes;
			address = insn_end(&insn);
		} while (insn.flow == FLOW_NEXT || insn.flow == FLOW_BRANCH || insn.flow == FLOW_CALL);
	}
	return writes;
}

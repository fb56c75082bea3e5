/*
 *		call 1f			mov x16, x21
 *		...			br x16
 *	1:	mov %rax,(%rsp)
 *		ret
 *
 * See tests/discover/test_thunks.py.
 */
#include "discover/thunks.h"

static struct thunk read_second_half(const struct object *object, uint64_t address)
{
	const struct machine *machine = object->machine;
	unsigned sp = machine->stack_pointer;
	struct insn insn;

	if (!machine->call_push_size || !code_decode(&object->code, address, &insn) ||
	    code_outline(&object->code, insn_end(&insn)).flow != FLOW_RETURN)
		return (struct thunk){0};
	if (insn.op == OP_STORE && insn.src < REG_GENERAL_COUNT && insn.memory.base == sp &&
	    insn.memory.offset == 0 && insn.memory.index == REG_NONE && insn.width == machine->call_push_size)
		return (struct thunk){FLOW_INDIRECT_JUMP, insn.src, true};
	if (insn.op == OP_ADD && insn.dst == sp && insn.src == sp && insn.src2 == REG_NONE &&
	    insn.immediate == machine->call_push_size)
		return (struct thunk){FLOW_RETURN, REG_NONE, true};
	return (struct thunk){0};
}

struct thunk thunk_at(const struct object *object, uint64_t address)
{
	const struct code *code = &object->code;
	struct insn_outline first = code_outline(code, address);
	struct insn copy;
	struct insn jump;

	if (first.flow == FLOW_CALL)
		return read_second_half(object, first.target);
	if (!object->machine->linker_registers || first.flow != FLOW_NEXT ||
	    code_outline(code, address + first.length).flow != FLOW_INDIRECT_JUMP)
		return (struct thunk){0};
	code_decode(code, address, &copy);
	code_decode(code, insn_end(&copy), &jump);
	if (copy.op == OP_COPY && copy.dst == jump.target_reg &&
	    regset_has(object->machine->linker_registers, copy.dst))
		return (struct thunk){FLOW_INDIRECT_JUMP, copy.src, false};
	return (struct thunk){0};
}

bool thunk_ends_at(const struct object *object, uint64_t address)
{
	return read_second_half(object, address).is_retpoline;
}

struct thunk thunk_entered_by(const struct object *object, enum insn_flow flow, uint64_t target)
{
	if (flow == FLOW_CALL)
		return read_second_half(object, target);
	return flow == FLOW_JUMP ? thunk_at(object, target) : (struct thunk){0};
}

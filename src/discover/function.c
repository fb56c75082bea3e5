#include "discover/function.h"

#include "discover/callees.h"

regset function_call_writes(const struct function *function, const struct insn *call)
{
	uint64_t callee = function_callee(function, call);
	const uint64_t *known = map_find(function->callee_writes, callee);

	if (known)
		return *known;
	return *map_insert(function->callee_writes, callee) =
		       callee_writes(function->program->object, callee);
}

uint64_t function_shape(const struct function *function, uint32_t count)
{
	uint64_t shape = 0;

	/*
	 * Stored baselines hold this hash. It takes in only registers, which no linker chooses, and it
	 * is a sum, so that the order in which the code was found plays no part.
	 */
	for (uint32_t i = 0; i < count; i++) {
		const struct insn *insn = &function->insns[i];
		uint64_t registers = htole64(insn->reads << 32 | (insn->writes & REGSET_GENERAL));

		if (insn->op != OP_NOP)
			shape += hash_bytes(HASH_SEED, &registers, sizeof registers);
	}
	return shape;
}

/* Works out, backwards from one instruction, what a register holds. For use inside this folder. */
#pragma once

#include "flow/search.h"
#include "object/object.h"

struct values {
	const struct object *object;
	struct search search;
};

/* The only instruction whose write of `reg` reaches `use`, or NULL. */
const struct insn *values_only_definition(struct values *values, const struct insn *use, unsigned reg);

/* The nearest store to the stack slot that `load` reads, with the register that went there; or NULL. */
const struct insn *values_spill(struct values *values, const struct insn *load, unsigned loaded,
				unsigned *stored);

/* Whether `reg` holds a constant or a fixed address at `use`, on the nearest path that gives one. */
bool values_constant(struct values *values, const struct insn *use, unsigned reg, uint64_t *constant);

/* The same, on every path. */
bool values_proven_constant(struct values *values, const struct insn *use, unsigned reg, uint64_t *constant);

/* Whether the stack pointer at `use` comes from outside this function's own frame. */
bool values_is_on_other_stack(struct values *values, const struct insn *use);

struct index_bound {
	uint64_t count;  /* of the values that it can have, from 0; UINT64_MAX if nothing limits it */
	bool is_checked; /* by a comparison on every path; else only by a mask or its width */
};

/* How far the index in `reg` at `use` is limited by the time that `jump` runs. */
struct index_bound values_index_bound(struct values *values, const struct insn *use, unsigned reg,
				      const struct insn *jump);

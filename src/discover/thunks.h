/* Compilers that guard against speculation make an indirect branch by way of a thunk. */
#pragma once

#include "object/object.h"

struct thunk {
	enum insn_flow
		flow; /* what it stands for: FLOW_INDIRECT_JUMP or FLOW_RETURN; FLOW_NEXT if it is none */
	uint8_t target_reg;
	bool is_retpoline; /* it branches by a return, which needs no landing pad */
};

struct thunk thunk_at(const struct object *object, uint64_t address);

/* The retpoline that a direct jump or call to `target` goes to or begins. lld's lazy stubs begin one. */
struct thunk thunk_entered_by(const struct object *object, enum insn_flow flow, uint64_t target);

/* Whether this is the second half of a retpoline, which changes its own return address. */
bool thunk_ends_at(const struct object *object, uint64_t address);

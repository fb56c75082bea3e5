/* What a tracer tells the recorder about its machine and its program. Registers have DWARF numbers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	MAX_PRESERVED = 19
};

enum flow {
	FLOW_NEXT,
	FLOW_DIRECT_JUMP,
	FLOW_DIRECT_CALL,
	FLOW_INDIRECT_JUMP,
	FLOW_INDIRECT_CALL,
	FLOW_RETURN,
};

struct instruction {
	unsigned size;
	enum flow flow;
	bool target_needs_pad;
	bool signs_return_address;
};

struct preserved_register {
	unsigned number;
	const char *name; /* as `elfvet unwind dump` spells it */
};

struct machine {
	unsigned stack_pointer;
	unsigned link_register;  /* only where return addresses are signed */
	unsigned call_push_size; /* the bytes that a call puts on the stack */
	uint64_t address_mask;   /* clears a signature */
	size_t preserved_count;
	struct preserved_register preserved[MAX_PRESERVED];
};

/* Each tracer defines these. They give the state before the current instruction, and false if it is unknown.
 */
extern const struct machine machine;
bool read_register(unsigned number, uint64_t *value);
bool read_word(uint64_t address, uint64_t *value);

/* For a register that every tracer can read. */
static inline uint64_t register_value(unsigned number)
{
	uint64_t value = 0;

	read_register(number, &value);
	return value;
}

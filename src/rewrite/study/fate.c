#include "rewrite/study/fate.h"

enum {
	INSNS_FOLLOWED = 128
};

/* Each is what some path does with the value before it overwrites it. */
enum {
	FATE_READ = 1 << 0,
	FATE_PASSED = 1 << 1, /* it may be a callee's argument */
	FATE_RETURNED = 1 << 2,
	FATE_UNKNOWN = 1 << 3, /* an indirect jump, or more instructions than are followed */
};

struct question {
	const struct binary *binary;
	unsigned reg; /* REG_NONE for the flags */
	unsigned insns_left;
};

/* The register is one part, and each flag is one. `sete %al` only writes: compiled code ignores the bits it
 * keeps. */
static struct flag_use use_by(const struct question *question, const struct insn *insn, struct span bytes)
{
	const struct matcher *matcher = question->binary->matcher;
	unsigned reg = question->reg;

	if (reg != REG_NONE) {
		bool writes = regset_has(insn->writes, reg);
		bool merges = writes && insn->op == OP_OTHER && insn->memory.base != reg &&
			      insn->memory.index != reg;

		return (struct flag_use){regset_has(insn->reads, reg) && !merges, writes};
	}
	if (matcher->flag_use && (insn->attributes & (INSN_READS_FLAGS | INSN_WRITES_FLAGS)))
		return matcher->flag_use(bytes);
	return (struct flag_use){insn->attributes & INSN_READS_FLAGS ? matcher->all_flags : 0,
				 insn->attributes & INSN_WRITES_FLAGS ? matcher->all_flags : 0};
}

static unsigned follow(struct question *question, uint64_t address, uint32_t parts);

/* Adds to `fate`, and says whether the value may still be there afterwards. */
static bool survives_call(struct question *question, const struct insn *call, uint32_t parts, unsigned *fate)
{
	const struct machine *machine = question->binary->machine;

	if (question->reg != REG_NONE) {
		*fate |= regset_has(machine->arguments, question->reg) ? FATE_PASSED : 0;
		return !regset_has(machine->arguments | machine->results, question->reg);
	}

	/* Only a routine that is called directly, and not through the PLT, can be given flags or keep them.
	 */
	unsigned in_callee = call->flow == FLOW_CALL ? follow(question, insn_target(call), parts) : 0;

	*fate |= in_callee & FATE_READ;
	return in_callee & FATE_RETURNED;
}

/* `parts` of the value are still there. */
static unsigned follow(struct question *question, uint64_t address, uint32_t parts)
{
	unsigned fate = 0;
	struct insn insn;

	while (question->insns_left) {
		question->insns_left--;

		struct flag_use use =
			use_by(question, &insn, binary_decode(question->binary, address, &insn));

		if (use.read & parts)
			return fate | FATE_READ;
		parts &= ~use.overwritten;
		if (!parts || insn.flow == FLOW_TRAP ||
		    (insn_is_call(&insn) && !survives_call(question, &insn, parts, &fate)))
			return fate;
		if (insn.flow == FLOW_RETURN)
			return fate | FATE_RETURNED;
		if (insn.flow == FLOW_INDIRECT_JUMP || insn.flow == FLOW_UNKNOWN)
			break;
		if (insn.flow == FLOW_BRANCH)
			fate |= follow(question, insn_target(&insn), parts);
		address = insn.flow == FLOW_JUMP ? insn_target(&insn) : insn_end(&insn);
	}
	return fate | FATE_UNKNOWN;
}

static unsigned fate_of(const struct binary *binary, uint64_t address, unsigned reg)
{
	return follow(&(struct question){binary, reg, INSNS_FOLLOWED}, address,
		      reg == REG_NONE ? binary->matcher->all_flags : 1);
}

bool register_is_dead(const struct binary *binary, uint64_t address, unsigned reg)
{
	bool is_returned = regset_has(binary->machine->results | binary->machine->callee_saved, reg);

	return (fate_of(binary, address, reg) & ~(is_returned ? 0 : FATE_RETURNED)) == 0;
}

bool register_is_read(const struct binary *binary, uint64_t address, unsigned reg)
{
	return fate_of(binary, address, reg) & FATE_READ;
}

bool flags_are_dead(const struct binary *binary, uint64_t address, bool are_returned)
{
	return (fate_of(binary, address, REG_NONE) & ~(are_returned ? 0 : FATE_RETURNED)) == 0;
}

bool flags_are_read(const struct binary *binary, uint64_t address)
{
	return register_is_read(binary, address, REG_NONE);
}

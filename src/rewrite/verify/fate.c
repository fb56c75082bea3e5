#include "rewrite/verify/fate.h"

enum {
	INSNS_FOLLOWED = 64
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
		if (!parts)
			return fate;
		if (insn.flow == FLOW_CALL && question->reg == REG_NONE)
			return fate | (follow(question, insn_target(&insn), parts) & FATE_READ);
		if (insn_is_call(&insn) || insn.flow == FLOW_TRAP)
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

unsigned fate_of_register(const struct binary *binary, uint64_t address, unsigned reg)
{
	return follow(&(struct question){binary, reg, INSNS_FOLLOWED}, address, 1);
}

unsigned fate_of_flags(const struct binary *binary, uint64_t address)
{
	return follow(&(struct question){binary, REG_NONE, INSNS_FOLLOWED}, address,
		      binary->matcher->all_flags);
}

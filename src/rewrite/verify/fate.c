#include "rewrite/verify/fate.h"

enum {
	INSNS_FOLLOWED = 64
};

struct question {
	const struct binary *binary;
	unsigned reg; /* REG_NONE for the flags */
	unsigned insns_left;
};

/* `sete %al` counts as a write: compiled code makes no use of the bits that it keeps. */
static bool reads(const struct question *question, const struct insn *insn)
{
	if (question->reg == REG_NONE)
		return insn->attributes & INSN_READS_FLAGS;
	return regset_has(insn->reads, question->reg) &&
	       !(insn->op == OP_OTHER && regset_has(insn->writes, question->reg) &&
		 insn->memory.base != question->reg && insn->memory.index != question->reg);
}

/* Shifts, rotations and bit tests keep some flags, and so may a step of one: inc keeps the carry. */
static bool sets_all_flags(const struct insn *insn)
{
	bool steps_by_one = insn->op == OP_ADD && (insn->immediate == 1 || insn->immediate == -1);

	return (insn->attributes & INSN_WRITES_FLAGS) && !steps_by_one &&
	       (insn->op == OP_ADD || insn->op == OP_SUB || insn->op == OP_AND || insn->op == OP_OR ||
		insn->op == OP_XOR || insn->op == OP_CONSTANT);
}

static unsigned follow(struct question *question, uint64_t address)
{
	unsigned fate = 0;
	struct insn insn;

	while (question->insns_left) {
		question->insns_left--;
		binary_decode(question->binary, address, &insn);
		if (reads(question, &insn))
			return fate | FATE_READ;
		if (question->reg == REG_NONE ? sets_all_flags(&insn) : regset_has(insn.writes, question->reg))
			return fate;
		if (insn.flow == FLOW_CALL && question->reg == REG_NONE)
			return fate | (follow(question, insn_target(&insn)) & FATE_READ);
		if (insn_is_call(&insn) || insn.flow == FLOW_TRAP)
			return fate;
		if (insn.flow == FLOW_RETURN)
			return fate | FATE_RETURNED;
		if (insn.flow == FLOW_INDIRECT_JUMP || insn.flow == FLOW_UNKNOWN)
			break;
		if (insn.flow == FLOW_BRANCH)
			fate |= follow(question, insn_target(&insn));
		address = insn.flow == FLOW_JUMP ? insn_target(&insn) : insn_end(&insn);
	}
	return fate | FATE_UNKNOWN;
}

unsigned fate_of_register(const struct binary *binary, uint64_t address, unsigned reg)
{
	return follow(&(struct question){binary, reg, INSNS_FOLLOWED}, address);
}

unsigned fate_of_flags(const struct binary *binary, uint64_t address)
{
	return fate_of_register(binary, address, REG_NONE);
}

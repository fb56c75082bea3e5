/* What holds of every record, whatever the bytes. For the unit test and the fuzz target. */
#pragma once

#include "isa/x86_64/x86_64.h"

#include <string.h>

static inline bool holds_general(regset set, unsigned reg)
{
	return reg >= REG_GENERAL_COUNT || regset_has(set, reg);
}

static inline bool sets_cover_operands(const struct insn *insn)
{
	return holds_general(insn->writes, insn->dst) && holds_general(insn->writes, insn->dst2) &&
	       holds_general(insn->writes, insn->memory.writeback) && holds_general(insn->reads, insn->src) &&
	       holds_general(insn->reads, insn->src2) && holds_general(insn->reads, insn->target_reg) &&
	       holds_general(insn->reads, insn->memory.base) &&
	       holds_general(insn->reads, insn->memory.index);
}

static inline bool operation_is_sound(const struct insn *insn)
{
	bool uses_memory = insn->op == OP_LOAD || insn->op == OP_STORE || insn->dst == REG_MEMORY ||
			   insn->src == REG_MEMORY || insn->src2 == REG_MEMORY ||
			   insn->target_reg == REG_MEMORY;

	if (insn->flow == FLOW_UNKNOWN)
		return !insn->op && !insn->reads && !insn->writes && !insn->memory.kind && !insn->attributes;
	return insn->shift < 64 && insn->memory.shift <= 4 && (!uses_memory || insn->memory.kind);
}

static inline bool outline_agrees(const struct insn_outline *outline, const struct insn *insn)
{
	if (insn->flow == FLOW_UNKNOWN)
		return outline->flow == FLOW_UNKNOWN || outline->flow == FLOW_NEXT;
	return outline->flow == insn->flow && outline->length == insn->length &&
	       (!flow_is_direct(insn->flow) || outline->target == insn_target(insn));
}

static inline bool zydis_agrees(const uint8_t *bytes, size_t available, const struct insn *insn)
{
	struct insn expected;

	x86_64_decode_by_zydis(bytes, available, insn->address, &expected);
	return memcmp(insn, &expected, sizeof expected) == 0;
}

static inline bool decodes_consistently(const struct machine *machine, const uint8_t *bytes, size_t available,
					uint64_t address)
{
	struct insn_outline outline = machine->outline(bytes, available, address);
	size_t padding = machine->padding_length(bytes, available);
	struct insn insn;

	machine->decode(bytes, available, address, &insn);
	if (insn.flow == FLOW_UNKNOWN ? insn.length != machine->insn_alignment : insn.length > available)
		return false;
	if (padding > available || (insn.op == OP_NOP && padding != insn.length))
		return false;
	if (machine == &machine_x86_64 && !zydis_agrees(bytes, available, &insn))
		return false;
	return sets_cover_operands(&insn) && operation_is_sound(&insn) && outline_agrees(&outline, &insn);
}

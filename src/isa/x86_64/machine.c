/* The x86-64 machine table, for the System V ABI. */
#include "isa/x86_64/x86_64.h"

#include <elf.h>

#define ONLY(reg) ((regset)1 << (reg))

static unsigned landing_kind(const struct insn *branch)
{
	if (branch->attributes & INSN_UNTRACKED)
		return 0;
	if (branch->flow == FLOW_INDIRECT_CALL)
		return LANDS_CALL;
	return branch->flow == FLOW_INDIRECT_JUMP ? LANDS_JUMP : 0;
}

static const char *register_name(unsigned reg)
{
	static const char names[GENERAL_COUNT][4] = {
		"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp",
		"r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15",
	};

	if (reg < GENERAL_COUNT)
		return names[reg];
	if (reg == REG_MEMORY)
		return "memory";
	return reg == REG_THREAD ? "fs" : "?";
}

static unsigned register_from_dwarf(unsigned dwarf_number)
{
	return dwarf_number < GENERAL_COUNT ? dwarf_number : REG_NONE;
}

const struct machine machine_x86_64 = {
	.name = "x86-64",
	.elf_machine = EM_X86_64,
	.insn_alignment = 1,

	.stack_pointer = RSP,
	.frame_pointer = RBP,
	.link_register = REG_NONE,
	.shadow_stack_register = REG_NONE,
	.call_push_size = 8,
	.red_zone = 128,
	.callee_saved = ONLY(RBX) | ONLY(RBP) | ONLY(RSP) | ONLY(R12) | ONLY(R13) | ONLY(R14) | ONLY(R15),
	.arguments = ONLY(RDI) | ONLY(RSI) | ONLY(RDX) | ONLY(RCX) | ONLY(R8) | ONLY(R9),
	.results = ONLY(RAX) | ONLY(RDX),

	.system_call_register = RAX,
	.final_system_calls = {60, 231, 15},

	.default_guard_size = 4096,
	.probe_overshoot = 8,
	.canary_thread_offset = 40,

	.decode = x86_64_decode,
	.outline = x86_64_outline,
	.padding_length = x86_64_padding_length,
	.landing_kind = landing_kind,
	.register_name = register_name,
	.register_from_dwarf = register_from_dwarf,
};

/* The x86-64 machine table, for the System V ABI. */
#include "isa/x86_64/x86_64.h"

#include "base/cursor.h"

#include <elf.h>

#define ONLY(reg) ((regset)1 << (reg))

enum {
	DWARF_RIP = 16
};

/* A function's tables of offsets lie side by side, and it takes each one's address with a lea. */
static void scan_addresses(const uint8_t *bytes, size_t size, uint64_t address, address_visitor *visit,
			   void *context)
{
	enum {
		LEA_OPCODE = 0x8d,
		LEA_LENGTH = 6, /* from the opcode on */
		MODRM_FORM = 0xc7,
		MODRM_PC_RELATIVE = 0x05,
	};

	for (size_t i = 0; i + LEA_LENGTH <= size; i++)
		if (bytes[i] == LEA_OPCODE && (bytes[i + 1] & MODRM_FORM) == MODRM_PC_RELATIVE)
			visit(context,
			      address + i + LEA_LENGTH +
				      extend_value(load_unsigned(bytes + i + 2, 4, false), EXTEND_S32));
}

static bool is_breakpoint(const struct insn *trap)
{
	return trap->immediate == BREAKPOINT_VECTOR;
}

/* It holds the opcode of `movabs $chain, %r10`, or the whole `jmp *%r11`, as a constant. */
static bool builds_trampoline(const struct insn *insn, const uint8_t *bytes)
{
	static const uint8_t load_chain[] = {0x49, 0xba};
	static const uint8_t jump[] = {0x49, 0xff, 0xe3};

	if (insn->op != OP_CONSTANT && (insn->op != OP_STORE || insn->src != REG_NONE))
		return false;
	return memmem(bytes + 1, insn->length - 1, jump, sizeof jump) ||
	       (insn->width == sizeof load_chain &&
		memcmp(bytes + insn->length - sizeof load_chain, load_chain, sizeof load_chain) == 0) ||
	       (insn->op == OP_CONSTANT && insn->width == sizeof(uint32_t) &&
		(int16_t)insn->immediate == (int32_t)insn->immediate && (uint16_t)insn->immediate == 0xba49);
}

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
	.marks[PROTECTION_IBT] = {.property = GNU_PROPERTY_X86_FEATURE_1_AND,
				  .bits = GNU_PROPERTY_X86_FEATURE_1_IBT},
	.marks[PROTECTION_SHSTK] = {.property = GNU_PROPERTY_X86_FEATURE_1_AND,
				    .bits = GNU_PROPERTY_X86_FEATURE_1_SHSTK},

	.insn_alignment = 1,
	.call_lengths = {5, 6},
	.start_alignment = 16,
	.signal_entry_lead = 1,
	.farthest_immediate = INT32_MAX,
	.has_address_constants = true,
	.pushes_arguments = true,

	.stack_pointer = RSP,
	.frame_pointer = RBP,
	.link_register = REG_NONE,
	.shadow_stack_register = REG_NONE,
	.call_push_size = 8,
	.stack_alignment = 16,
	.red_zone = 128,
	.callee_saved = ONLY(RBX) | ONLY(RBP) | ONLY(RSP) | ONLY(R12) | ONLY(R13) | ONLY(R14) | ONLY(R15),
	.arguments = ONLY(RDI) | ONLY(RSI) | ONLY(RDX) | ONLY(RCX) | ONLY(R8) | ONLY(R9),
	.results = ONLY(RAX) | ONLY(RDX),
	.first_argument = RDI,

	.system_call_register = RAX,
	.final_system_calls = {60, 231},
	.signal_return_call = 15,
	.clone_calls = {56, 435},

	.default_guard_size = 4096,
	.probe_overshoot = 8,
	.canary_thread_offset = 40,

	.decode = x86_64_decode,
	.outline = x86_64_outline,
	.padding_length = x86_64_padding_length,
	.scan_addresses = scan_addresses,
	.is_breakpoint = is_breakpoint,
	.builds_trampoline = builds_trampoline,
	.landing_kind = landing_kind,
	.register_name = register_name,
	.register_from_dwarf = register_from_dwarf,
	.pc_column = DWARF_RIP,
};

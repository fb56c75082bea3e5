#include "isa/abi.h"

#include "isa/x86_64/x86_64.h"

#include <elf.h>

static const struct static_relocation static_relocations[] = {
	{R_X86_64_PC32, RELOCATION_RELATIVE, .datum_bits = 32},
	{R_X86_64_PLT32, RELOCATION_RELATIVE, .datum_bits = 32},
	{R_X86_64_PC64, RELOCATION_RELATIVE, .datum_bits = 64},
	{R_X86_64_64, RELOCATION_ABSOLUTE, .datum_bits = 64},
	{R_X86_64_32, RELOCATION_ABSOLUTE, .datum_bits = 32},
	{R_X86_64_32S, RELOCATION_ABSOLUTE, .datum_bits = 32},
	{R_X86_64_GOTPCREL, RELOCATION_RELATIVE, .datum_bits = 32, .through_got = true},
	{R_X86_64_GOTPCRELX, RELOCATION_RELATIVE, .datum_bits = 32, .through_got = true},
	{R_X86_64_REX_GOTPCRELX, RELOCATION_RELATIVE, .datum_bits = 32, .through_got = true},
	{0},
};

static const struct dynamic_relocation dynamic_relocations[] = {
	{R_X86_64_RELATIVE, POINTER_PLAIN},
	{R_X86_64_64, POINTER_PLAIN},
	{R_X86_64_GLOB_DAT, POINTER_PLAIN},
	{R_X86_64_JUMP_SLOT, POINTER_PLT_SLOT},
	{R_X86_64_IRELATIVE, POINTER_RESOLVED},
	{R_X86_64_COPY, POINTER_COPY},
	{0},
};

static const struct register_family registers[] = {
	{16, 16, -1, "rip"}, {7, 7, -1, "sp"},    {6, 6, -1, "fp"},
	{8, 15, 8, "r"},     {3, 3, -1, "rbx"},   {0, 0, -1, "rax"},
	{1, 1, -1, "rdx"},   {2, 2, -1, "rcx"},   {4, 4, -1, "rsi"},
	{5, 5, -1, "rdi"},   {17, 32, 0, "xmm"},  {49, 49, -1, "rflags"},
	{67, 82, 16, "xmm"}, {130, 145, 16, "r"}, {0},
};

const struct abi abi_x86_64 = {
	.name = "x86-64",
	.static_relocations = static_relocations,
	.dynamic_relocations = dynamic_relocations,
	.registers = registers,
	.return_address_column = 16,
	.pc_column = 16,
	.llvm = {"X86", "x86_64-linux-gnu", ""},
	.mover = &x86_64_mover,
	.matcher = &x86_64_matcher,
	.loading.default_stack = DEFAULT_STACK_EXECUTABLE_WITH_GLIBC,
	.loading.largest_page = 4096,
	.loading.multiarch = {{"x86_64-linux-gnu", 8, ELFDATA2LSB}, {"x86_64-linux-gnux32", 4, ELFDATA2LSB}},
};

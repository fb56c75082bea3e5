#include "isa/abi.h"

#include <elf.h>

static const struct static_relocation static_relocations[] = {
	{R_386_PC32, RELOCATION_RELATIVE, .datum_bits = 32},
	{R_386_32, RELOCATION_ABSOLUTE, .datum_bits = 32},
	{0},
};

const struct abi abi_i386 = {
	.name = "i386",
	.static_relocations = static_relocations,
	.loading.default_stack = DEFAULT_STACK_EXECUTABLE,
	.loading.largest_page = 4096,
	.loading.multiarch = {{"i386-linux-gnu", 4, ELFDATA2LSB}},
};

#include "isa/abi.h"

#include <elf.h>

static const struct static_relocation static_relocations[] = {
	{R_PPC_REL32, RELOCATION_RELATIVE, .datum_bits = 32},
	{R_PPC_ADDR32, RELOCATION_ABSOLUTE, .datum_bits = 32},
	{0},
};

const struct abi abi_powerpc = {
	.name = "powerpc",
	.static_relocations = static_relocations,
	.loading.default_stack = DEFAULT_STACK_EXECUTABLE,
	.loading.largest_page = 4096,
	.loading.multiarch = {{"powerpc-linux-gnu", 4, ELFDATA2MSB}},
};

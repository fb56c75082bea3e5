#include "isa/abi.h"

#include <elf.h>

static const struct static_relocation static_relocations[] = {
	{R_PPC64_REL32, RELOCATION_RELATIVE, .datum_bits = 32},
	{R_PPC64_REL64, RELOCATION_RELATIVE, .datum_bits = 64},
	{R_PPC64_ADDR32, RELOCATION_ABSOLUTE, .datum_bits = 32},
	{R_PPC64_ADDR64, RELOCATION_ABSOLUTE, .datum_bits = 64},
	{0},
};

const struct abi abi_powerpc64 = {
	.name = "powerpc64",
	.static_relocations = static_relocations,
	.loading.default_stack = DEFAULT_STACK_NOT_EXECUTABLE,
	.loading.largest_page = 65536,
	.loading.multiarch = {{"powerpc64le-linux-gnu", 8, ELFDATA2LSB},
			      {"powerpc64-linux-gnu", 8, ELFDATA2MSB}},
};

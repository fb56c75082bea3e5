#include "isa/abi.h"

#include <elf.h>

static const struct static_relocation static_relocations[] = {
	{R_ARM_REL32, RELOCATION_RELATIVE, .datum_bits = 32},
	{R_ARM_ABS32, RELOCATION_ABSOLUTE, .datum_bits = 32},
	{0},
};

const struct abi abi_arm = {
	.name = "arm",
	.static_relocations = static_relocations,
	.loading.default_stack = DEFAULT_STACK_EXECUTABLE,
	.loading.largest_page = 4096,
	.loading.multiarch = {{"arm-linux-gnueabihf", 4, ELFDATA2LSB}, {"arm-linux-gnueabi", 4, ELFDATA2LSB}},
};

#include "isa/abi.h"

#include <elf.h>

static const struct static_relocation static_relocations[] = {
	{R_390_PC32, RELOCATION_RELATIVE, .datum_bits = 32},
	{R_390_PC64, RELOCATION_RELATIVE, .datum_bits = 64},
	{R_390_32, RELOCATION_ABSOLUTE, .datum_bits = 32},
	{R_390_64, RELOCATION_ABSOLUTE, .datum_bits = 64},
	{0},
};

static const struct register_family registers[] = {
	{11, 11, -1, "fp"},
	{15, 15, -1, "sp"},
	{0, 14, 0, "r"},
	{0},
};

const struct abi abi_s390x = {
	.name = "s390x",
	.static_relocations = static_relocations,
	.registers = registers,
	.loading.default_stack = DEFAULT_STACK_EXECUTABLE_WITH_GLIBC,
	.loading.largest_page = 4096,
	.loading.multiarch = {{"s390x-linux-gnu", 8, ELFDATA2MSB}},
};

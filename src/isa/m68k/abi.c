#include "isa/abi.h"

#include <elf.h>

static const struct static_relocation static_relocations[] = {
	{R_68K_PC32, RELOCATION_RELATIVE, .datum_bits = 32},
	{R_68K_32, RELOCATION_ABSOLUTE, .datum_bits = 32},
	{0},
};

const struct abi abi_m68k = {
	.name = "m68k",
	.static_relocations = static_relocations,
	.loading.largest_page = 8192,
	.loading.multiarch = {{"m68k-linux-gnu", 4, ELFDATA2MSB}},
};

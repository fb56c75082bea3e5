#include "isa/abi.h"

#include <elf.h>

/* <elf.h> may lack it. */
enum {
	MIPS_PC32 = 248
};

static const struct static_relocation static_relocations[] = {
	{MIPS_PC32, RELOCATION_RELATIVE, .datum_bits = 32},
	{R_MIPS_32, RELOCATION_ABSOLUTE, .datum_bits = 32},
	{R_MIPS_64, RELOCATION_ABSOLUTE, .datum_bits = 64},
	{0},
};

const struct abi abi_mips = {
	.name = "mips",
	.static_relocations = static_relocations,
	.has_chained_relocations = true,
	.loading.default_stack = DEFAULT_STACK_EXECUTABLE_WITH_GLIBC,
	.loading.largest_page = 65536,
	.loading.binds_in_got = true,
	.loading.multiarch = {{"mips64el-linux-gnuabi64", 8, ELFDATA2LSB},
			      {"mips64-linux-gnuabi64", 8, ELFDATA2MSB},
			      {"mipsel-linux-gnu", 4, ELFDATA2LSB},
			      {"mips-linux-gnu", 4, ELFDATA2MSB}},
};
